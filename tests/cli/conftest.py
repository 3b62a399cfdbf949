import pytest

from tests.debezium import Stream, write_log
from tests.program import Program

HOSTILE = "Kettle [red]x[/red] :smile: \x1b]0;title\x07\x1b[2J\u202e"
LONG = " ".join(["An opening that says nothing."] * 12) + " Descale the lantern weekly."


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """A folder with an index that no test changes."""
    folder, stream = tmp_path_factory.mktemp("shop"), Stream()
    events = [stream.insert("products", id=key, name=f"Lamp {key}") for key in range(10, 1210)]
    events += [stream.insert("products", id=1, name=HOSTILE), stream.insert("상품", id=1, name="무선 키보드를 팝니다")]
    events += [stream.insert("notes", id=1, name="Care", body=LONG)]
    with Program(folder) as program:
        program("replay", write_log(folder / "log.jsonl", events), "--model", "none")
        yield program
