"""Memory over MCP, and under tokens."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters

import wakeline
from tests.program import PROGRAM
from wakeline.shapes.tools import MEMORY_OVER_MCP, TOOLS

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("over", ["http", "stdio"])
def test_mcp_has_the_memory_tools_apart(home, bank, over):
    stdio = StdioServerParameters(command=PROGRAM, args=["serve", "--stdio", "--memory"], cwd=home.folder)

    async def session():
        async with Client(f"{home.url}/mcp/memory" if over == "http" else stdio) as agent:
            assert [tool.name for tool in (await agent.list_tools()).tools] == list(MEMORY_OVER_MCP)
            await agent.call_tool("remember", {"bank": bank.name, "text": "회의는 월요일 아침에 한다."})
            reply = await agent.call_tool("recall", {"bank": bank.name, "query": "회의 언제"})
            assert reply.structured_content["results"][0]["text"] == "회의는 월요일 아침에 한다."
        async with Client(f"{home.url}/mcp") as agent:
            assert [tool.name for tool in (await agent.list_tools()).tools] == list(TOOLS)

    asyncio.run(session())


def test_a_token_reaches_only_its_own_bank(program):
    program.configure("""
        tokens.mina = { secret = "mina-secret-0123456789", scopes = ["read", "write"], collections = ["memory.mina"] }
        tokens.jun = { secret = "jun-secret-01234567890", scopes = ["read", "write"], collections = ["memory.jun"] }
        tokens.reader = { secret = "reader-secret-01234567", scopes = ["read"] }
    """)
    url = str(program.start("run", "pushed", "--model", "none").http.base_url)
    secrets = ("mina-secret-0123456789", "jun-secret-01234567890", "reader-secret-01234567")
    mina, jun, reader = (wakeline.connect(url, token=secret) for secret in secrets)
    with mina, jun, reader:
        own = mina.remember(bank="mina", text="Mina is planning a surprise party.").memory
        mina.block(bank="mina", op="set", name="user", text="Mina")
        assert [found.id for found in mina.recall(bank="mina", query="party").results] == [own.id]
        assert reader.block(bank="mina").blocks
        assert jun.recall(bank="mina", query="party").abstained
        assert jun.recall(bank="mina", name=own.name).abstained
        assert not jun.block(bank="mina").blocks
        for refused in (
            lambda: jun.remember(bank="mina", text="It is off."),
            lambda: jun.forget(bank="mina", name=own.name),
            lambda: reader.block(bank="mina", op="delete", name="user"),
        ):
            with pytest.raises(wakeline.UsageError) as refusal:
                refused()
            assert refusal.value.code == "forbidden"
        with pytest.raises(wakeline.UsageError, match="No collection is named"):
            jun.remember(bank="jun", text="I wonder.", links=[own.id])
        with pytest.raises(wakeline.UsageError, match="No collection is named"):
            jun.feedback(helpful=[own.id])
        with pytest.raises(wakeline.UsageError, match="write scope"):
            reader.feedback(helpful=[own.id])
        with pytest.raises(wakeline.UsageError, match="may not write"):
            jun.consolidate(bank="mina", dry_run=True)
        mina.feedback(helpful=[own.id])
        assert mina.recall(bank="mina", query="party").results[0].why.votes > 1
        with pytest.raises(wakeline.UsageError, match="No collection is named"):
            mina.filter(collection="_usage.votes")
