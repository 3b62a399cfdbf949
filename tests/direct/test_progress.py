"""How far a first load has to go."""

import pytest


@pytest.mark.on("postgres", "mysql", "sqlite")
def test_what_is_left_takes_in_the_tables_that_have_not_been_begun(live):
    for table in ("a", "b", "c"):
        live.sql(f"CREATE TABLE {table} (id int PRIMARY KEY)")
        live.sql(f"INSERT INTO {table} VALUES {', '.join(f'({key})' for key in range(300))}")
        live.sql(f"ANALYZE TABLE {table}" if live.is_mysql else f"ANALYZE {table}")
    left = []

    def loaded():
        left.append(live.connector and live.connector.behind)
        return live.connector and live.connector.drained

    live.until(loaded)
    assert 600 <= max(filter(None, left)) <= 903
    assert not left[-1]
