from concurrent.futures import ThreadPoolExecutor

import pytest

import wakeline

pytestmark = pytest.mark.slow


def held(bank):
    return {block.name: block.text for block in bank.block().blocks}


def test_set_append_replace_and_delete(bank):
    assert held(bank) == {}
    bank.block(op="set", name="user", text="Name: Mina")
    bank.block(op="append", name="user", text="Language: English")
    bank.block(op="replace", name="user", old="English", text="한국어")
    bank.block(op="append", name="task", text="Ship it")
    assert held(bank) == {"task": "Ship it", "user": "Name: Mina\nLanguage: 한국어"}
    assert bank.recall(query="Mina").abstained
    bank.block(op="delete", name="task")
    assert list(held(bank)) == ["user"]
    with pytest.raises(wakeline.UsageError, match="no block named 'task'"):
        bank.block(name="task")
    with pytest.raises(wakeline.UsageError, match="occurs 4 times"):
        bank.block(op="replace", name="user", old="a", text="b")


def test_appends_at_once_are_all_kept_until_it_is_full_and_the_rest_are_told(bank):
    def append(n):
        try:
            return bank.block(op="append", name="log", text=f"line {n:02}") and f"line {n:02}"
        except wakeline.UsageError as error:
            return error.code

    bank.block(op="set", name="log", text="", size=10 * 8 - 1)
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(append, range(14)))
    assert outcomes.count("overflow") == 4
    assert sorted(held(bank)["log"].split("\n")) == [outcome for outcome in outcomes if outcome != "overflow"]
