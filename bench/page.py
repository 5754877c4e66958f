"""Puts the results of `make bench` into the tables and the chart of the performance page."""

import json
import re
import sys
from pathlib import Path

from bench import presenting, scaling

DOCS = Path(__file__).parent.parent / "docs"
CHARTED = """wordcount average index sort sort-128M kmeans-32d matmul-sparse python-words
python-sessions streaming-words mrjob-words sequence-sort"""
FIGURES = re.compile(r"^\| (`[^|]+) \| [\d.e+-]+ \|.* \|.* \|.* \|$", re.MULTILINE)


def with_rows(page: str, rows: list[str]) -> str:
    """Each row of figures gives way to the new one of its name. None may be left over."""
    new = {FIGURES.match(row)[1]: row for row in rows}
    if unmatched := new.keys() ^ set(FIGURES.findall(page)):
        raise SystemExit(f"only the page or only the results have {', '.join(sorted(unmatched))}")
    return FIGURES.sub(lambda old: new[old[1]], page)


def main(folder: Path) -> None:
    goals, cluster, growth = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("goals", "cluster", "scaling")
    )
    ratios = (goals | cluster).items()
    # Only a CPU with AVX-512 has these, and the page must take any machine's results.
    rows = [presenting.row(name, result) for name, result in ratios if not name.endswith("-avx2")]
    rows += [scaling.row(*result) for result in growth.items()]
    page = DOCS / "performance.md"
    page.write_text(with_rows(page.read_text(), rows))
    presenting.draw(DOCS / "images/ratios.png", {name: goals[name] for name in CHARTED.split()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
