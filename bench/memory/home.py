"""An index that is being written, and a client of it."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import wakeline
from tests.program import Program
from wakeline.domain.model import DEFAULT_MODEL

TEXT_ONLY = "none"
LANES = {"text only": TEXT_ONLY, "hybrid": DEFAULT_MODEL}


@contextmanager
def home(model: str = TEXT_ONLY, folder: Path | None = None) -> Iterator[wakeline.Client]:
    """`wakeline run pushed` writes, and the client answers in this process. An index in `folder` is kept."""
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        program = stack.enter_context(Program(folder.resolve()))
        program.configure("")
        writer = program.start("run", "pushed", "--model", model)
        with wakeline.open(program.index, config=program.folder / "wakeline.toml") as client:
            yield client
        writer.stop()


def await_vectors(client: wakeline.Client, bank: str) -> None:
    """`remember` returns when its words can be found. Vectors follow."""
    while any(source.pending_vectors for source in client.recall(name="any", bank=bank).freshness.sources):
        time.sleep(0.2)
