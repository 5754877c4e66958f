"""PageRank of the pages in `source target` lines: python pagerank.py LINKS...

Each round is a job that reads the last one's result. Sums over all pages come back to the
driver as a named output.
"""

import sys

import fastmr

DAMPING = 0.85


def link(offset, line):
    if line.strip():
        source, target = line.split()
        yield source, [target]
        yield target, []


def page(name, link_lists, context):
    """Ranks start at 1, and keep that mean."""
    links = sorted({target for targets in link_lists for target in targets})
    context.write_to("totals", "stranded", 0.0 if links else 1.0)
    yield name, (1.0, links)


def share(name, state):
    rank, links = state
    yield name, state
    for target in links:
        yield target, rank / len(links)


def update(name, messages, context):
    received = context.conf["bonus"]
    for message in messages:
        if isinstance(message, float):
            received += message
        else:
            old_rank, links = message
    rank = 1 - DAMPING + DAMPING * received
    context.write_to("totals", "change", abs(rank - old_rank))
    context.write_to("totals", "stranded", 0.0 if links else rank)
    yield name, (rank, links)


def totals(graph):
    return dict(fastmr.Job(reducer=fastmr.Sum()).run(graph.named("totals")))


def pagerank(links, tolerance=1e-6):
    with fastmr.Session():  # keeps the workers between rounds
        graph = fastmr.Job(link, page).run(links)
        pages = graph.counters["REDUCE_OUTPUT_RECORDS"]
        while pages and (sums := totals(graph)).get("change", pages) > tolerance * pages:
            # The rank of pages that link nowhere is shared by all.
            graph = fastmr.Job(share, update, conf={"bonus": sums["stranded"] / pages}).run(graph)
    return {name: rank / pages for name, (rank, _) in graph}


if __name__ == "__main__":
    for name, rank in pagerank(sys.argv[1:]).items():
        print(name, f"{rank:.4f}", sep="\t")
