"""The SDK's client against the real program, over both transports; and the details, in process."""

import asyncio
import json
import signal
import subprocess
from contextlib import asynccontextmanager

import httpx2
import jsonschema
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.program import PROGRAM, Program
from tests.serving.shop import TOKENS, bearer, client_of, stocked
from wakeline.shapes.tools import TOOLS, WRITE_TOOLS

WRITES = "[mcp]\nwrites = true\n"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Program(tmp_path_factory.mktemp("running")) as program:
        stocked(program.index)
        program.configure(TOKENS)
        yield program, program.start("run", "pushed", "--mcp-writes")


@asynccontextmanager
async def connected(running, transport, token, mode):
    program, service = running
    async with httpx2.AsyncClient(headers=bearer(token), trust_env=False, timeout=120) as http:
        if transport == "stdio":
            words = ["serve", "--stdio", "--token", token, "--mcp-writes"]
            server = StdioServerParameters(command=PROGRAM, args=words, cwd=program.folder)
        else:
            server = streamable_http_client(str(service.http.base_url.join("/mcp")), http_client=http)
        async with Client(server, mode=mode) as client:
            yield client


async def ask(client, tool, is_error=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


@pytest.mark.slow
@pytest.mark.parametrize(("transport", "mode"), [("stdio", "auto"), ("http", "auto"), ("http", "legacy")])
def test_a_session_under_a_limited_token(running, transport, mode):
    async def session():
        async with connected(running, transport, "acme", mode) as client:
            assert "Start with describe" in client.instructions
            listed = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
            assert listed == dict.fromkeys(TOOLS, True) | dict.fromkeys(WRITE_TOOLS, False)

            (kettle,) = (await ask(client, "get", id="products/1"))["results"]
            assert (kettle["values"]["price"], "cost" in kettle["values"]) == ("21.00", False)
            page, orders = {"next_cursor": None}, []
            while page["next_cursor"] or not orders:
                page = await ask(client, "filter", collection="orders", limit=100, cursor=page["next_cursor"])
                assert len(json.dumps(page, separators=(",", ":"))) <= 4000
                orders += [order["key"]["id"] for order in page["results"]]
            assert sorted(orders) == list(range(2, 41, 2))
            assert (await ask(client, "aggregate", collection="orders"))["results"][0]["metrics"] == {"count": 20}
            assert (await ask(client, "related", id="orders/4"))["results"][0]["id"] == "shop.products/1"
            assert len((await ask(client, "history", id="products/1"))["results"]) == 2
            markdown = (await client.call_tool("describe", {"format": "markdown"})).content[0].text
            assert ("shop.orders" in markdown, "reviews" in markdown, markdown.startswith("{")) == (True, False, False)
            assert {"next_cursor", "hints", "freshness"} < json.loads(markdown.splitlines()[-1]).keys()

            put = await ask(client, "put", collection="notes", path="a/50%", text="A zeppelin")
            found = await ask(client, "search", query="zeppelin", after=put["position"], timeout=120)
            assert [hit["id"] for hit in found["results"]] == [put["id"]]
            removed = await ask(client, "remove", id=put["id"])
            assert not (await ask(client, "search", query="zeppelin", after=removed["position"], timeout=120))[
                "results"
            ]

            error = (await ask(client, "filter", True, collection="orders", limt=1))["error"]
            assert "Did you mean 'limit'" in error["message"]
            assert error["hints"][0].startswith("A call looks like")
            refused = await ask(client, "put", True, collection="ledger", rows=[{"id": 1}])
            assert refused["error"]["code"] == "forbidden"
            with pytest.raises(MCPError, match="Did you mean 'search'"):
                await client.call_tool("serch", {})

    asyncio.run(session())


@pytest.mark.slow
def test_rows_are_put_and_removed(running):
    async def session():
        async with connected(running, "http", "admin", "auto") as client:
            rows = [{"shelf": "a,b/c", "slot": slot} for slot in (1, 2)]
            put = await ask(client, "put", collection="parts", rows=rows, key=["shelf", "slot"])
            first, second = (await ask(client, "filter", collection="parts", after=put["position"]))["results"]
            removed = await ask(client, "remove", id=first["id"])
            assert (await ask(client, "filter", collection="parts", after=removed["position"]))["results"] == [second]

    asyncio.run(session())


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["end of input", "Ctrl-C"])
def test_standard_output_carries_only_the_protocol_and_bad_input_ends_nothing(running, ending):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([PROGRAM, "serve", "--stdio"], cwd=running[0].folder, text=True, **pipes) as server:

        def send(line):
            print(line, file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        def search(**arguments):
            return send(json.dumps(message("tools/call", name="search", arguments=arguments)))

        assert send(json.dumps(message("initialize", **hello)))["result"]["serverInfo"]["name"] == "wakeline"
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        assert search(query="a" * (1 << 20))["result"]["structuredContent"]["error"]["code"] == "too_large"
        assert search(query="a", where=[{"column": "price", "value": float("nan")}])["result"]["isError"]
        assert search(query="kettle", where=[{"column": "price", "value": 21}])["result"]["structuredContent"][
            "results"
        ]
        assert "are off" in send(json.dumps(message("tools/call", name="put")))["error"]["message"]
        if ending == "Ctrl-C":
            server.send_signal(signal.SIGINT)
            server.wait(120)
        assert (*server.communicate(), server.returncode) == ("", "", 0)


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def rpc(client, token, method, **params):
    return (
        client.post("/mcp", json=message(method, **params), headers=bearer(token)).raise_for_status().json()["result"]
    )


def test_each_requests_own_token_decides_what_is_listed_and_done(shop):
    def listed(token):
        return {tool["name"] for tool in rpc(client, token, "tools/list")["tools"]}

    client = client_of(shop, WRITES + TOKENS)
    assert [listed(token) for token in ("reader", "writer", "admin")] == [
        {*TOOLS},
        {*WRITE_TOOLS},
        {*TOOLS, *WRITE_TOOLS},
    ]
    for token, tool in (("writer", TOOLS["search"]), ("reader", WRITE_TOOLS["put"])):
        result = rpc(client, token, "tools/call", name=tool.name, arguments=tool.example)
        assert (result["isError"], result["structuredContent"]["error"]["code"]) == (True, "forbidden")
    client = client_of(shop, TOKENS)
    assert listed("admin") == {*TOOLS}


def test_the_list_of_tools_is_small_and_true(shop):
    tools = rpc(client_of(shop, WRITES), None, "tools/list")["tools"]
    assert len(json.dumps(tools, separators=(",", ":"))) < 16_000
    assert "$ref" not in json.dumps(tools)
    for listed in tools:
        tool = (TOOLS | WRITE_TOOLS)[listed["name"]]
        jsonschema.validate(tool.example, listed["inputSchema"])
        assert listed["inputSchema"]["properties"].keys() == tool.request.model_fields.keys() - {"highlight"}
    where = [{"any": [{"column": "a", "op": "in", "value": [1]}, {"all": [{"column": "b", "op": "is_null"}]}]}]
    (schema,) = (listed["inputSchema"] for listed in tools if listed["name"] == "filter")
    jsonschema.validate({"collection": "a", "where": where}, schema)


@pytest.mark.parametrize(
    ("tool", "arguments", "names"),
    [
        ("put", {"collection": "a", "rows": [{"id": 1}], "text": "a"}, "or `path` and `text`"),
        ("put", {"collection": "a", "text": "a"}, "or `path` and `text`"),
        ("put", {"collection": "a", "path": "../a", "text": "a"}, "no path"),
        ("put", {"collection": "a", "rows": [{"name": "a"}]}, "Row 1 has no"),
        ("remove", {"id": "shop.products/1"}, "Only what is pushed"),
        ("remove", {"id": "notes"}, "no record's id"),
        ("remove", {"id": "notes/"}, "no record's id"),
    ],
)
def test_a_mistaken_write_says_why(shop, tool, arguments, names):
    result = rpc(client_of(shop, WRITES), None, "tools/call", name=tool, arguments=arguments)
    assert result["isError"]
    assert names in result["content"][0]["text"]
