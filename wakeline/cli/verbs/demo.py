"""`wakeline demo`"""

import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import note, say

_DATA = Path(__file__).parents[2] / "demo"
_CHANGE = "UPDATE menu SET name = 'Pumpkin spice latte' WHERE id = 2"
_QUERIES = ("조용한 무선 키보드", "how do I get a refund", "something to keep my coffee warm", "결혼하면 며칠 쉬나요")


def demo(
    index: Annotated[Path, typer.Option(metavar="DIR", help="Where to make the index.")] = Path(".wakeline-demo"),
    config: options.ConfigFile = None,
    model: options.Model = None,
    listen: options.Listen = None,
) -> None:
    """Index and serve bundled data. It needs no servers.

    It replays a recording of a shop, and follows a SQLite database and a folder.
    """
    from wakeline.cli.sources import live_sources, recorded_sources
    from wakeline.cli.syncing import conclude, follow, summarise, watch
    from wakeline.cli.verbs.search import show
    from wakeline.cli.workspace import Workspace, stop_signal
    from wakeline.config import load_config
    from wakeline.flows.pipeline import open_pipeline
    from wakeline.shapes.search import SearchRequest

    workspace = Workspace(config, index)
    workspace.listen_on(listen)
    tables = load_config(_DATA / "shop.toml").tables | workspace.config.tables
    workspace.config = workspace.config.model_copy(update={"tables": tables, "storage": None})
    sources = recorded_sources(workspace.config, [_DATA / "shop.jsonl"])
    listener, stop = workspace.bind(), stop_signal()
    with open_pipeline(workspace.folder, workspace.config, workspace.models, model, once=False) as pipeline:
        note("Replaying a Debezium recording of an invented shop.")
        if pipeline.model:
            note(f"Embedding with {pipeline.model.name}. The first run downloads it, which takes a minute or two.")
        pipeline.read(sources)
        watch(pipeline, stop, lambda: pipeline.searchable)
        cafe, drop = _make_cafe(index / "cafe.db"), index / "drop"
        if not drop.exists():
            shutil.copytree(_DATA / "drop", drop)
        note(f"Following {cafe}, the live database of an invented cafe, and the documents in {drop}.")
        pipeline.read(live := live_sources(workspace, [f"sqlite:///{cafe}", str(drop)]))
        followed = [pipeline.activity.sources[name] for name in live]
        watch(pipeline, stop, lambda: bool(pipeline.failures) or all(source.complete_until for source in followed))
        watch(pipeline, stop, lambda: pipeline.embedded)
        if not (stop.is_set() or pipeline.failures):
            summarise(workspace, as_json=False)
            search = workspace.service()
            search.warm_up()
            for query in _QUERIES:
                say(f"\n$ {workspace.command('search', query, '--limit', '3')}")
                show(search.search(SearchRequest(query=query, limit=3, highlight=True)), workspace)
            say()
            with workspace.serving(search, listener) as url:
                curl = "curl --oauth2-bearer TOKEN" if workspace.config.tokens else "curl"
                note(f"""Try:  {curl} {url}/v1/search --json '{{"query": "캠핑 의자"}}'""")
                note(f"Change a row, and search for it:\n  {_changing(cafe)}")
                note(f"""  {curl} {url}/v1/search --json '{{"query": "pumpkin"}}'""")
                note(f"Or put a document of your own in {drop}.")
                note(f"Open {url}/ in a browser to watch it happen.\nStop with Ctrl-C.")
                follow(pipeline, workspace, stop, until=lambda: False)
    conclude(pipeline, workspace, sources)


def _make_cafe(path: Path) -> Path:
    if not path.exists():
        with closing(sqlite3.connect(path)) as database:
            database.executescript((_DATA / "cafe.sql").read_text(encoding="utf-8"))
    return path


def _changing(database: Path) -> str:
    """A command that this machine has."""
    if shutil.which("sqlite3"):
        return f'sqlite3 {shlex.quote(str(database))} "{_CHANGE}"'
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
    return f'python3 {shlex.join(["-c", script, str(database)])} "{_CHANGE}"'
