"""The tiers, with scorers whose opinion is written in the text. tests/text has the real models."""

import math
import subprocess
import sys
import threading

import pytest
from pydantic import ValidationError

from tests.ranking.scorers import install_scorers
from wakeline.config.assistants import LlmConfig, RerankConfig
from wakeline.ranking.assistants import Candidate, Reranker, judge, respite, split_query


class Scripted:
    def __init__(self, sign):
        self.sign, self.calls = sign, []

    def score(self, query, texts):
        self.calls.append(texts)
        return [self.sign * float(text) for text in texts]


@pytest.fixture(autouse=True)
def models(monkeypatch):
    return install_scorers(monkeypatch, fast=Scripted(1), contrary=Scripted(-1))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(respite, "monotonic", lambda: now[0])
    return now


def ready(**settings):
    reranker = Reranker(RerankConfig(**{"model": "fast"} | settings), LlmConfig())
    assert reranker.warm_up(None)
    return reranker


def documents(*opinions, step=0.05):
    return [Candidate("", [str(opinion)], 1 - step * place, False) for place, opinion in enumerate(opinions)]


def order(result):
    return sorted(range(len(result.scores)), key=lambda position: -result.scores[position])


def test_nothing_changes_by_default():
    reranker = Reranker(RerankConfig(), LlmConfig())
    assert (reranker.enabled, reranker.depth, reranker.warm_up(0)) == (False, 0, True)
    assert reranker.rerank("q", documents(0, 9)).scores == [1, 0.95]
    assert ready().rerank("q", []).scores == []


def test_a_clear_opinion_reorders_within_the_depth_and_the_old_scores():
    result = ready(depth=3).rerank("q", documents(-5, 0, 5, 9))
    assert result.scores == [0.9, 0.95, 1, 0.85]
    assert result.judged == pytest.approx([0.0067, 0.5, 0.9933, None], abs=1e-4)


def test_nearly_equal_opinions_change_nothing():
    assert ready().rerank("q", documents(3, 3.1, 3.2)).scores == [1, 0.95, 0.9]


def test_the_model_breaks_ties():
    assert order(ready().rerank("q", documents(1, 3, 2, step=0))) == [1, 2, 0]


@pytest.mark.parametrize("kind", [{"is_row": True}, {"is_row": False, "linked": True}])
def test_rows_and_second_hops_keep_their_places_unread(kind):
    candidates = documents(-5, 0, 5)
    candidates[1] = Candidate("", ["unreadable"], 0.95, **kind)
    result = ready().rerank("q", candidates)
    assert (order(result), result.judged[1], result.faults) == ([2, 1, 0], None, [])


def test_the_most_convincing_passage_counts():
    candidates = [Candidate("", ["0"], 1, False), Candidate("", ["-1", "8"], 0.9, False)]
    assert [order(ready(passages=count).rerank("q", candidates)) for count in (1, 2)] == [[0, 1], [1, 0]]


def test_the_deep_tier_reads_the_best_of_the_fast_one(models):
    result = ready(deep_model="contrary", deep_depth=2).rerank("q", documents(-5, 0, 5))
    assert (models["contrary"].calls, order(result)) == ([("5", "0")], [1, 2, 0])


def test_a_missing_tier_is_passed_over_until_it_loads(models, clock):
    reranker = ready(deep_model="late", deep_depth=2)
    result = reranker.rerank("q", documents(-5, 0, 5))
    assert (order(result), result.faults) == ([2, 1, 0], ["No such model. Check its name."])
    reranker.warm_up(None)
    models["late"] = Scripted(-1)
    clock[0] += 6
    reranker.warm_up(None)
    assert order(reranker.rerank("q", documents(-5, 0, 5))) == [1, 2, 0]


@pytest.mark.parametrize(("opinion", "fault"), [(math.nan, "not finite"), ("private", "failed (ValueError)")])
def test_a_failure_keeps_the_order_and_is_retried_later(models, clock, opinion, fault):
    reranker = ready()
    for candidates in (documents(0, opinion), documents(0, 9)):
        result = reranker.rerank("q", candidates)
        assert (result.scores, result.judged) == ([1, 0.95], [None, None])
        assert fault in result.faults[0]
    assert len(models["fast"].calls) == 1
    clock[0] += 6
    assert order(reranker.rerank("q", documents(0, 9))) == [1, 0]


def test_a_query_does_not_wait_for_the_model(monkeypatch):
    downloaded = threading.Event()
    monkeypatch.setattr(judge, "load_scorer", lambda *_: downloaded.wait() and Scripted(1))
    reranker = Reranker(RerankConfig(model="fast"), LlmConfig())
    assert not reranker.warm_up(0)
    assert "still loading" in reranker.rerank("q", documents(0, 9)).faults[0]
    downloaded.set()
    assert reranker.warm_up(None)
    assert order(reranker.rerank("q", documents(0, 9))) == [1, 0]


@pytest.mark.parametrize(
    ("section", "settings"),
    [
        (RerankConfig, {"deep_model": "b"}),
        (RerankConfig, {"model": "a", "deep_model": "b", "depth": 3}),
        (LlmConfig, {"rerank": True, "api_key": "hunter2"}),
        (LlmConfig, {"options": {"stream": True}}),
    ],
)
def test_settings_that_cannot_work_are_refused(section, settings):
    with pytest.raises(ValidationError) as refusal:
        section(**settings)
    assert "hunter2" not in str(refusal.value)


def test_importing_loads_no_heavy_library():
    code = "import sys, wakeline.ranking.assistants; print(*{'torch', 'onnxruntime', 'httpx'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


@pytest.mark.parametrize(
    ("first", "joint", "second"),
    [
        ("What is the refund policy", " and ", "how long does shipping take?"),
        ("Where is order SKU-1042?", " Also, ", "who signed for it?"),
        ("late orders in Busan", "; ", "stock of com.example.Order;v2 parts"),
        ('Who wrote "Who? And why not"', ", and ", "is it in stock?"),
        ("환불 규정은 무엇이고", " ", "배송은 얼마나 걸리나요?"),
        ("환불 규정", " 그리고 ", "배송 기간"),
    ],
)
def test_a_compound_query_is_split(first, joint, second):
    assert split_query(first + joint + second) == [first, second]


@pytest.mark.parametrize(
    "query",
    [
        "",
        "salt and pepper",
        "where can I buy salt and pepper grinders for the table",
        "when and where was the treaty signed?",
        "the river delta and how it forms",
        "is it possible to predict when and how it will stop",
        'find "what is love and why does it hurt" lyrics',
        "explain `select a from b; drop the table c`",
        "소금 그리고 후추",
        "사과하고 배는 얼마인가요?",
        "가볍고 튼튼한 의자는 어디에 있나요?",
    ],
)
def test_a_single_query_stays_whole(query):
    assert split_query(query) == [query]
