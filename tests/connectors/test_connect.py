"""`wakeline connect`: its settings, and what they do on a real Kafka Connect."""

import base64
import json

import pytest
import typer
from typer.testing import CliRunner

from tests.servers.process import free_port, wait_until
from wakeline.cli.verbs.connect import connect as connect_command
from wakeline.connectors.kafka_connect.redaction import scrubbed
from wakeline.connectors.kafka_connect.rest import root_cause
from wakeline.domain.errors import Unavailable, UsageError, WakelineError

app = typer.Typer()
app.command()(connect_command)


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def printed(*arguments):
    return json.loads(run(*arguments, "--print").stdout)["config"]


@pytest.fixture
def register(connect, kafka):
    def register(url, *options):
        return json.loads(run(url, "--connect-url", connect.url, "--kafka", kafka.address, "--json", *options).stdout)

    yield register
    connect.remove_connectors()


def changes(kafka, topic, count):
    def enough():
        records = kafka.records(topic) if topic in kafka.topics() else []
        return records if len(records) >= count else None

    return [json.loads(record.value) for record in wait_until(enough, f"{count} records in {topic}")]


def test_a_url_is_decoded_and_keeps_its_tls_mode():
    settings = printed("postgres://app%40corp:x@[::1]/my%20shop?sslmode=verify-full")
    keys = ("user", "hostname", "port", "dbname", "sslmode")
    assert [settings[f"database.{key}"] for key in keys] == ["app@corp", "[::1]", "5432", "my shop", "verify-full"]
    assert printed("mysql://u@db/shop?sslmode=require", "--kafka", "k:1")["database.ssl.mode"] == "required"


def test_a_plus_in_an_option_stays_a_plus_as_in_a_source_url():
    assert (
        printed("postgresql://u@db/shop?sslrootcert=/certs/a+b%20c.pem")["database.sslrootcert"] == "/certs/a+b c.pem"
    )


def test_names_that_must_be_altered_stay_distinct_and_valid():
    names = ["shop", "Shop", "a-b", "a_b", "a.b", "상점", "창고", "x" * 62 + "1", "x" * 62 + "2"]
    slots = {printed(f"postgresql://u@db/{name}")["slot.name"] for name in names}
    assert len(slots) == len(names)
    assert all(slot.isascii() and slot.isidentifier() and slot.islower() and len(slot) <= 63 for slot in slots)


def test_each_mysql_prefix_has_its_own_server_id_and_a_history_outside_it():
    one, two = (printed("mysql://u@db/shop", "--kafka", "k:1", "--prefix", prefix) for prefix in ("one", "two"))
    assert one["database.server.id"] != two["database.server.id"]
    assert not one["schema.history.internal.kafka.topic"].startswith("one")


def test_print_masks_secrets_but_not_references_to_them():
    secrets = ["--set", "producer.override.sasl.jaas.config=s3cret", "--set", "registry=https://u:s3cret@registry"]
    assert "s3cret" not in run("postgresql://u:s3cret@db/shop?sslpassword=s3cret", *secrets, "--print").output
    assert printed("postgresql://u:${env:PASSWORD}@db/shop")["database.password"] == "${env:PASSWORD}"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["oracle://u:s3cret@db/shop"], "postgresql://"),
        (["postgresql://u:s3cret/x@db/shop"], "percent-encode"),
        (["postgresql://u:12/s3cret@db/shop"], "percent-encode"),
        (["postgresql://u:s3cret@db"], "no database"),
        (["postgresql://db/shop"], "a user"),
        (["mariadb://u:s3cret@db/shop"], "mysql://"),
        (["postgresql://u@db/shop?password=s3cret"], "sslmode"),
        (["mysql://u:s3cret@db/shop"], "--kafka"),
        (["mysql://u@db/shop", "--kafka", "kafka://k:1"], "HOST:PORT"),
        (["mysql://u@db/shop", "--kafka", "k:1", "--tables", "other.t"], "outside shop"),
        (["postgresql://u@db/shop", "--prefix", "a b"], "topic name"),
        (["postgresql://u@db/shop", "--set", "s3cret"], "KEY=VALUE"),
        (["postgresql://u@db/shop", "--set", "topic.prefix=x"], "--prefix"),
        (["postgresql://u@db/shop", "--tables", ""], "empty"),
        (["--connect-url", "u:s3cret@connect"], "http://"),
        ([], "Add its URL"),
    ],
)
def test_a_mistake_gets_advice_that_holds_no_password(arguments, advice):
    with pytest.raises(UsageError, match=advice) as raised:
        run(*arguments, *([] if "--connect-url" in arguments else ["--print"]))
    assert "s3cret" not in str(raised.value)


def test_an_absent_connect_is_named_without_its_password():
    with pytest.raises(Unavailable, match=r"does not answer at http://u:\*+@127") as raised:
        run("--connect-url", f"http://u:s3cret@127.0.0.1:{free_port()}")
    assert "s3cret" not in str(raised.value)


def test_a_trace_is_cut_down_to_its_scrubbed_root_cause():
    trace = "a.Outer: wrapped\n\tat a.B.c(B.java:1)\nCaused by: a.b.Inner: bad s3cret\n  Hint: fix it\n\t... 3 more\n"
    assert scrubbed(root_cause(trace), {"database.password": "s3cret"}) == "bad ******** Hint: fix it."


@pytest.mark.servers
def test_postgres_streams_nulls_unknown_types_large_rows_and_truncates(postgres, kafka, register):
    db = postgres.create_database()
    db.execute("CREATE TABLE t (id int PRIMARY KEY, status text DEFAULT 'draft', span interval, frame box, body text)")
    report = register(db.url)
    assert report["connectors"] == [{"name": db.name, "prefix": db.name, "state": "running", "error": None}]
    assert (report["outcome"], report["next"]) == ("created", f"wakeline run kafka://{kafka.address}/{db.name}")

    body = "(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 100000) i)"
    db.execute(f"INSERT INTO t VALUES (1, NULL, '1 month', '(1,1),(0,0)', {body}); TRUNCATE t")
    insert, truncate = (change["payload"] for change in changes(kafka, f"{db.name}.public.t", 2))
    row = insert["after"]
    assert (row["status"], row["span"], len(row["body"])) == (None, "P0Y1M0DT0H0M0S", 3_200_000)
    assert row["frame"]
    assert truncate["op"] == "t"


@pytest.mark.servers
def test_mysql_streams_exact_unsigned_integers_and_only_its_own_schema_changes(mysql, kafka, register):
    db, neighbour = mysql.create_database(), mysql.create_database()
    neighbour.execute("CREATE TABLE private (id int)")
    db.execute("CREATE TABLE t (id bigint unsigned PRIMARY KEY); INSERT INTO t VALUES (18446744073709551615)")
    assert register(db.url)["connectors"][0]["state"] == "running"

    [change] = changes(kafka, f"{db.name}.{db.name}.t", 1)
    assert int.from_bytes(base64.b64decode(change["payload"]["after"]["id"]), signed=True) == 2**64 - 1
    assert (
        change["schema"]["fields"][1]["fields"][0]["parameters"]["__debezium.source.column.type"] == "BIGINT UNSIGNED"
    )
    assert {event["payload"]["databaseName"] for event in changes(kafka, db.name, 1)} - {""} == {db.name}
    assert [topic for topic in kafka.topics() if topic.startswith(f"{db.name}.")] == [f"{db.name}.{db.name}.t"]


@pytest.mark.servers
def test_registering_again_changes_only_what_differs_and_takes_no_second_snapshot(postgres, kafka, connect, register):
    db = postgres.create_database()
    db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    assert [register(db.url)["outcome"] for _ in range(2)] == ["created", "unchanged"]
    assert register(db.url, "--set", "poll.interval.ms=30")["outcome"] == "updated"
    db.execute("INSERT INTO t VALUES (2)")
    assert [change["payload"]["op"] for change in changes(kafka, f"{db.name}.public.t", 2)] == ["r", "c"]
    assert run("--connect-url", connect.url).stdout == f"{db.name}: running\n"

    with pytest.raises(UsageError, match="another database"):
        register(postgres.create_database().url, "--prefix", db.name)
    with pytest.raises(UsageError, match="Leave out --tables"):
        register(db.url, "--tables", "t")


@pytest.mark.servers
def test_a_table_with_no_replica_identity_is_never_published(postgres, register):
    db = postgres.create_database()
    db.execute('CREATE TABLE t (id int PRIMARY KEY, scores float8[]); CREATE TABLE "Log" (line text)')
    with pytest.raises(WakelineError, match=r'ALTER TABLE public\."Log" REPLICA IDENTITY FULL;'):
        register(db.url)
    with pytest.raises(UsageError, match=r"no table public\.tt\. The nearest are public\.t,"):
        register(db.url, "--tables", "tt")
    assert db.rows("SELECT * FROM pg_publication") == []

    [warning] = register(db.url, "--tables", "t")["warnings"]
    assert "scores arrives as NULL" in warning
    assert db.rows("SELECT tablename FROM pg_publication_tables") == [{"tablename": "t"}]

    db.execute('ALTER TABLE "Log" REPLICA IDENTITY FULL')
    assert "already hold are not read" in register(db.url, "--tables", "t,Log")["warnings"][-1]
    assert len(db.rows("SELECT * FROM pg_publication_tables")) == 2


@pytest.mark.servers
@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("(id int PRIMARY KEY DEFERRABLE); ALTER TABLE t REPLICA IDENTITY FULL", "is deferrable"),
        (
            "(id int PRIMARY KEY, c int NOT NULL UNIQUE); ALTER TABLE t REPLICA IDENTITY USING INDEX t_c_key",
            "lacks the",
        ),
    ],
)
def test_a_table_whose_key_the_stream_would_misreport_is_refused(postgres, register, table, cause):
    db = postgres.create_database()
    db.execute(f"CREATE TABLE t {table}")
    with pytest.raises(WakelineError, match=cause):
        register(db.url)


@pytest.mark.servers
@pytest.mark.parametrize("options", [[], ["--tables", "t"]])
def test_a_partitioned_table_is_one_topic(postgres, kafka, register, options):
    db = postgres.create_database()
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);"
        "CREATE TABLE part PARTITION OF t DEFAULT; INSERT INTO t VALUES (1)"
    )
    register(db.url, *options)
    db.execute("INSERT INTO t VALUES (2)")
    assert [change["payload"]["after"]["id"] for change in changes(kafka, f"{db.name}.public.t", 2)] == [1, 2]
    assert f"{db.name}.public.part" not in kafka.topics()


@pytest.mark.servers
def test_a_password_that_only_connect_knows_works_with_a_warning(postgres, register, tmp_path):
    db = postgres.create_database()
    (tmp_path / "secrets").write_text(f"pg={postgres.password}")
    reference = f"database.password=${{file:{tmp_path / 'secrets'}:pg}}"
    report = register(f"postgresql://postgres@{postgres.address}/{db.name}", "--set", reference)
    assert report["connectors"][0]["state"] == "running"
    assert "could not be checked" in report["warnings"][0]


@pytest.mark.servers
def test_a_wrong_password_registers_nothing_and_is_not_shown(postgres, connect, register):
    with pytest.raises(WakelineError, match="refused the settings") as raised:
        register(f"postgresql://postgres:wr0ng@{postgres.address}/postgres")
    assert "wr0ng" not in str(raised.value)
    assert connect.request("GET", "/connectors") == []


@pytest.mark.servers
def test_a_failed_task_shows_its_root_cause_and_restarts_once_that_is_fixed(postgres, connect, register):
    db = postgres.create_database()
    db.execute(f"CREATE TABLE t (id int PRIMARY KEY); CREATE ROLE {db.name} LOGIN REPLICATION PASSWORD 's3cret'")
    url = f"postgresql://{db.name}:s3cret@{postgres.address}/{db.name}"
    with pytest.raises(WakelineError, match="failed: ERROR: permission denied") as raised:
        register(url)
    assert "Exception" not in str(raised.value)
    assert run("--connect-url", connect.url).stdout.startswith(f"{db.name}: failed: ERROR: permission denied")

    db.execute(f"ALTER ROLE {db.name} SUPERUSER")
    report = register(url)
    assert (report["outcome"], report["connectors"][0]["state"]) == ("restarted", "running")
