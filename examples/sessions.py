"""Cuts each user's clicks into sessions, from `seconds user page` lines in any order.

A pause of over half an hour (or -D gap=SECONDS) starts a new one. `sort_values` delivers the
clicks in order of time, so the reducer holds only one session.
"""

import fastmr


def click(offset, line):
    if line.strip():
        time, user, page = line.split()
        yield user, (int(time), page)


def sessions(user, clicks, context):
    gap = context.conf.get_int("gap", 1800)
    session = None
    for time, page in clicks:
        if session and time - session["end"] > gap:
            yield user, session
            session = None
        session = session or {"start": time, "end": time, "pages": []}
        session["end"] = time
        session["pages"].append(page)
    yield user, session


job = fastmr.Job(click, sessions, sort_values=True)
