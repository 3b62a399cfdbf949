"""`as_of` against copies of a real database, taken along a random history."""

import random
import time
from contextlib import closing
from typing import NamedTuple

import pytest

from tests.direct.live import Live, bag, spelled
from tests.mirror import MODELS
from wakeline.connectors.direct.engines import open_database, server_name
from wakeline.domain import times
from wakeline.domain.values import from_json, to_json
from wakeline.serving import listings
from wakeline.serving.service import Service

pytestmark = pytest.mark.servers

WORDS = ["walnut", "copper", "linen", "marble"]
STEPS = 36
TRUNCATES_AT, ALTERS_AT = (9, 27), 18
SEARCHED_EVERY = 6


class Copy(NamedTuple):
    at: str
    tables: dict[str, list[dict]]
    totals: list[dict]
    northern: list[int]


class Shop:
    def __init__(self, live, seed):
        self.live, self.random, self.keys = live, random.Random(seed), iter(range(1, 10_000))
        self.connection = live.database.connect()
        self.run("CREATE TABLE makers (id int PRIMARY KEY, region varchar(10))")
        self.run("""
            CREATE TABLE items (id int PRIMARY KEY, maker_id int, name varchar(40), price decimal(8,2),
                FOREIGN KEY (maker_id) REFERENCES makers (id) ON DELETE CASCADE ON UPDATE CASCADE)""")
        for _ in range(3):
            self.add_maker()

    def run(self, statement):
        with self.connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def some(self, table):
        return self.random.choice([row["id"] for row in self.run(f"SELECT id FROM {table} ORDER BY id")] or [0])

    def add_maker(self):
        maker = next(self.keys)
        self.run(f"INSERT INTO makers VALUES ({maker}, '{self.random.choice(['north', 'south'])}')")
        for _ in range(3):
            values = f"{next(self.keys)}, {maker}, '{self.random.choice(WORDS)}', {self.random.randrange(9999) / 100}"
            self.run(f"INSERT INTO items (id, maker_id, name, price) VALUES ({values})")

    def change(self):
        item, maker, key = self.some("items"), self.some("makers"), next(self.keys)
        statement = self.random.choice(
            [
                None,
                None,
                f"UPDATE items SET name = '{self.random.choice(WORDS)}' WHERE id = {item}",
                f"UPDATE items SET price = price + 1.25 WHERE id >= {item}",
                f"UPDATE items SET id = {key} WHERE id = {item}",
                f"UPDATE items SET maker_id = NULL WHERE id = {item}",
                f"DELETE FROM items WHERE id = {item}",
                f"UPDATE makers SET region = 'north' WHERE id = {maker}",
                f"UPDATE makers SET id = {key} WHERE id = {maker}",
                f"DELETE FROM makers WHERE id = {maker}",
            ]
        )
        self.run(statement) if statement else self.add_maker()

    def step(self, number):
        if number == ALTERS_AT:
            self.run("ALTER TABLE items ADD COLUMN stock int DEFAULT 5")
            self.live.settle()  # A catalog does not say when it changed.
        elif number in TRUNCATES_AT:
            self.run("TRUNCATE TABLE items")
        else:
            self.run("BEGIN")
            for _ in range(self.random.choice([1, 1, 4])):
                self.change()
            self.run("COMMIT")

    def copy(self):
        joined = "FROM items JOIN makers ON makers.id = maker_id WHERE region = 'north' ORDER BY items.id"
        return Copy(
            times.iso(times.now()),
            {table: self.run(f"SELECT * FROM {table} ORDER BY id") for table in ("makers", "items")},
            self.run("SELECT name, count(*) AS n, sum(price) AS total FROM items GROUP BY name ORDER BY name"),
            [row["id"] for row in self.run(f"SELECT items.id {joined}")],
        )


@pytest.fixture(scope="module", params=["postgres", "mysql"])
def history(request, tmp_path_factory):
    """The index is read only now and then, so most changes reach it long after they were made."""
    database = request.getfixturevalue(request.param).create_database()
    live = Live(tmp_path_factory.mktemp("past") / "index", request.param, database, f'url = "{database.url}"')
    shop = Shop(live, seed=6)
    with closing(shop.connection), pytest.MonkeyPatch.context() as patch:
        patch.setattr("wakeline.connectors.direct.connector._SURVEY_SECONDS", 0.01)
        live.settle()
        copies = [shop.copy()]
        for number in range(1, STEPS):
            shop.step(number)
            copies.append(shop.copy())
            time.sleep(0.002)
            if number % 7 == 0:
                live.settle()
        live.settle()
    live.stop()
    with closing(open_database(live.planner.source)) as attached:
        attached.detach(server_name("shop", live.folder.id()))
    live.derive()
    live.writer.tidy(closing=True)
    with closing(Service(live.folder, live.config, MODELS)) as service:
        yield live, service, copies


def results(service, tool, copy, **arguments):
    return service.call(tool, {"as_of": copy.at, "limit": 1000, **arguments}).results


def test_export_equals_each_copy(history):
    live, _, copies = history
    assert len({repr(copy.tables) for copy in copies}) > STEPS * 0.8
    for copy in copies:
        for table, rows in copy.tables.items():
            *_, records = listings.past_records(live.folder, table, live.config.rules(), times.moment(copy.at, "at"))
            assert bag(from_json(to_json(record))["values"] for record in records) == bag(rows), copy.at


def test_filter_and_aggregate_equal_each_copy(history):
    _, service, copies = history
    north = [{"column": "maker_id.region", "op": "=", "value": "north"}]
    metrics = [{"fn": "count"}, {"fn": "sum", "column": "price"}]
    for copy in copies:
        assert bag(r.values for r in results(service, "filter", copy, collection="items")) == bag(copy.tables["items"])
        assert [r.key["id"] for r in results(service, "filter", copy, collection="items", where=north)] == copy.northern
        groups = results(service, "aggregate", copy, collection="items", group_by=["name"], metrics=metrics)
        totals = [[*group.group.values(), *group.metrics.values()] for group in groups]
        assert totals == [list(map(spelled, row.values())) for row in copy.totals]


def test_get_and_related_equal_each_copy(history):
    _, service, copies = history
    ever = sorted({f"items/{row['id']}" for copy in copies for row in copy.tables["items"]})
    for copy in copies:
        items = copy.tables["items"]
        if items:
            assert bag(record.values for record in results(service, "get", copy, ids=ever)) == bag(items)
        for maker in copy.tables["makers"][:2]:
            linked = results(service, "related", copy, id=f"makers/{maker['id']}")
            assert bag(record.values for record in linked) == bag(i for i in items if i["maker_id"] == maker["id"])


def test_search_finds_what_each_copy_held(history):
    _, service, copies = history
    for copy in copies[::SEARCHED_EVERY]:
        for word in WORDS:
            hits = results(service, "search", copy, query=word, collections=["items"])
            expected = [row["id"] for row in copy.tables["items"] if row["name"] == word]
            assert sorted(hit.key["id"] for hit in hits if hit.why.text) == expected
