import json
import sys

import pytest

from bench.goals import all_goals
from bench.page import with_rows
from tests.support import ROOT, run


def test_every_goal_has_a_peer():
    assert all(goal.peers and goal.ratio > 0 for goal in all_goals().values())


def test_the_page_takes_new_rows_and_keeps_no_old_one():
    page = "| `sort` | 1 GB |\n\n| `sort` | 2 | awk 4 | 2.00x | 3x, missed |\n"
    row = "| `sort` | 1 | awk 4 | 4.00x | 3x |"
    assert with_rows(page, [row]) == f"| `sort` | 1 GB |\n\n{row}\n"
    with pytest.raises(SystemExit, match="`sort`"):
        with_rows(page, [])


def test_saved_results_make_a_table_and_a_chart(write):
    host = {"cpu": "Z80", "cpu_level": "v3", "cores": 2, "memory": 8e9}
    host |= {"system": "Linux", "python": "3.11", "fastmr": "1"}
    result = {"goal": 3, "ratio": 2, "peer": "awk", "host": host, "scale": 1}
    result["seconds"] = {"fastmr": [1, 2, 9], "awk": [4]}
    saved = write("saved.json", json.dumps({"sort": result, "other": result}))
    table, chart = saved.with_name("table.md"), saved.with_name("chart.svg")
    options = ["--load", saved, "--markdown", table, "--plot", chart]
    run(sys.executable, "-m", "bench", "sort", *options, cwd=ROOT)
    assert "| `sort` | 2 | awk 4 | 2.00x | 3x, missed |\n\n" in table.read_text()
    assert "Z80" in table.read_text()
    assert "2x awk" in chart.read_text()
