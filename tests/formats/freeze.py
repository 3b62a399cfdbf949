"""Makes the index that every later release must open. Run it once for each new format, and never for a released one.

    python -m tests.formats.freeze

The archive holds an index with every kind of source and of log entry, those sources, and the answers that it gave.
"""

import json
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import wakeline
from tests.embedding_endpoint import EmbeddingEndpoint
from tests.program import Program
from wakeline.index.folder import FORMAT

HERE = Path(__file__).parent
_DEMO = Path(wakeline.__file__).parent / "demo"
_RECORDING = HERE.parent / "recordings" / "mysql-renames" / "events.jsonl.gz"
_CHANGES = """
    UPDATE menu SET name = 'Pumpkin spice latte', price = 6200 WHERE id = 2;
    DELETE FROM menu WHERE id = 4;
    ALTER TABLE roasters ADD COLUMN founded INTEGER DEFAULT 2011;
"""
_OF_THE_RUN = ("*.lock", "activity.json", "requests", "output-*", "wakeline.toml")
"""They name the machine, and are no part of the format."""


def configure(program, endpoint):
    program.configure(f"""
        sources.cafe.url = "sqlite:///cafe.db"
        sources.drop.url = "./drop"
        embedding = {{ model = "words", endpoint = "{endpoint.url}" }}
    """)


def change_cafe(program, script):
    with closing(sqlite3.connect(program.folder / "cafe.db")) as database:
        database.executescript(script)


def ask(program, calls):
    with wakeline.open(program.index, config=program.folder / "wakeline.toml") as index:
        return [getattr(index, tool)(**arguments).model_dump(mode="json")["results"] for tool, arguments in calls]


def _fill(program):
    change_cafe(program, (_DEMO / "cafe.sql").read_text(encoding="utf-8"))
    shutil.copytree(_DEMO / "drop", program.folder / "drop")
    (program.folder / "drop" / "broken.pdf").write_text("This is no PDF.")
    shutil.copy(_RECORDING, program.folder)
    program("replay", _RECORDING.name)
    program("sync", "--once")
    (before,) = ask(program, [("history", {"collection": "cafe.menu", "limit": 1})])[0]
    change_cafe(program, _CHANGES)
    with wakeline.open(program.index, config=program.folder / "wakeline.toml") as index:
        index.put(collection="notes", rows=[{"id": 1, "text": "The grinder needs new burrs"}])
        program("sync", "--once")
        _remember(program, index)
        index.put(collection="notes", rows=[{"id": 2, "text": "Still in the inbox"}])
    return before["logged_at"]


def _remember(program, index):
    writer = program.start("run", "pushed")
    index.remember(name="opening", text="The cafe opens at eight.", said_by="user")
    kept = index.remember(name="opening", text="The cafe opens at seven.", links=["notes/1"], tags=["hours"]).memory
    index.block(op="set", name="persona", text="Answer in Korean.")
    index.feedback(helpful=[kept.id, "notes/1"])
    writer.stop()


def _answers(program, before):
    calls = [
        ("filter", {"collection": "cafe.menu"}),
        ("filter", {"collection": "cafe.menu", "as_of": before}),
        ("aggregate", {"collection": "cafe.menu", "metrics": [{"fn": "sum", "column": "price"}]}),
        ("related", {"id": "cafe.roasters/2"}),
        ("history", {"collection": "cafe.menu", "limit": 100}),
        ("history", {"collection": "cafe.roasters", "limit": 100}),
        ("recall", {"name": "opening", "versions": True}),
        ("filter", {"collection": "memory.default"}),
        ("filter", {"collection": "_usage.votes"}),
    ]
    searches = [("search", {"query": query, "limit": 1}) for query in ("pumpkin latte", "유자청", "grinder burrs")]
    best = [[{"id": result["id"]} for result in results] for results in ask(program, searches)]
    return {
        "calls": [*calls, *searches],
        "results": [*ask(program, calls), *best],
        "export": program.export(),
        "rejects": [reject["item"] for reject in program.json("rejects")["rejects"]],
    }


def _anonymous(member):
    name = Path(member.name)
    if any(name.match(pattern) for pattern in _OF_THE_RUN) and "views" not in name.parts:
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with tempfile.TemporaryDirectory() as folder, Program(Path(folder)) as program, EmbeddingEndpoint() as endpoint:
        configure(program, endpoint)
        answers = _answers(program, _fill(program))
        (program.folder / "answers.json").write_text(json.dumps(answers, ensure_ascii=False, indent=1))
        with tarfile.open(HERE / f"{FORMAT}.tar.xz", "x:xz") as archive:
            archive.add(folder, ".", filter=_anonymous)


if __name__ == "__main__":
    main()
