from concurrent.futures import ThreadPoolExecutor

import pytest

import wakeline
from wakeline.domain.usage import Tally


def remembered(bank, *texts):
    return [bank.remember(text=text, name=f"n{at}").memory.id for at, text in enumerate(texts)]


def scores(bank, query):
    return {
        result.id: result.score for result in bank.client.search(query=query, collections=[bank.collection]).results
    }


def put(client, collection, **texts):
    for path, text in texts.items():
        pushed = client.put(collection=collection, path=path, text=text)
        client.describe(after=pushed.position)
        yield pushed.id


@pytest.mark.parametrize(("helpful", "unhelpful"), [(1, 0), (0, 1), (7, 3), (10**9, 0), (0, 10**9)])
def test_no_number_of_votes_moves_a_score_by_more_than_five_percent(helpful, unhelpful):
    factor = Tally("", helpful, unhelpful).factor

    assert 0.95 <= factor <= 1.05
    assert (factor > 1) == (helpful > unhelpful)


def test_a_vote_settles_a_tie_in_search_and_recall(bank):
    first, second = remembered(bank, "Staging runs in Frankfurt", "Billing runs in Frankfurt")
    before = scores(bank, "Frankfurt")
    last = list(before)[-1]

    (voted,) = bank.client.feedback(helpful=[last]).results

    assert (voted.id, voted.helpful, voted.unhelpful) == (last, 1, 0)
    after = scores(bank, "Frankfurt")
    assert next(iter(after)) == last
    assert after[last] == pytest.approx(before[last] * voted.factor, rel=1e-3)
    best = bank.recall(query="Frankfurt").results[0]
    assert (best.id, best.why.votes) == (last, voted.factor)
    assert {first, second} == set(after)


def test_votes_do_not_unseat_a_much_better_match(bank):
    best, weak = remembered(bank, "Redis eviction policy is allkeys-lru", "Redis holds the sessions")
    for _ in range(10):
        bank.client.feedback(helpful=[weak], unhelpful=[best])

    assert list(scores(bank, "redis eviction policy")) == [best, weak]


def test_records_that_helped_together_become_linked_and_come_apart_again(client):
    asked, other = put(client, "runbooks", one="Quorum loss in zookeeper", two="Page the storage rota by telephone")
    assert [result.id for result in client.search(query="zookeeper quorum").results] == [asked]

    for _ in range(3):
        client.feedback(helpful=[asked, other])
    _, brought = client.search(query="zookeeper quorum").results
    assert (brought.id, brought.why.link.kind, brought.why.link.origin) == (other, "used_together", asked)

    for _ in range(3):
        client.feedback(helpful=[asked], unhelpful=[other])
    assert [result.id for result in client.search(query="zookeeper quorum").results] == [asked]


def test_a_link_that_was_there_already_is_weakened(client):
    client.put(collection="tickets", path="cited", text="Replace the gasket", title="OPS-4711")
    (citing,) = put(client, "tickets", citing="The hydraulic press leaks, see OPS-4711")

    def lift():
        return next(r for r in client.search(query="hydraulic press").results if r.id != citing)

    before = lift()
    client.feedback(helpful=[citing], unhelpful=[before.id])

    assert (lift().why.link.kind, before.why.link.kind) == ("mention", "mention")
    assert lift().why.links < before.why.links


def test_votes_at_the_same_time_are_all_counted(bank):
    (record,) = remembered(bank, "Deploys go out on Tuesdays")
    with ThreadPoolExecutor(6) as pool:
        counts = pool.map(lambda _: bank.client.feedback(helpful=[record]).results[0].helpful, range(12))

    assert sorted(counts) == list(range(1, 13))


def test_a_faulty_call_counts_no_vote(bank):
    (record,) = remembered(bank, "Deploys go out on Tuesdays")

    with pytest.raises(wakeline.UsageError, match="No record has the id"):
        bank.client.feedback(helpful=[record, f"{bank.collection}/missing"])
    with pytest.raises(wakeline.UsageError, match="both helpful and unhelpful"):
        bank.client.feedback(helpful=[record], unhelpful=[record])

    assert bank.client.feedback(unhelpful=[record]).results[0].helpful == 0


def test_votes_and_banks_stay_out_of_what_does_not_name_them(client):
    pushed = client.put(collection="votes", rows=[{"id": 1, "motion": "Adopt the quokka mascot"}])
    client.describe(after=pushed.position)
    memory = client.remember(text="The quokka mascot was adopted", name="quokka mascot", bank="votes").memory
    client.feedback(helpful=[memory.id, "votes/1"])

    assert [result.id for result in client.filter(collection="votes").results] == ["pushed.votes/1"]
    assert [result.id for result in client.filter(collection="memory.votes").results] == [memory.id]
    (found,) = client.search(query="quokka mascot", follow=True).results
    assert (found.id, found.linked) == ("pushed.votes/1", [])
    assert not [each for each in client.describe(limit=200).results if "_usage" in each.collection]
    changed = {each.collection for each in client.history(since="2000-01-01", limit=200).results}
    assert "pushed.votes" in changed
    assert not [name for name in changed if "_usage" in name or "memory" in name]
    with pytest.raises(wakeline.UsageError, match="kept for votes"):
        client.put(collection="_usage.votes", rows=[{"record": "0"}])
