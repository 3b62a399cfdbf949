"""Every way of pushing, through the installed program."""

import io
import json
from contextlib import contextmanager

import docx
import polars as pl
import pytest

import wakeline
from tests.program import Program
from tests.secrets.fakes import github, noise, private_key
from wakeline.domain.errors import UsageError

KEY, MARK = github(), "[redacted: GitHub token]"


@contextmanager
def running(folder, action, more=""):
    with Program(folder) as program:
        program.configure(f"[secrets]\n{action}\npatterns.badge = 'B-\\d{{6}}'\n[mcp]\nwrites = true\n{more}")
        program.service = program.start("run", "pushed", "--model", "none")
        with wakeline.connect(str(program.service.http.base_url)) as program.client:
            yield program


@pytest.fixture(scope="module")
def blocking(tmp_path_factory):
    with running(tmp_path_factory.mktemp("blocking"), "") as program:
        yield program


@pytest.fixture(scope="module")
def redacting(tmp_path_factory):
    with running(tmp_path_factory.mktemp("redacting"), 'action = "redact"') as program:
        yield program


def word(*paragraphs):
    made = docx.Document()
    for text in paragraphs:
        made.add_heading(text[2:]) if text.startswith("# ") else made.add_paragraph(text)
    made.save(file := io.BytesIO())
    return file.getvalue()


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()


def put(program, path, body):
    sent = {"json": body} if isinstance(body, dict) else {"content": body}
    return program.service.http.put(f"/v1/records/{path}", **sent)


def assert_nowhere(program):
    """The log is compressed, so its records are read as well as its files."""
    settled = put(program, "witness", {"rows": [{"id": 1, "note": "harbourviolins"}]}).json()
    program.service.search("harbourviolins", after=settled["position"])
    for _ in range(20):
        try:
            stored = program.stored_bytes()
            break
        except FileNotFoundError:
            continue
    assert b"harbourviolins" in stored
    assert KEY[4:].lower().encode() not in stored.lower()
    assert KEY not in program("export").stdout + program("rejects", "--json").stdout + program.service.output()


def assert_refused(program, path, body, place):
    before = put(program, "witness", {"rows": [{"id": 1}]}).json()["position"]
    reply = put(program, path, body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, "secret")
    assert f"(GitHub token) is in {place}" in reply.json()["error"]["message"]
    assert KEY not in reply.text
    after = put(program, "witness", {"rows": [{"id": 1}]}).json()["position"]
    assert int(after.partition(":")[2]) == int(before.partition(":")[2]) + 1


BEYOND_REDACTION = [
    ("rows", {"rows": [{"id": 1, KEY: 1}]}, "a name of row 1"),
    ("rows", {"rows": [{"id": 1, "env": {KEY: {"a": KEY}}}]}, "a name of `env` of row 1"),
    ("rows", {"rows": [{"id": 1}], "key": [KEY]}, "`key`"),
    (KEY, {"rows": [{"id": 1}]}, "the collection's name"),
    (f"notes/a/{KEY}", {"text": "x"}, "the path"),
    (f"notes/{KEY}.txt", "x", "the path"),
    ("notes/a.csv", f"id,{KEY}\n1,2\n", "a column's name"),
]


def test_a_blocked_push_names_kind_and_place_and_stores_nothing(blocking):
    for case in [
        *BEYOND_REDACTION,
        ("rows", {"rows": [{"id": 1}, {"id": 2, "env": {"all": ["x", KEY]}}]}, "`env.all[1]` of row 2"),
        ("rows", {"rows": [{"id": KEY}]}, "`id` of row 1"),
        ("notes/a", {"text": f"one\ntwo {KEY[:9]}\u200b{KEY[9:]}"}, "line 2 of `text`"),
        ("notes/a", {"text": "x", "title": KEY}, "`title`"),
        ("notes/a", {"chunks": [{"text": "x", "headings": [KEY]}]}, "`outline[1].heading`"),
        ("notes/a.txt", f"Use {KEY}".encode("utf-16"), "`text`"),
        ("notes/a.docx", word("One", KEY), "line 3 of `text`"),
        ("notes/a.parquet", parquet(id=[1, 2], note=["x", KEY]), "`note` of row 2"),
        ("notes/a.jsonl", f'{{"id": 1}}\n{{"id": 2}}\n{{"id": "{KEY}\n', "a line of the file"),
    ]:
        assert_refused(blocking, *case)
    assert "(badge)" in put(blocking, "notes/a", {"text": "B-123456"}).text
    assert_nowhere(blocking)


def test_what_was_not_scanned_of_a_file_never_reaches_the_inbox(program):
    program("sync", "pushed", "--once", "--model", "none")
    program.service = program.start("serve")
    assert put(program, "notes/a.html", f"<p>A lantern</p><!-- {KEY} -->").status_code == 200
    assert "cannot be read" in put(program, "notes/b.pdf", f"no PDF {KEY}").json()["hints"][0]
    assert b"A lantern" in program.stored_bytes()
    assert KEY.encode() not in program.stored_bytes()


def test_memories_mcp_and_the_embedded_client_are_guarded(blocking):
    client = blocking.client
    client.remember(text="Deploys go out on Tuesdays", name="deploys")
    client.block(op="set", name="persona", text=f"Use {KEY[:20]}@")
    for write in (
        lambda: client.remember(text=f"The token is {KEY}"),
        lambda: client.remember(text="A token", name=KEY),
        lambda: client.remember(text="A token", tags=[KEY]),
        lambda: client.remember(text="A token", conversation=KEY),
        lambda: client.remember(text="A token", bank=KEY),
        lambda: client.remember_many(memories=[{"text": "Fine"}, {"text": KEY}]),
        lambda: client.forget(name="deploys", reason=KEY),
        lambda: client.block(op="append", name="persona", text=KEY),
        lambda: client.block(op="replace", name="persona", old="@", text=KEY[20:]),
    ):
        with pytest.raises(UsageError, match="GitHub token") as raised:
            write()
        assert KEY not in str(raised.value)
    with wakeline.open(blocking.index) as embedded, pytest.raises(UsageError, match="GitHub token"):
        embedded.put(collection="notes", path="a", text=KEY)
    call = {"name": "put", "arguments": {"collection": "notes", "path": "a", "text": KEY}}
    reply = blocking.service.http.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={"accept": "application/json, text/event-stream"},
    )
    assert "GitHub token" in reply.text
    assert_nowhere(blocking)


def test_a_memory_from_before_a_pattern_can_still_be_taken_out(blocking, tmp_path):
    (config := tmp_path / "off.toml").write_text('[secrets]\naction = "off"')
    with wakeline.open(blocking.index, config=config) as unguarded:
        unguarded.remember(text="The badge is B-123456", name="badge", bank="old")
        unguarded.block(op="set", name="desk", text="Badge B-123456", bank="old")
    assert blocking.client.forget(name="badge", bank="old").memory.status == "retracted"
    assert (
        blocking.client.block(op="replace", name="desk", old=" B-123456", text="", bank="old").blocks[0].text == "Badge"
    )


def test_a_redacted_push_says_so_and_keeps_the_rest(redacting):
    for path, body in [
        ("rows", {"rows": [{"id": 1, "env": {"all": [f"a {KEY} b"]}}]}),
        ("notes/memo", {"text": f"a {KEY} b"}),
        ("notes/b.docx", word(f"a {KEY} b", "# Leave", "Fifteen zeppelins")),
        ("notes/c.csv", f"id,note\n1,한글 {KEY}\n2,x\n".encode("cp949")),
        ("notes/d.tsv", f"id\tnote\n1\t{KEY}\n".encode("utf-16")),
        ("notes/e.json", json.dumps([{"id": 1, "note": KEY, "pem": private_key()}])),
    ]:
        reply = put(redacting, path, body).json()
        assert reply["hints"][0].startswith("Secrets were redacted: GitHub token in "), path
    hit = redacting.service.search("zeppelins", after=reply["position"])["results"][0]
    assert hit["headings"] == ["Leave"]
    stored = {record["id"].removeprefix("pushed."): record["values"] for record in redacting.export()}
    assert stored["rows/1"]["env"] == {"all": [f"a {MARK} b"]}
    assert stored["notes/memo"]["text"] == f"a {MARK} b"
    assert stored["notes/b.docx"]["text"] == f"a {MARK} b\n\nLeave\n\nFifteen zeppelins"
    assert (stored["notes.c/1"]["note"], stored["notes.d/1"]["note"]) == (f"한글 {MARK}", MARK)
    assert stored["notes.e/1"] == {"id": 1, "note": MARK, "pem": "[redacted: private key]"}
    assert_nowhere(redacting)


def test_what_cannot_be_redacted_is_refused(redacting):
    escaped = "\\u0067" + KEY[1:]
    for case in [
        *BEYOND_REDACTION,
        ("rows", {"rows": [{"id": KEY}]}, "the key of row 1, where it cannot be redacted"),
        ("notes/a.csv", f"id,n\n{KEY},2\n", "the key of row 1"),
        ("notes/a.parquet", parquet(id=[1], note=[KEY]), "a .parquet file"),
        ("notes/a.json", f'[{{"id": 1, "note": "{escaped}"}}]', "this file"),
    ]:
        assert_refused(redacting, *case)
    assert_nowhere(redacting)


def test_a_memory_is_redacted_before_it_is_compared(redacting):
    client = redacting.client
    first = client.remember(text=f"The deploy bot signs in with {KEY}", message=noise(40))
    assert first.memory.text == f"The deploy bot signs in with {MARK}"
    assert first.hints == ["Secrets were redacted: GitHub token in `text`."]
    assert client.remember(text=f"The deploy bot signs in with {github()}").outcome == "duplicate"
    assert client.block(op="set", name="persona", text=KEY).blocks[0].text == MARK
    assert_nowhere(redacting)
