"""`ask`, against a scripted LLM."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import wakeline
from tests.llm.endpoint import calls, tool_replies
from tests.program import Program
from tests.servers.process import wait_until
from tests.serving.shop import TOKENS, stocked
from wakeline.serving.answering import MOST_WORKING
from wakeline.serving.asking.evidence import Evidence
from wakeline.serving.asking.listing import wants_all
from wakeline.serving.http import make_app
from wakeline.serving.llm import MOST_CHATS
from wakeline.serving.server import bind, serving
from wakeline.serving.service import Service
from wakeline.shapes.common import Record
from wakeline.shapes.filter import FilterReply
from wakeline.shapes.tools import TOOLS

FIRST = "shop.products/1"
GET = ("get", {"id": "products/1"})


@pytest.fixture(scope="module")
def shop(tmp_path_factory, llm):
    shop = stocked(tmp_path_factory.mktemp("ask") / ".wakeline")
    shop.configure(f'listen = "127.0.0.1:0"\n{llm.config}turns = 2\nlist_turns = 4\n{TOKENS}')
    with serving(make_app(shop.service()), bind(shop.config)) as shop.url:
        yield shop


@pytest.fixture
def client(shop):
    with wakeline.connect(shop.url, token="reader-secret-0123456789") as client:
        yield client


def test_the_model_is_primed_calls_tools_and_cites_what_they_returned(client, llm):
    counting = ("aggregate", {"collection": "orders"})
    llm.says(calls(GET, counting), "It is in stock [products/1], unlike [shop.products/2].")
    reply = client.ask(question="Is it in stock?")
    first, second = llm.requests
    assert "shop.orders" in first["messages"][0]["content"]
    assert [tool["function"]["name"] for tool in first["tools"]] == list(TOOLS)
    assert [message.get("tool_call_id") for message in second["messages"][3:]] == ["c0", "c1"]
    assert tool_replies(second)[1]["results"][0]["metrics"] == {"count": 40}
    assert reply.answer == f"It is in stock [{FIRST}], unlike [unverified: shop.products/2]."
    assert ([each.id for each in reply.citations], reply.unverified) == ([FIRST], ["shop.products/2"])
    assert (reply.state, [step.tool for step in reply.steps]) == ("answered", ["get", "aggregate"])
    assert "no tool returned" in reply.hints[0]


def test_a_turns_calls_run_side_by_side(client, llm, monkeypatch):
    together, call = threading.Barrier(3, timeout=60), Service.call

    def meeting(service, tool, *rest):
        if tool == "get":
            together.wait()
        return call(service, tool, *rest)

    monkeypatch.setattr(Service, "call", meeting)
    llm.says(calls(GET, GET, GET), "Done.")
    assert [step.error for step in client.ask(question="?").steps] == [None] * 3


def test_mistakes_go_back_to_the_model_and_it_cannot_write(shop, llm):
    mistakes = [
        ("filter", {"collection": "nothing"}),
        ("put", {"collection": "notes"}),
        ("get", '{"id": '),
        ("get", "[]"),
    ]
    llm.says(calls(*mistakes, *[GET] * 5), "Sorry.")
    with wakeline.connect(shop.url, token="admin-secret-0123456789") as admin:
        reply = admin.ask(question="?")
    errors = [each.get("error") for each in tool_replies(llm.requests[1])]
    assert errors == [step.error for step in reply.steps]
    expected = ["No collection", "no such tool", "not a JSON object", "not a JSON object", *[None] * 4, "8 calls"]
    assert all(error is None if part is None else part in error for part, error in zip(expected, errors, strict=True))
    assert all(
        json.loads(each["function"]["arguments"]) is not None for each in llm.requests[1]["messages"][2]["tool_calls"]
    )


def test_calls_with_no_ids_and_arguments_as_objects_are_understood(client, llm):
    llm.says({"message": {"tool_calls": [{"function": {"name": "get", "arguments": GET[1]}}]}}, f"[{FIRST}]")
    assert client.ask(question="?").citations
    said, answered = llm.requests[1]["messages"][2:]
    assert said["tool_calls"][0]["id"] == answered["tool_call_id"]


@pytest.mark.parametrize(
    ("question", "turns", "taken"),
    [
        ("Who ordered?", None, 2),
        ("List all orders", None, 4),
        ("주문을 전부 알려줘", None, 4),
        ("?", 1, 1),
        ("?", 50, 4),
    ],
)
def test_a_spent_budget_ends_in_an_answer_marked_incomplete(client, llm, question, turns, taken):
    llm.says(lambda request: f"So far [{FIRST}]." if request.get("tool_choice") == "none" else calls(GET))
    reply = client.ask(question=question, turns=turns)
    assert (reply.state, len(reply.steps), len(reply.citations)) == ("incomplete", taken, 1)
    assert "`turns`" in reply.hints[0]


def test_the_model_can_page_to_the_end(client, llm):
    def paging(request):
        pages = tool_replies(request)
        if pages and not pages[-1]["next_cursor"]:
            return " ".join(f"[{row['id']}]" for page in pages for row in page["results"])
        return calls(
            ("filter", {"collection": "orders", "limit": 15, "cursor": pages[-1]["next_cursor"] if pages else None})
        )

    llm.says(paging)
    reply = client.ask(question="List every order")
    assert (reply.state, len(reply.citations), reply.hints) == ("answered", 40, [])


def test_a_full_context_and_a_cut_reply_are_incomplete_too(client, llm):
    large = calls(*[("filter", {"collection": "orders", "limit": 1000})] * 8)
    llm.says(lambda request: "Some." if request.get("tool_choice") == "none" else large)
    assert "input_chars" in client.ask(question="List all").hints[0]
    llm.says({"message": {"content": "It is"}, "finish_reason": "length"})
    reply = client.ask(question="?")
    assert reply.state == "incomplete"
    assert "rests on `describe`" in reply.hints[1]


def test_a_limited_token_shows_the_model_no_more_than_it_may_see(shop, client, llm):
    hidden = client.filter(collection="orders", where=[{"column": "tenant", "op": "!=", "value": "acme"}]).results[0]
    llm.says(
        calls(GET, ("filter", {"collection": "orders", "limit": 100}), ("get", {"id": hidden.id})), f"[{hidden.id}]"
    )
    with wakeline.connect(shop.url, token="acme-secret-0123456789") as acme:
        reply = acme.ask(question="Show the orders")
    product, orders, _ = tool_replies(llm.requests[1])
    assert "cost" not in product["results"][0]["values"]
    assert {row["values"]["tenant"] for row in orders["results"]} == {"acme"}
    assert not any(word in llm.requests[0]["messages"][0]["content"] for word in ("cost", hidden.values["tenant"]))
    assert (reply.citations, reply.unverified) == ([], [hidden.id])
    with wakeline.connect(shop.url, token="writer-secret-0123456789") as writer, pytest.raises(wakeline.UsageError):
        writer.ask(question="Show the orders")


@pytest.mark.parametrize("script", [[503], [calls(GET), 400], [calls(GET)], [{"message": {"tool_calls": [{}]}}], [""]])
def test_a_failing_llm_leaves_search_results(client, llm, script):
    llm.says(*script)
    reply = client.ask(question="kettle")
    assert (reply.state, reply.answer) == ("searched", None)
    assert reply.results == client.search(query="kettle").results != []
    assert "The chat endpoint" in reply.hints[0]


def test_the_timeout_holds_against_a_silent_llm(client, llm):
    with llm.stalling(then="Late."):
        assert client.ask(question="kettle", timeout=1).state == "searched"


def test_questions_that_wait_for_the_llm_hold_up_no_query(client, llm):
    assert MOST_CHATS > MOST_WORKING
    with ThreadPoolExecutor(MOST_CHATS) as pool, llm.stalling(then="At last."):
        asked = [pool.submit(client.ask, question="kettle") for _ in range(MOST_CHATS)]
        wait_until(lambda: len(llm.requests) == MOST_CHATS, "every question to reach the LLM")
        assert client.search(query="kettle").results
        assert "already waiting" in client.ask(question="kettle").hints[0]
    assert {each.result().answer for each in asked} == {"At last."}


@pytest.mark.slow
def test_memories_can_be_recalled_and_cited(bank, llm):
    memory = bank.remember(text="Releases go out on Tuesdays.").memory
    llm.says(calls(("recall", {"bank": bank.name, "query": "releases"})), f"Tuesdays [{memory.id}].")
    assert [each.id for each in bank.client.ask(question="When?").citations] == [memory.id]


@pytest.mark.slow
def test_the_command_prints_the_answer_and_its_sources_or_else_search_results(shop, llm):
    program = Program(shop.folder.path.parent)
    program.configure("")
    done = program("ask", "kettle")
    assert FIRST in done.stdout
    assert "No LLM is configured" in done.stderr
    program.configure(llm.config)
    llm.says(calls(GET), f"A kettle [{FIRST}].")
    done = program("ask", "What is it?", "--steps")
    assert done.stdout == f"A kettle [{FIRST}].\n\nSources:\n  {FIRST}\n"
    assert '1. get {"id":"products/1"}' in done.stderr


@pytest.mark.parametrize(
    ("answer", "cited", "unverified"),
    [
        ("[db.t/1, db.t/2,3; db.t/9]", ["db.t/1", "db.t/2,3"], ["db.t/9"]),
        ("[[db.t/1]] and [`t/1`][db.t/1](x)", ["db.t/1"], []),
        ("[docs.documents/[공지] 휴가/a.md]", ["docs.documents/[공지] 휴가%2Fa.md"], []),
        ("[t/7] [made.up/1] [db.t/in-a-value]", [], ["t/7", "made.up/1", "db.t/in-a-value"]),
        ("[and/or] [1/2] [1.5/2] [1] [a.example/b](https://a.example/b)", [], []),
    ],
)
def test_citations_are_read_as_models_write_them(answer, cited, unverified):
    ids = ["db.t/1", "db.t/2,3", "docs.documents/[공지] 휴가%2Fa.md"]
    evidence = Evidence(["db.t"])
    records = [Record(id=each, collection="", key={}, values={"id": "db.t/in-a-value"}) for each in ids]
    evidence.note(FilterReply.model_construct(results=records))
    checked = evidence.checked(answer)
    assert ([each.id for each in checked.citations], checked.unverified) == (cited, unverified)
    assert (checked.answer == answer) == (not cited and not unverified)


def test_a_wish_for_everything_is_told_from_other_questions():
    wishes = [
        "List the late orders",
        "Show every customer",
        "who are ALL the admins",
        "모든 주문",
        "고객 목록",
        "다 보여줘",
    ]
    others = ["What is the list price?", "Is it sold at all?", "Do we ship every day?", "안전부 연락처", "바다 보여줘"]
    assert [question for question in wishes + others if wants_all(question)] == wishes
