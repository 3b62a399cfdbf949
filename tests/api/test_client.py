"""The Python API: the same answers and errors in this process as from a running service."""

import asyncio
import datetime as dt
import re
import subprocess
import sys
from contextlib import chdir
from decimal import Decimal
from pathlib import Path

import pytest

import wakeline
from tests.program import Program
from tests.servers.process import free_port
from tests.serving.shop import TOKENS, stocked
from wakeline.langchain import WakelineRetriever
from wakeline.shapes.tools import EVERY_TOOL

CALLS = [
    ("describe", {}),
    ("search", {"query": "kettle", "collections": ("products",)}),
    ("get", {"id": "products/1", "as_of": dt.datetime(2024, 1, 1, tzinfo=dt.UTC)}),
    ("filter", {"collection": "products", "where": [wakeline.Condition(column="price", value=Decimal("29.50"))]}),
    ("filter", {"collection": "orders", "where": [{"column": "placed", "op": ">", "value": dt.date(2024, 9, 1)}]}),
    ("aggregate", {"collection": "orders", "metrics": [wakeline.Metric(fn="sum", column="product_id.price")]}),
    ("related", {"id": "products/1", "max_chars": 1500}),
    ("history", {"id": "products/1"}),
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    stocked(folder / ".wakeline")
    with Program(folder) as program:
        program.configure(TOKENS)
        yield program


@pytest.fixture(scope="module")
def url(home):
    return str(home.start("serve").http.base_url)


@pytest.fixture(scope="module")
def local(home):
    with chdir(home.folder):
        client = wakeline.open()
    with client:
        yield client


@pytest.fixture(scope="module")
def remote(url):
    with wakeline.connect(url, token="admin-secret-0123456789") as client:
        yield client


def test_every_tool_is_a_method():
    assert {name for name in vars(wakeline.Client) if name[0] != "_"} == {*EVERY_TOOL, "close"}


@pytest.mark.parametrize(("tool", "arguments"), CALLS)
def test_both_clients_give_the_same_reply(local, remote, tool, arguments):
    here, there = (getattr(client, tool)(**arguments) for client in (local, remote))
    assert here.results
    assert type(here) is type(there)
    assert here.model_dump(exclude={"next_cursor"}) == there.model_dump(exclude={"next_cursor"})


def test_a_cursor_serves_in_another_process(local, remote, home):
    with wakeline.open(config=home.folder / "wakeline.toml", index=home.index, token_name="admin") as admin:
        first = admin.filter(collection="orders", limit=39)
    assert [row.key for row in remote.filter(collection="orders", cursor=first.next_cursor).results] == [{"id": 40}]


@pytest.mark.parametrize("arguments", [{"collection": "ordrs"}, {"collection": "orders", "limt": 1}])
def test_both_clients_raise_the_same_error(local, remote, arguments):
    errors = []
    for client in (local, remote):
        with pytest.raises(wakeline.UsageError) as raised:
            client.filter(**arguments)
        errors.append((raised.value.code, raised.value.cause, raised.value.remedy))
    assert errors[0] == errors[1]


def test_a_token_limits_both_clients(home, url):
    limited = wakeline.open(home.index, config=home.folder / "wakeline.toml", token_name="acme")
    for client in (limited, wakeline.connect(url, token="acme-secret-0123456789")):
        with client:
            assert client.filter(collection="orders").total == 20
    with wakeline.connect(url) as stranger, pytest.raises(wakeline.UsageError, match="needs a token"):
        stranger.describe()


def test_a_service_that_is_down_is_unavailable():
    with wakeline.connect(f"http://127.0.0.1:{free_port()}") as client, pytest.raises(wakeline.Unavailable):
        client.describe()


@pytest.mark.slow
def test_both_clients_read_their_own_writes(tmp_path):
    (tmp_path / "drop").mkdir()
    with Program(tmp_path) as program:
        url = str(program.start("run", "drop", "--model", "none").http.base_url)
        for number, client in enumerate([wakeline.open(program.index), wakeline.connect(url)]):
            with client:
                put = client.put(collection="notes", rows=[{"id": number, "due": dt.date(2024, 3, 3)}])
                (row,) = client.filter(collection="notes", after=put.position).results
                assert row.values == {"id": number, "due": "2024-03-03"}
                assert not client.get(id=row.id, after=client.remove(id=row.id).position).results


def test_the_retriever_gives_passages_and_takes_arguments(local):
    retriever = WakelineRetriever(client=local, k=2, search_kwargs={"collections": ["documents", "reviews"]})
    (found,) = retriever.invoke("fifteen days")
    assert (found.id, found.metadata["headings"]) == ("docs.documents/hr%2Fleave.txt", ["Leave"])
    assert (found.page_content.startswith("Fifteen days a year."), found.metadata["freshness"]) == (True, "unknown")
    assert [len(retriever.invoke("kettle")), len(asyncio.run(retriever.ainvoke("kettle", k=3)))] == [2, 3]


def test_the_remote_client_loads_no_storage():
    script = "import sys, wakeline; wakeline.connect(); print({'lancedb', 'tantivy', 'polars'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.slow
def test_a_type_checker_knows_the_arguments_and_replies(tmp_path):
    (script := tmp_path / "user.py").write_text(
        "import wakeline\n"
        "client = wakeline.connect()\n"
        "total: int = client.filter(collection='a', order_by=[wakeline.Order(column='b')]).total\n"
        "client.filter(collection='a', limt=3)\n"
        "score: str = client.search(query='a').results[0].score\n"
    )
    command = [sys.executable, "-m", "mypy", str(script)]
    output = subprocess.run(command, cwd=Path(wakeline.__file__).parents[1], capture_output=True, text=True).stdout
    assert re.findall(r"user.py:(\d+): error", output) == ["4", "5"], output
