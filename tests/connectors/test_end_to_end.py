"""From a real database through Debezium, Kafka, Bytewax and LanceDB to a hybrid search over HTTP."""

import datetime as dt
import signal
from decimal import Decimal

import pytest

pytestmark = [pytest.mark.servers, pytest.mark.model]


def as_json(value):
    if isinstance(value, Decimal):
        return str(value)
    return value.isoformat() if isinstance(value, dt.date) else value


def top_hit(service, query):
    results = service.search(query)["results"]
    return results[0] if results else {"key": None, "why": {}}


def mirror_a_shop(program, database, kafka, connect):
    database.execute("""
        CREATE TABLE products (id int PRIMARY KEY, name varchar(80) NOT NULL, description text,
                               price decimal(10,2), status varchar(10) DEFAULT 'draft', added date);
        CREATE TABLE stock (shop varchar(20), product_id int, amount int, PRIMARY KEY (shop, product_id));
        INSERT INTO products VALUES (1, '무선 키보드', '조용한 저소음 키보드입니다', 45000, 'live', '2024-02-29'),
                                    (2, 'Steel kettle', 'Boils water for pour-over coffee', 32.50, NULL, NULL),
                                    (3, 'Desk lamp', 'A dimmable reading light', 19.99, 'live', '1969-12-31');
        INSERT INTO stock VALUES ('서울', 1, 5), ('부산', 1, 2), ('서울', 2, 0)""")
    registered = program.json("connect", database.url, "--connect-url", connect.url, "--kafka", kafka.address)
    source = registered["next"].split()[-1]
    service = program.start("run", source)
    service.wait(lambda: top_hit(service, "키보드를")["key"] == {"id": 1}, "the snapshot")

    database.execute("INSERT INTO products VALUES (4, '캠핑 의자', '접이식 경량 의자', 27900, NULL, '2025-01-01')")
    service.wait(lambda: top_hit(service, "접이식 의자")["key"] == {"id": 4}, "the insert")
    # No word is shared with the Korean row, so only its vector can find it.
    service.wait(lambda: top_hit(service, "a folding chair for camping")["key"] == {"id": 4}, "its vector", 400)
    both = top_hit(service, "접이식 의자")["why"]
    assert both["text"] > 0
    assert both["vector"] > 0.5

    database.execute("UPDATE products SET description = 'Whistles when boiling' WHERE id = 2")
    service.wait(lambda: top_hit(service, "whistling")["why"].get("text"), "the update")
    assert not any(result["why"].get("text") for result in service.search("pour-over")["results"])

    database.execute("DELETE FROM products WHERE id = 3")
    service.wait(lambda: {"id": 3} not in [hit["key"] for hit in service.search("lamp")["results"]], "the delete")

    database.execute("""
        ALTER TABLE products ADD COLUMN material varchar(20);
        UPDATE products SET material = 'aluminium' WHERE id = 4""")
    service.wait(lambda: top_hit(service, "aluminium")["why"].get("text"), "the new column")
    (change,) = service.status()["schema_changes"]
    assert change["diff"] == [{"change": "added", "column": "material", "type": "text"}]

    service.stop(signal.SIGKILL)
    database.execute("""
        UPDATE products SET material = 'plastic' WHERE id <> 4;
        UPDATE products SET id = 20 WHERE id = 2;
        TRUNCATE TABLE stock;
        INSERT INTO stock VALUES ('제주', 20, 7)""")
    connect.request("POST", f"/connectors/{database.name}/restart?includeTasks=true")
    database.execute("INSERT INTO products (id, name) VALUES (5, 'Lighthouse postcard')")
    service = program.start("run", source)
    service.wait(lambda: top_hit(service, "postcards")["why"].get("text"), "the changes made while stopped")

    def settled():
        (fresh,) = service.search("lamp")["freshness"]["sources"]
        return fresh["state"] == "current" and not fresh["pending_vectors"] and service.status()["records"] == 5

    service.wait(settled, "the index to be current")
    assert service.stop() == 0

    for table, order in (("products", "id"), ("stock", "product_id")):
        rows = database.rows(f"SELECT * FROM {table} ORDER BY {order}")
        indexed = sorted((record["values"] for record in program.export(table)), key=lambda row: row[order])
        assert indexed == [{column: as_json(value) for column, value in row.items()} for row in rows]
    assert program.json("rejects") == {"rejects": []}
    connect.remove_connectors()


def test_postgres_rows_become_searchable_and_the_index_ends_equal(program, postgres, kafka, connect):
    mirror_a_shop(program, postgres.create_database(), kafka, connect)


def test_mysql_rows_become_searchable_and_the_index_ends_equal(program, mysql, kafka, connect):
    mirror_a_shop(program, mysql.create_database(), kafka, connect)
