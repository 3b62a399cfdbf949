"""Which version of a memory holds when."""

from datetime import UTC, datetime

import pytest

JAN, FEB, MAR, APR, MAY, JUN, JUL = (f"2024-0{month}-01T00:00:00Z" for month in range(1, 8))
OSLO, LIMA, HOTEL = "The office is in Oslo.", "The office is in Lima.", "The office is in a hotel."


@pytest.fixture
def say(bank):
    return lambda text, start=None, end=None, **more: bank.remember(
        name="office", text=text, valid_from=start, valid_until=end, **more
    )


@pytest.fixture(params=[{"query": "Where is the office?"}, {"name": "office"}], ids=["by query", "by name"])
def at(request, bank):
    """What is given as holding, without a warning."""

    def held(when=None, **more):
        results = bank.recall(**request.param, true_at=when, **more).results
        return next((result.text for result in results if not result.stale), None)

    return held


def test_each_value_holds_until_the_next_begins(say, at):
    say(OSLO, FEB), say(LIMA, APR), say(OSLO, JUN)
    assert [at(when) for when in (JAN, FEB, MAR, APR, JUL, None)] == [None, OSLO, OSLO, LIMA, OSLO, OSLO]


def test_what_was_known_then_is_apart_from_what_was_true_then(say, at):
    say(OSLO, JAN)
    between = datetime.now(UTC).isoformat()
    say(LIMA, FEB)
    assert (at(MAR), at(MAR, as_of=between)) == (LIMA, OSLO)


def test_an_earlier_period_can_be_filled_in_afterwards(say, at):
    say(LIMA, MAR), say(OSLO, JAN, MAR)
    assert [at(FEB), at(MAR), at()] == [OSLO, LIMA, LIMA]


def test_an_earlier_period_with_the_same_words_does_not_end_the_later(say, at):
    say(OSLO, MAY), say(OSLO, JAN, FEB)
    assert [at(JAN), at(MAR), at()] == [OSLO, None, OSLO]


def test_the_lasting_value_comes_back_after_a_passing_one_even_if_that_is_cut_short(say, at):
    say(OSLO, JAN), say(HOTEL, FEB, JUN), say(HOTEL, FEB, APR)
    assert [at(MAR), at(MAY), at()] == [HOTEL, OSLO, OSLO]


def test_ending_a_value_does_not_bring_back_the_one_it_replaced(say, at):
    say(OSLO, JAN), say(LIMA, MAR), say(LIMA, MAR, MAY)
    assert [at(FEB), at(APR), at(JUN), at()] == [OSLO, LIMA, None, None]


def test_an_end_still_counts_after_a_later_value(say, at):
    say(OSLO, JAN), say(OSLO, JAN, MAR), say(LIMA, JUN)
    assert [at(FEB), at(APR), at()] == [OSLO, None, LIMA]


def test_an_end_that_is_told_late_counts_from_its_date(say, at):
    say(OSLO, JAN), say(OSLO, None, MAR)
    assert [at(FEB), at(APR), at()] == [OSLO, None, None]


def test_an_end_may_be_told_in_other_words_with_the_same_start(say, at):
    say(OSLO, JAN), say("The office was in Oslo.", JAN, MAR)
    assert [at(APR), at()] == [None, None]


def test_what_was_forgotten_does_not_come_back_with_a_new_value(bank, say, at):
    say(OSLO, JAN), say(LIMA, MAR), bank.forget(name="office"), say(HOTEL, MAY, JUN)
    assert [at(FEB), at(APR), at(MAY), at()] == [None, None, HOTEL, None]


def test_what_was_reinstated_has_its_past_again(bank, say, at):
    say(OSLO, JAN), say(LIMA, MAR), bank.forget(name="office")
    assert at(FEB) is None
    bank.forget(name="office", reinstate=True), say(HOTEL, MAY)
    assert [at(FEB), at(APR), at()] == [OSLO, LIMA, HOTEL]


def test_a_value_that_has_expired_does_not_come_back(say, at):
    say(OSLO, JAN, expires_at=FEB), say(HOTEL, MAR, APR)
    assert [at(JAN), at(MAR), at()] == [None, HOTEL, None]
