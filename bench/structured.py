"""How long filter, aggregate and related take on a shop of customers, products and orders.

    python -m bench.structured [--work FOLDER] [ORDERS...]

Calls go through `Service` and are serialised. Each has its own values, so no cached result answers it, and each answer
is checked against SQLite's. `cold` is a new service's first call, which decodes the columns. `written` follows a write
to the orders. The indexes are kept in the work folder for the next run.
"""

import argparse
import datetime as dt
import random
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from bench.structured_questions import QUESTIONS, STATUSES, Question, money
from wakeline.config import Config
from wakeline.domain.change import Batch, Delete, Provenance, Relate, Upsert
from wakeline.domain.links import ForeignKey
from wakeline.domain.schema import Column, Schema
from wakeline.domain.values import from_json, to_json
from wakeline.domain.version import Version
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.writer import Writer
from wakeline.serving.service import Service
from wakeline.text.models import Models

GOAL_MILLISECONDS = {20_000: 15, 1_000_000: 300}
CALLS, WRITES, PRODUCTS = 15, 4, 2000
TABLES = {
    "customers": {"name": "text", "country": "text"},
    "products": {"name": "text", "category": "text"},
    "orders": {"customer_id": "integer", "product_id": "integer", "status": "text"}
    | {"total": "decimal(10,2)", "ordered_at": "timestamptz"},
}
Row = tuple[Any, ...]
"""As SQLite holds it: totals in cents, and times in seconds."""


def order(key: int, chance: random.Random, orders: int) -> Row:
    links = chance.randrange(orders // 10), chance.randrange(PRODUCTS)
    return key, *links, chance.choice(STATUSES), chance.randrange(100_000), 1_672_531_200 + chance.randrange(63_000_000)


def rows_of(table: str, orders: int) -> Iterator[Row]:
    chance = random.Random(table)
    if table == "orders":
        return (order(key, chance, orders) for key in range(orders))
    count, kind = (orders // 10, "country") if table == "customers" else (PRODUCTS, "category")
    return ((key, f"{table} {chance.getrandbits(32):08x}", f"{kind} {chance.randrange(30)}") for key in range(count))


def put(writer: Writer, table: str, rows: Iterable[Row]) -> None:
    schema = Schema(tuple(Column(*pair) for pair in ({"id": "integer"} | TABLES[table]).items()), ("id",))
    if table == "orders":
        rows = ((*row[:4], money(row[4]), dt.datetime.fromtimestamp(row[5], dt.UTC).isoformat()) for row in rows)
    records = (dict(zip(schema.by_name, row, strict=True)) for row in rows)
    while part := list(islice(records, 20_000)):
        origin = f"shop.{table}", Version(), Provenance(), schema
        writer.commit(Batch("shop", [Upsert(*origin, {"id": record["id"]}, record) for record in part]))
        writer.tidy()


def built(path: Path, orders: int) -> Writer:
    """An index as `rows_of` has it, whatever an earlier run wrote to it."""
    folder, done = IndexFolder(path / "index"), path / "built"
    if not done.exists():
        shutil.rmtree(folder.path, ignore_errors=True)
        Log.create(folder.log)
        folder.remember(None)
    writer = Writer(folder, Config().rules())
    if done.exists():
        put(writer, "orders", islice(rows_of("orders", orders), WRITES))
        added = [Delete("shop.orders", Version(), Provenance(), {"id": orders + key}) for key in range(WRITES)]
        writer.commit(Batch("shop", list(added)))
    else:
        for table in TABLES:
            put(writer, table, rows_of(table, orders))
        keys = tuple(ForeignKey("shop.orders", (f"{to}_id",), f"shop.{to}s", ("id",)) for to in ("customer", "product"))
        writer.commit(Batch("shop", [Relate("shop.orders", Version(), Provenance(), keys)]))
    writer.tidy(closing=True)
    done.touch()
    return writer


def timed(service: Service, sql: sqlite3.Connection, question: Question) -> float:
    """In milliseconds."""
    arguments = dict(question.arguments)
    for _ in range(question.pages_before):
        arguments["cursor"] = service.call(question.tool, arguments).next_cursor
    began = time.perf_counter()
    reply = to_json(service.call(question.tool, arguments).model_dump())
    took = time.perf_counter() - began
    if not question.is_answered_by(from_json(reply), sql):
        sys.exit(f"A wrong answer to {question.tool} {to_json(arguments)}: {reply[:600]}")
    return took * 1000


def measure(path: Path, orders: int, calls: int) -> bool:
    writer, chance, met = built(path, orders), random.Random(1), True
    print(f"\n{orders:,} orders, in ms".ljust(47) + "     p50     max    cold  written")
    with closing(sqlite3.connect(":memory:")) as sql:
        for table, columns in TABLES.items():
            sql.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {', '.join(columns)})")
            sql.executemany(f"INSERT INTO {table} VALUES (?{', ?' * len(columns)})", rows_of(table, orders))
        for name, ask in QUESTIONS.items():
            with closing(Service(writer.folder, Config(), Models())) as service:
                cold, *warm = (timed(service, sql, ask(chance, orders)) for _ in range(calls + 1))
                written = []
                for key in range(WRITES):  # Updates and inserts in turn.
                    put(writer, "orders", [row := order(key + key % 2 * orders, chance, orders)])
                    sql.execute("REPLACE INTO orders VALUES (?, ?, ?, ?, ?, ?)", row)
                    written.append(timed(service, sql, ask(chance, orders)))
            Log(writer.folder.log).compact()
            median = statistics.median(warm)
            firsts = "" if ask(chance, orders).pages_before else f"{cold:8.0f}{statistics.median(written):9.1f}"
            print(f"{name:46}{median:8.1f}{max(warm):8.1f}{firsts}", flush=True)
            met &= median <= GOAL_MILLISECONDS.get(orders, median)
    if orders in GOAL_MILLISECONDS:
        print(f"Every answer was right. The goal of {GOAL_MILLISECONDS[orders]} ms is {'met' if met else 'missed'}.")
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("orders", type=int, nargs="*", default=list(GOAL_MILLISECONDS))
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "wakeline-structured")
    parser.add_argument("--calls", type=int, default=CALLS, help="for each question")
    options = parser.parse_args()
    met = [measure(options.work / str(orders), orders, options.calls) for orders in options.orders]
    sys.exit(not all(met))
