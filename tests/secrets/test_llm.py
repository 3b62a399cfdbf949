"""What `offload`, `extract` and `ask` send to an LLM, and what they store of its replies."""

import json
import threading

import pytest

import wakeline
from tests.llm.endpoint import Endpoint, calls, tool_replies
from tests.secrets.fakes import github, private_key
from tests.secrets.test_pushes import KEY, MARK, assert_nowhere, running
from wakeline.domain.errors import UsageError


@pytest.fixture(scope="module")
def llm():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def blocking(tmp_path_factory, llm):
    with running(tmp_path_factory.mktemp("blocking"), "", f"{llm.config}extract = true") as program:
        yield program


@pytest.fixture(scope="module")
def redacting(tmp_path_factory, llm):
    with running(tmp_path_factory.mktemp("redacting"), 'action = "redact"', f"{llm.config}extract = true") as program:
        yield program


def turn(content, **fields):
    return {"conversation": "c", "messages": [{"role": "user", "content": content, **fields}]}


def fact(text):
    return json.dumps({"facts": [{"text": text, "quote": "deploy bot"}]})


@pytest.mark.parametrize("tool", ["offload", "extract"])
def test_a_secret_in_a_message_or_in_the_llms_reply_is_refused(blocking, llm, tool):
    call = getattr(blocking.client, tool)
    llm.says(fact(f"The bot has {KEY}"))
    for given in (
        turn(f"Use {KEY}"),
        turn([{"text": "a"}, {"text": f"{KEY[:9]}\u200b{KEY[9:]}"}]),
        turn("a", name=KEY),
    ):
        with pytest.raises(UsageError, match=r"GitHub token.*messages\[0\]"):
            call(**given)
    with pytest.raises(UsageError, match="private key"):
        call(**turn([{"text": line} for line in private_key().splitlines()]))
    assert not llm.requests
    with pytest.raises(UsageError, match=r"GitHub token\) is in `text`"):
        call(**turn([{"text": "The deploy bot signs in"}, {"type": "tool_use", "input": {"unread": KEY}}]))
    assert len(llm.requests) == 1
    assert KEY not in json.dumps(llm.requests)
    assert_nowhere(blocking)


def test_messages_and_the_llms_replies_are_redacted(redacting, llm):
    client, said = redacting.client, turn(f"The deploy bot signs in with {KEY}")
    llm.says(f"It has {KEY}", fact(f"The bot has {KEY}"))
    summary, extracted = client.offload(**said), client.extract(**said)
    assert (summary.memory.text, extracted.results[0].memory.text) == (f"It has {MARK}", f"The bot has {MARK}")
    assert summary.hints[0] == "Secrets were redacted: GitHub token in `content` of `messages[0]`."
    assert [MARK in json.dumps(request) for request in llm.requests] == [True, True]
    assert KEY not in json.dumps(llm.requests)
    assert MARK in client.offload(**said, llm=False, bank="plain").memory.text
    assert_nowhere(redacting)


def test_secrets_that_the_index_holds_are_kept_from_the_llm(blocking, llm, tmp_path):
    (config := tmp_path / "off.toml").write_text('[secrets]\naction = "off"')
    with wakeline.open(blocking.index, config=config) as unguarded:
        unguarded.put(collection="bots", rows=[{"id": 1, "note": f"deploy {(held := github())}"}])
        unguarded.remember(text=f"The deploy bot has {held}", bank="old")
    llm.says(calls(("filter", {"collection": "pushed.bots"}), ("search", {"query": "deploy"})), "See [pushed.bots/1]")
    assert blocking.client.ask(question=f"Who has {held}?").citations[0].id == "pushed.bots/1"
    assert [MARK in json.dumps(reply) for reply in tool_replies(llm.requests[-1])] == [True, True]
    assert held not in json.dumps(llm.requests)
    llm.says('{"facts": []}')
    blocking.client.extract(**turn("What about the deploy bot"), bank="old")
    assert f"The deploy bot has {MARK}" in json.dumps(llm.requests)
