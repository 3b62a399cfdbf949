"""What the bucket says of the index, and what a folder remembers of the bucket."""

from msgspec import Struct

from wakeline.domain.errors import WakelineError
from wakeline.index.activity import Activity
from wakeline.index.folder import FORMAT, IndexFolder, ModelChoice, read_json, write_json
from wakeline.index.log.table import Trim

SILENCE_SECONDS = 10.0
"""A writer whose state has not changed for this long is taken for gone."""


class SharedLog(Struct, frozen=True):
    table: str = ""
    """A purge makes a new one."""
    head: int = 0
    terms: tuple[tuple[int, int], ...] = ()
    """The first entry of each recent term, and the term. An earlier term's rows from there on were never committed."""
    trim: Trim = Trim()
    is_trimming: bool = False
    appends: int = 0
    """Since it was compacted."""


class SharedVectors(Struct, frozen=True):
    table: str
    probe: list[float]
    origin: tuple[str, str]
    """The machine, and its local table, that these are the first rows of."""
    rows: int = 0
    last_hash: int = 0


class State(Struct, frozen=True):
    lineage: str
    """Tells this index from another that is later made in its place."""
    id: str
    format: int = FORMAT
    term: int = 0
    """Rises each time that a writer opens the index."""
    machine: str = ""
    holder: str = ""
    released: bool = False
    beat: int = 0
    """Rises with every put."""
    written_at: float = 0
    previous_put_at: float = 0
    """When the put before this one had ended. Both times are by the writer's clock."""
    log: SharedLog = SharedLog()
    model: ModelChoice | None = None
    vectors: SharedVectors | None = None
    activity: Activity | None = None
    ingredients: dict[str, int] = {}
    keep_seconds: float | None = None
    newest_push: int = 0
    pushed_keys: dict[str, tuple[str, ...]] = {}


class Tie(Struct):
    """A folder that has one holds only entries that the bucket has committed."""

    url: str
    lineage: str
    token: str
    table: str = ""
    """The bucket's log that the local one is a copy of."""
    purges: int = 0
    """The local log's count when that was so."""
    replica: bool = False

    def save(self, folder: IndexFolder) -> None:
        write_json(folder.tie, self)


def read_tie(folder: IndexFolder) -> Tie | None:
    if (tie := read_json(folder.tie, Tie)) is None and folder.tie.exists():
        raise WakelineError(f"{folder.tie} is damaged.", "Give --index an empty folder, which the bucket then fills.")
    return tie
