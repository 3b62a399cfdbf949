"""The Docker stack, as far as it can be checked without a Docker engine."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from tests.servers import install
from tests.servers.process import wait_until
from wakeline.cli.verbs.connect import connect as connect_command
from wakeline.config import load_config
from wakeline.connectors.kafka_connect.redaction import masked
from wakeline.connectors.kafka_connect.settings import connector_settings, parse_database_url
from wakeline.serving.exposure import check_address

COMPOSE = Path(__file__).parents[2] / "compose"


@pytest.fixture(scope="module")
def services():
    command = [install.docker_compose(), "--file", COMPOSE / "compose.yaml", "config", "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def run_connect(verb, *arguments):
    app = typer.Typer()
    app.command()(connect_command)
    assert verb == "connect"
    return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


def seed(service):
    [path] = [volume["source"] for volume in service["volumes"] if volume["type"] == "bind"]
    return Path(path).read_text(encoding="utf-8")


def test_ports_are_published_on_loopback_only(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}


def test_the_config_has_the_token_that_its_address_needs(services, monkeypatch):
    service = services["wakeline"]
    monkeypatch.setenv("WAKELINE_TOKEN", service["environment"]["WAKELINE_TOKEN"])
    [bound] = [volume for volume in service["volumes"] if volume["target"] == service["command"][-1]]
    check_address(config := load_config(Path(bound["source"])))
    assert config.listen.endswith(f":{service['ports'][0]['target']}")


def test_kafka_is_the_tested_version(services):
    [version] = re.findall("<kafka.version>(.+)</kafka.version>", install.POM.read_text())
    assert services["kafka"]["image"] == f"apache/kafka:{version}"
    assert f"FROM apache/kafka:{version}\n" in (COMPOSE / "connect.Dockerfile").read_text()


@pytest.mark.parametrize("prefix", ["shop", "inventory"])
def test_registration_yields_the_tested_settings_under_a_prefix_that_wakeline_follows(services, prefix):
    command = services[f"register-{prefix}"]["command"]
    settings = run_connect(*command, "--print")["config"]
    assert settings == masked(connector_settings(parse_database_url(command[1]), kafka="kafka:9092"))
    assert settings["database.hostname"] in services[f"register-{prefix}"]["depends_on"]
    assert f"kafka://kafka:9092/{settings['topic.prefix']}" in services["wakeline"]["command"]


@pytest.mark.servers
@pytest.mark.parametrize(
    ("engine", "name", "topic"),
    [("postgres", "shop", "public.products"), ("mysql", "inventory", "inventory.items")],
)
def test_the_seed_and_the_registration_work_on_the_test_servers(request, services, kafka, connect, engine, name, topic):
    server = request.getfixturevalue(engine)
    database = server.create_database()
    database.execute(seed(services[engine]))
    verb, url, *_ = services[f"register-{name}"]["command"]
    # MySQL's seed makes the user, so that its grants are tested. Postgres's comes from the image.
    url = database.url if engine == "postgres" else f"{url.partition('@')[0]}@{server.address}/{database.name}"
    request.addfinalizer(connect.remove_connectors)

    report = run_connect(verb, url, "--connect-url", connect.url, "--kafka", kafka.address, "--json")
    assert report["connectors"][0]["state"] == "running"
    topic = f"{database.name}.{topic.replace(name, database.name)}"
    assert wait_until(lambda: topic in kafka.topics() and kafka.records(topic), f"rows in {topic}")
