import pytest

from tests.fuzz import targets
from tests.fuzz.case import Case


@pytest.mark.parametrize("name", targets.NAMES)
def test_a_target_agrees_with_its_oracle(name):
    target = targets.load(name)
    for raw in targets.seed_inputs(target):
        target.check(Case(raw))
