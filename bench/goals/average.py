from bench.goals import Goal, peer, same_numbers
from fastmr.bench.workloads import scores

FEW, MANY = scores.WORKLOADS

GOALS = [
    Goal("average", 3, FEW, {"Polars": peer("average", "polars")}, same_numbers),
    Goal("average-many", 2, MANY, {"chdb": peer("average", "chdb")}, same_numbers),
]
