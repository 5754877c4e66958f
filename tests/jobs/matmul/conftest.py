import pytest

from fastmr.jobs.matmul import direct, multiplication


@pytest.fixture
def joins(monkeypatch):
    """Sends arrays through the join too, and lists the plans that were made."""
    monkeypatch.setattr(direct, "multiply_directly", lambda *operands: None)
    made, plan = [], multiplication.Join
    monkeypatch.setattr(multiplication, "Join", lambda *args: made.append(plan(*args)) or made[-1])
    return made
