"""Every block of the manual is run here, or is listed with the reason why not."""

import asyncio
import json
import re
import shutil
import sqlite3
import tomllib
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from secrets import token_hex
from threading import Thread
from urllib.parse import urlsplit

import httpx
import pytest
import yaml
from mcp import Client, StdioServerParameters

from tests.documents.test_pdf import pdf
from tests.llm.endpoint import Endpoint, calls, tool_replies
from tests.manual.pages import BLOCKS
from tests.manual.terminal import Terminal
from tests.servers.process import HOST, free_port, wait_until
from tests.servers.seaweed import KEYS, Seaweed
from wakeline.config import load_config
from wakeline.shapes.tools import TOOLS

NOT_RUN = {
    "README.md#wakeline sh": "`make test` is what runs this, and tests/package runs the demo",
    "README.md#install-as-a-package sh": "tests/package runs it",
    "docs/architecture.md#architecture text": "a diagram",
    "docs/architecture.md#docker-compose sh": "needs a Docker engine; tests/operations validates the file",
    "docs/operations.md#alerts yaml": "needs Prometheus; tests/operations checks that its metrics are exposed",
    "docs/ranking/evaluation.md#the-benchmarks sh": "needs public sets that are not in the repository",
}
SHOWN = set()

SHOP = Path(__file__).with_name("shop.sql").read_text(encoding="utf-8")
SHOP_URL = "postgresql://user:password@db/shop"
NO_VECTORS = '[embedding]\nmodel = "none"'
LOCAL_SOURCES = '[sources.shop]\nurl = "sqlite:///shop.db"\n[sources.drop]\nurl = "./drop"'


def shows(**places):
    """Gives a test these blocks. Each is named by its page, its heading's anchor and its language."""
    SHOWN.update(places.values())
    blocks = [BLOCKS.get(place, f"The manual has no {place}") for place in places.values()]
    given = pytest.mark.parametrize(list(places), [blocks], ids=["manual"])
    return lambda test: pytest.mark.slow(given(test))


def test_every_block_is_run_or_has_a_reason():
    assert BLOCKS.keys() == SHOWN | NOT_RUN.keys()
    assert not SHOWN & NOT_RUN.keys()


@pytest.fixture
def terminal(program, monkeypatch):
    """In a folder that has the shop as shop.db, and documents in drop/."""
    with closing(sqlite3.connect(program.folder / "shop.db")) as database:
        database.executescript(SHOP)
    (hr := program.folder / "drop" / "hr").mkdir(parents=True)
    (hr / "leave.md").write_text("# 휴가\n\n연차는 15일입니다.", encoding="utf-8")
    return Terminal(program, monkeypatch)


@pytest.fixture
def shop(terminal, postgres):
    """The same on Postgres, as the manual's URL."""
    database = postgres.create_database(f"db_{token_hex(4)}_shop")
    database.execute(SHOP)
    terminal.swaps[SHOP_URL] = database.url
    return database


@pytest.fixture
def chat():
    with Endpoint() as endpoint:
        Thread(target=endpoint.serve_forever, daemon=True).start()
        yield endpoint
        endpoint.shutdown()


def call(service, tool, headers=None, **arguments):
    reply = service.http.post(f"/v1/{tool}", json={"after": "now", "timeout": 120} | arguments, headers=headers)
    assert reply.is_success, reply.text
    return reply.json()["results"]


def ids(results):
    return [result["id"] for result in results]


@pytest.mark.servers
@pytest.mark.model
@shows(
    run="README.md#on-your-own-data sh",
    use="README.md#on-your-own-data sh 2",
    over_http="README.md#add-it-to-an-mcp-client json",
    over_stdio="README.md#add-it-to-an-mcp-client json 2",
)
def test_the_readme(terminal, shop, run, use, over_http, over_stdio):
    terminal.type(run)
    call(terminal.service, "describe")
    listed, found, _ = terminal.type(use)
    assert "저소음 무선 키보드" in listed
    assert json.loads(found)["results"][0]["title"] == "저소음 무선 키보드"

    async def session(server):
        async with Client(server) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == list(TOOLS)
            found = await client.call_tool("search", {"query": "kettle"})
            assert found.structured_content["results"][0]["title"] == "Steel kettle"

    terminal.swaps["/data"] = str(terminal.folder)
    http, stdio = (json.loads(terminal.aimed(each))["mcpServers"]["wakeline"] for each in (over_http, over_stdio))
    asyncio.run(session(http["url"]))
    asyncio.run(session(StdioServerParameters(**stdio)))


@pytest.mark.servers
@shows(mirror="docs/sources/databases.md#mirroring-a-database sh")
def test_mirroring_a_database(terminal, shop, mirror):
    terminal.swaps |= {
        "SHOP_PASSWORD=password": f"{shop.name.upper()}_PASSWORD={urlsplit(shop.url).password}",
        "wakeline run  ": "wakeline run --model none  ",
    }
    *setting_up, verify = mirror.splitlines()
    terminal.type("\n".join(setting_up))
    assert call(terminal.service, "get", id="customers/1")[0]["values"].keys() >= {"name", "country"}
    terminal.type(verify)
    assert b"hash-one" not in terminal.program.stored_bytes()


@pytest.mark.servers
@shows(
    aggregate="docs/tools.md#aggregate json",
    where="docs/tools.md#conditions json",
    python="docs/tools.md#python python",
    langchain="docs/tools.md#langchain python",
    memory="docs/memory.md#memory python",
    llm="docs/configuration.md#llm toml",
    ask="docs/tools.md#ask sh",
)
def test_the_tools(terminal, shop, chat, aggregate, where, python, langchain, memory, llm, ask):
    terminal.swaps["127.0.0.1:8080"] = f"{HOST}:{chat.server_port}"
    terminal.configure(LOCAL_SOURCES.replace("sqlite:///shop.db", shop.url), NO_VECTORS, terminal.aimed(llm))
    service = terminal.start("run")

    best, _ = call(service, "aggregate", **json.loads(aggregate))
    group = {"product_id.name": "Steel kettle", "month(order_id.ordered_at)": "2024-04-01T00:00:00+09:00"}
    assert (best["group"], best["metrics"]) == (group, {"sum(quantity)": 2})
    assert ids(call(service, "filter", collection="orders", where=json.loads(where))) == ["shop.public.orders/10"]
    assert "It whistles." in terminal.python(python)
    assert "15일" in terminal.python(f"{langchain}print(documents[0].page_content)")
    assert re.match(r"The API stores orders in Postgres 16\. \[.*MySQL", terminal.python(memory))

    cheap = calls(("filter", {"collection": "products", "where": [{"column": "price", "op": "=", "value": 21}]}))
    chat.says(lambda request: "The kettle [shop.public.products/2]." if tool_replies(request) else cheap)
    printed, replied = terminal.type(ask)
    assert "The kettle" in printed
    assert (json.loads(replied)["state"], chat.requests[0]["model"]) == ("answered", tomllib.loads(llm)["llm"]["model"])


@shows(
    borrowing="docs/sources.md#links toml",
    exported="docs/sources.md#links json",
    profile="docs/ranking.md#settings toml",
    history="docs/operations/retention.md#history toml",
    reindex="docs/operations.md#reindexing sh",
)
def test_settings_that_a_reindex_applies(terminal, borrowing, exported, profile, history, reindex):
    terminal.configure(LOCAL_SOURCES, NO_VECTORS, history)
    service = terminal.start("run")
    assert not call(service, "search", query="노트북", collections=["products"])

    terminal.configure(LOCAL_SOURCES, NO_VECTORS, history, borrowing, profile)
    terminal.type(reindex)
    assert ids(call(service, "search", query="노트북", collections=["products"])) == ["shop.products/3"]
    assert call(service, "search", query='"Steel kettle for Mina"', collections=["order_items"])
    assert ids(call(service, "search", query='"Otto"', collections=["orders"])) == ["shop.orders/12"]
    shown = json.loads(exported)
    (order,) = [each for each in terminal.program.export("orders", "--links") if each["id"] == shown["id"]]
    assert order["links"] == shown["links"]


@shows(
    run="docs/sources/documents.md#documents-and-table-files sh",
    chunk="docs/sources/documents.md#documents json",
    push="docs/sources/documents.md#pushing sh",
)
def test_documents(terminal, run, chunk, push):
    (terminal.folder / "drop" / "kettle.chunks.jsonl").write_text(chunk)
    (terminal.folder / "leave.pdf").write_bytes(pdf([(50, 700, "연차는 15일입니다.", 10, "HYSMyeongJo-Medium")]))
    terminal.configure(NO_VECTORS)
    terminal.type(run)
    (found,) = call(terminal.service, "search", query="fill the kettle")
    assert (found["collection"], found["headings"], found["page"]) == ("drop.kettle", ["Use", "Boiling"], 3)

    upload, reply, search = push.splitlines()
    shown, got = json.loads(reply.removeprefix("# ")), json.loads(*terminal.type(upload))
    assert got == shown | {"position": got["position"]}
    terminal.swaps[shown["position"]] = got["position"]
    assert got["id"] in ids(json.loads(*terminal.type(search))["results"])


@pytest.mark.servers
@shows(
    tokens="docs/operations/access.md#tokens toml",
    describe="docs/operations/access.md#tokens sh",
    bank="docs/memory.md#banks toml",
    secrets="docs/operations/access.md#secrets toml",
    redacted="docs/operations/access.md#mirrored-sources toml",
    mcp="docs/operations/access.md#mcp toml",
    http="docs/operations/access.md#host-and-origin toml",
    scrape="docs/operations.md#metrics yaml",
)
def test_access(terminal, shop, tokens, describe, bank, secrets, redacted, mcp, http, scrape):
    def bearer(name):
        return {"Authorization": f"Bearer {name}-token-for-the-manual"}

    for name in ("ops", "acme", "mina"):
        terminal.export(f"{name.upper()}_TOKEN", f"{name}-token-for-the-manual")
    shop.execute("INSERT INTO reviews VALUES (3, 2, 'Ask badge B-123456.')")
    terminal.swaps["postgresql://reader@db/shop"] = shop.url
    terminal.configure(terminal.aimed(redacted), NO_VECTORS, tokens, bank, secrets, mcp, http)
    service = terminal.start("run")

    assert "[redacted: badge]" in call(service, "get", bearer("ops"), id="reviews/3")[0]["values"]["body"]
    refused = service.http.put("/v1/records/notes/a", json={"text": "B-123456"}, headers=bearer("ops"))
    assert refused.json()["error"]["code"] == "secret"

    described = terminal.type(describe)[0]
    assert ("products" in described, "reviews" in described, "cost" in described) == (True, False, False)
    assert ids(call(service, "filter", bearer("acme"), collection="order_items")) == ["shop.public.order_items/1"]
    for bank_name, allowed in (("mina", True), ("otto", False)):
        memory = {"bank": bank_name, "text": "The kettle is blue."}
        assert service.http.post("/v1/remember", json=memory, headers=bearer("mina")).is_success == allowed

    for header, allowed in (("Host", "search.example.com"), ("Origin", "https://app.example.com")):
        replies = [service.http.get("/healthz", headers={header: each}) for each in (allowed, f"{allowed}.test")]
        assert [reply.status_code for reply in replies] == [200, 403]
    accepting = bearer("ops") | {"Accept": "application/json, text/event-stream"}
    listed = service.http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=accepting)
    assert "put" in [tool["name"] for tool in listed.json()["result"]["tools"]]

    (job,) = yaml.safe_load(terminal.aimed(scrape))["scrape_configs"]
    (target,) = job["static_configs"][0]["targets"]
    metrics = httpx.get(f"http://{target}/metrics", headers=bearer("ops"), trust_env=False)
    assert "wakeline_writer_running 1" in metrics.text


@shows(purge="docs/operations/retention.md#purge sh", backup="docs/operations/retention.md#backup sh")
def test_purge_and_backup(terminal, purge, backup):
    offer, payroll = terminal.folder / "drop" / "hr" / "offer.pdf", terminal.folder / "drop" / "payroll.csv"
    offer.write_bytes(pdf([(50, 700, "We offer you the job.")]))
    payroll.write_text("id,name,salary\n1,Mina,100\n2,Otto,200\n")
    terminal.configure(LOCAL_SOURCES, NO_VECTORS)
    terminal.program("sync", "--once")
    before = terminal.program.export()
    assert "ssn-one" in str(before)

    terminal.configure(LOCAL_SOURCES, NO_VECTORS, '[tables.customers]\nexclude = ["ssn"]')
    terminal.type(purge)
    after = terminal.program.export()
    gone = {"shop.customers/7", "drop.documents/hr%2Foffer.pdf", "drop.payroll/1", "drop.payroll/2"}
    assert ({*ids(before)} - {*ids(after)}, "ssn-one" in str(after)) == (gone, False)

    terminal.swaps["/backups/monday"] = "monday"
    terminal.type(backup)
    assert (terminal.folder / "monday" / "wakeline.json").exists()


@shows(line="docs/operations.md#logs json", record="docs/sources/debezium.md#replaying json")
def test_a_recording_and_the_json_log(terminal, line, record):
    (terminal.folder / "one.jsonl").write_text(record)
    terminal.export("WAKELINE_LOG", "json")
    logged = terminal.program("replay", "one.jsonl", "--model", "none").stderr.splitlines()
    assert ids(terminal.program.export()) == ["shop.public.products/7"]
    assert {frozenset(json.loads(each)) for each in logged} == {frozenset(json.loads(line))}


@shows(evaluate="docs/ranking/evaluation.md#measuring-search sh")
def test_measuring_search(terminal, evaluate):
    (folder := terminal.folder / "my-set").mkdir()
    (folder / "corpus.jsonl").write_text('{"_id": "d1", "title": "Laptop", "text": "It is slim."}\n')
    (folder / "queries.jsonl").write_text('{"_id": "q1", "text": "laptop"}\n')
    (folder / "qrels.tsv").write_text("q1\td1\t1\n")
    terminal.configure(NO_VECTORS)
    shutil.copy(terminal.folder / "wakeline.toml", terminal.folder / "tuned.toml")
    first, compared = terminal.type(evaluate)
    assert "1.000" in first and compared != first


@shows(rerank="docs/ranking.md#reranking toml")
def test_the_reranker_is_a_valid_setting(tmp_path, rerank):
    """It is not loaded, as it is a large download. tests/text runs a smaller cross-encoder."""
    (path := tmp_path / "wakeline.toml").write_text(rerank)
    assert load_config(path).search.rerank.model.startswith("cross-encoder/")


@pytest.mark.servers
@shows(
    register="docs/sources/debezium.md#registering-a-connector sh",
    recordings="docs/sources/debezium.md#recordings sh",
    workers="docs/operations/workers.md#workers sh",
    config="docs/configuration.md#configuration toml",
)
def test_debezium(terminal, shop, mysql, kafka, connect, request, register, recordings, workers, config):
    inventory = mysql.create_database()
    inventory.execute("CREATE TABLE items (id int PRIMARY KEY)")
    request.addfinalizer(connect.remove_connectors)
    now = datetime.now(UTC)
    terminal.swaps |= {
        "mysql://user:password@db/inventory": f"{inventory.url} --connect-url {connect.url}",
        "wakeline connect   ": f"wakeline connect --connect-url {connect.url}   ",
        "http://localhost:8083": connect.url,
        "kafka:9092": kafka.address,
        "broker:9092": kafka.address,
        "shop": shop.name,
        "--from 2026-03-02": f"--from {now.date()}",
        "2026-03-02": str((now + timedelta(days=2)).date()),
    }
    terminal.configure(NO_VECTORS, terminal.aimed('[sources.shop]\nurl = "kafka://kafka:9092/shop"'))
    *_, states = terminal.type(register)
    assert f"{shop.name}: running" in states and f"{inventory.name}: running" in states

    def rows():
        return len(kafka.records(*(topic for topic in kafka.topics() if topic.startswith(f"{shop.name}.public."))))

    wait_until(lambda: rows() == 18, "Debezium's snapshot", timeout=180)
    terminal.type(recordings)
    assert len(terminal.program.export()) == 18

    shutil.rmtree(terminal.program.index)
    terminal.type(workers)
    assert len(call(terminal.service, "filter", collection="products")) == 4
    assert terminal.service.stop() == 0

    # The tests' Kafka has SASL PLAIN and its own certificate. The README's test runs the model.
    shutil.rmtree(terminal.program.index)
    terminal.export("KAFKA_PASSWORD", kafka.password)
    terminal.swaps |= {
        "postgresql://wakeline@db/crm": shop.url,
        "broker-1:9093,broker-2:9093": kafka.secure_address,
        '"SCRAM-SHA-512"': f'"{kafka.sasl_mechanism}"\nssl_cafile = "{kafka.ca_file}"',
    }
    terminal.configure(terminal.aimed(config))
    service = terminal.start("run", "--model", "none")
    for source in ("crm", shop.name):
        assert len(call(service, "filter", collection=f"{source}.public.products")) == 3
    assert call(service, "search", query='"Boils a litre. Costs 21.00"')
    assert b"hash-one" not in terminal.program.stored_bytes()


@shows(cluster="docs/operations/workers.md#several-hosts toml", start="docs/operations/workers.md#several-hosts sh")
def test_several_hosts(terminal, cluster, start):
    terminal.swaps |= {address: f"{HOST}:{free_port()}" for address in tomllib.loads(cluster)["cluster"]["addresses"]}
    terminal.configure(LOCAL_SOURCES, NO_VECTORS, terminal.aimed(cluster))
    terminal.type(start)
    writer = terminal.service
    writer.wait(lambda: "All 3 workers have joined" in writer.output(), "the workers")
    assert call(writer, "search", query="연차")


@pytest.mark.servers
@shows(
    storage="docs/operations/replicas.md#s3-storage-and-replicas toml",
    start="docs/operations/replicas.md#s3-storage-and-replicas sh",
)
def test_a_replica(terminal, storage, start):
    terminal.export("S3_ACCESS_KEY", KEYS["writer"][0])
    terminal.export("S3_SECRET_KEY", KEYS["writer"][1])
    with Seaweed() as s3:
        terminal.swaps |= {
            "s3://search/shop": s3.new_url(),
            "https://s3.internal:9000": s3.endpoint,
            "--replica": "--replica --index another-machine",
        }
        storage = terminal.swapped(storage)
        assert tomllib.loads(storage)["storage"]["endpoint"] == s3.endpoint
        terminal.configure(LOCAL_SOURCES, NO_VECTORS, storage)
        terminal.type(start)
        assert ids(call(terminal.service, "search", query='"Steel kettle"', collections=["products"])) == [
            "shop.products/2"
        ]
