"""[tokens] and [http] in the config, and what the commands say of them."""

import json
import socket

import pytest
import typer

from tests.mirror import config_from
from tests.serving.shop import TOKENS
from wakeline.cli.verbs.check import check
from wakeline.cli.verbs.demo import demo
from wakeline.cli.verbs.run import run
from wakeline.cli.verbs.serve import serve
from wakeline.cli.verbs.status import status
from wakeline.config import load_config
from wakeline.domain.errors import UsageError
from wakeline.serving.exposure import check_address

SECRET = 'secret = "hunter2-hunter2-hunter2"'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "wakeline.toml"


@pytest.mark.parametrize("command", [serve, run, demo])
def test_without_tokens_an_open_address_is_refused_before_any_work(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It was bound."))
    with pytest.raises(UsageError, match=r"add \[tokens.NAME\]"):
        command(listen="0.0.0.0:8750")
    assert not list(tmp_path.iterdir())


def test_which_addresses_need_tokens():
    for address in ("127.0.0.1:1", "127.8.8.8:1", "[::1]:1", "localhost:1"):
        check_address(config_from(f'listen = "{address}"'))
    for address in ("0.0.0.0:1", "[::]:1", "192.0.2.7:1", "localhost.example:1", "0:1"):
        check_address(config_from(f'listen = "{address}"\n{TOKENS}'))
        with pytest.raises(UsageError, match="Without a token"):
            check_address(config_from(f'listen = "{address}"'))


@pytest.mark.parametrize(
    ("toml", "names"),
    [
        (f"[tokens.a]\n{SECRET}\n[tokens.b]\n{SECRET}", "tokens.b: it has the same secret as tokens.a"),
        ('[tokens.a]\nsecret = "hunter2"', "16 or more"),
        ('[tokens.a]\nsecret = ["hunter2-hunter2-hunter2"]', "tokens.a.secret"),
        ('[tokens]\na = "hunter2-hunter2-hunter2"', "should be a table"),
        ('[tokens.a]\nsecret = "${UNSET_SECRET}"', "tokens.a.secret uses ${UNSET_SECRET}"),
        (f'[tokens.a]\n{SECRET}\nscopes = ["root"]', "'read', 'write' or 'admin'"),
        (f'[tokens.a]\n{SECRET}\nscopes = ["admin"]\ncollections = []', "cannot have limits"),
        ('[http]\nallowed_hosts = ["*"]', "add a token"),
        ('[http]\nallowed_hosts = ["a.example:80"]', "no scheme or port"),
        ('[http]\nallowed_origins = ["*"]', "no path or wildcard"),
        ('[http]\nallowed_origins = ["null"]', "write a scheme"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(file, toml, names):
    file.write_text(toml)
    with pytest.raises(UsageError) as raised:
        load_config(file)
    assert names in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_variable_expands_only_in_the_secret(file, monkeypatch):
    monkeypatch.setenv("S", "hunter2-hunter2-hunter2")
    file.write_text('[tokens.a]\nsecret = "${S}"\n[tokens.a.tables.secret]\nwhere = [{column = "c", value = "${S}"}]')
    token = (config := load_config(file)).tokens["a"]
    assert token.secret.get_secret_value() == "hunter2-hunter2-hunter2"
    assert token.tables["secret"].where[0].value == "${S}"
    assert "hunter2" not in repr(config) + config.model_dump_json()


def test_status_and_check_warn_of_limits_that_do_not_fit(shop, file, tmp_path, capfd):
    (tmp_path / "drop").mkdir()
    limits = 'collections = ["orders", "prodcts"]\ntables.orders.exclude = ["cots"]'
    file.write_text(f'[sources.drop]\nurl = "drop"\n[profiles.drip]\n[profiles.shop]\n[tokens.a]\n{SECRET}\n{limits}')

    def checked(index):
        with pytest.raises(typer.Exit, check=lambda ended: ended.exit_code == 0):
            check(config=file, index=index, as_json=True)
        findings = json.loads(capfd.readouterr().out)["findings"]
        return [found["message"] for found in findings if found["source"] == "(config)"]

    status(file, shop.folder.path, as_json=True)
    warnings = json.loads(capfd.readouterr().out)["warnings"]
    for warning, names in zip(warnings, ["'drip' names no source", "'prodcts'", "cannot see shop.orders"], strict=True):
        assert names in warning
    assert checked(shop.folder.path)[1:] == warnings[1:]
    assert "'drip' names no source. Valid choices: drop, pushed." in checked(tmp_path / "none")[0]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"token": "acme"}, "is for --stdio"),
        ({"stdio": True, "listen": "127.0.0.1:1"}, "no address"),
        ({"stdio": True, "token": "acme-secret-0123456789"}, "no token of that name"),
        ({"stdio": True, "model": "other"}, "index's model is none"),
    ],
)
def test_serve_refuses_options_that_do_not_fit(shop, file, monkeypatch, options, names):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    file.write_text(TOKENS)
    with pytest.raises(UsageError, match=names) as raised:
        serve(file, shop.folder.path, **options)
    assert "secret-0" not in str(raised.value)
