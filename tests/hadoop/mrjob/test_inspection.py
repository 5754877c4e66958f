import pytest

from fastmr.hadoop.mrjob.inspection import is_plain_sum, is_stateless


def method(body, head=""):
    names = {"__name__": "script"}
    exec(f"{head}\nclass Job:\n    def reducer(me, word, counts):\n        {body}", names)
    return names["Job"]().reducer


@pytest.mark.parametrize(
    "body, head, expected",
    [
        ("yield word, sum(counts)", "", True),
        ("'Adds.'; yield (word, sum(counts))", "", True),
        ("yield word, sum(counts)", "sum = max", False),
        ("yield word, max(counts)", "", False),
        ("yield counts, sum(word)", "", False),
        ("yield sum(counts), word", "", False),
        ("yield word, sum(counts, 1)", "", False),
        ("return word, sum(counts)", "", False),
    ],
)
def test_plain_sum(body, head, expected):
    assert is_plain_sum(method(body, head)) == expected


@pytest.mark.parametrize(
    "body, head, expected",
    [
        ("yield word, [count + 1 for count in counts]", "", True),
        ("me.increment_counter('a', 'b'); yield word, me.options.size", "", True),
        ("me.last = word", "", False),
        ("yield word, me.helper(counts)", "", False),
        ("yield word, helper(me)", "helper = id", False),
        ("yield word, helper(me, me.options)", "helper = max", False),
        ("yield word, lambda: me.n", "", False),
        ("SEEN.add(word)", "SEEN = set()", False),
    ],
)
def test_stateless(body, head, expected):
    assert is_stateless(method(body, head)) == expected
