import re
from pathlib import Path

import pytest

from wakeline.config import load_config
from wakeline.connectors.kafka.clients import client_settings
from wakeline.domain.errors import UsageError

SOURCE = '[sources.shop]\nurl = "kafka://127.0.0.1:1/shop"\n'


def load(tmp_path, toml):
    (tmp_path / "wakeline.toml").write_text(toml)
    config = load_config(tmp_path / "wakeline.toml")
    for name, source in config.sources.items():
        if source.kind == "kafka":
            client_settings(name, source)
    return config


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[embeding]", "unknown key 'embeding'. Did you mean 'embedding'? Valid choices: index, listen, sources"),
        ("[tables.t]\nexclud = []", "tables.t: unknown key 'exclud'. Did you mean 'exclude'?"),
        ('[tables.t]\nexclude = "s3cret"', "tables.t.exclude: should be a valid list"),
        ('[tables.t]\nwhere = [{column = "a", op = "~"}]', "tables.t.where.0.op: should be '=', '!='"),
        ('[tables.t]\nwhere = [{column = "a", op = "in", value = 1}]', "take a list"),
        ('[tables.t]\ntemplate = "{a"', "`template` is malformed"),
        ('[tables.t]\nexclude = ["a"]\ntemplate = "{a}"', "`template` names 'a', which `exclude`"),
        ('[embedding]\ndevice = "gpu"', "embedding.device: should be 'auto', 'cpu' or 'cuda'"),
        ('[embedding]\nendpoint = "user:s3cret@host"', "embedding.endpoint: it must start with http"),
        (
            '[embedding]\napi_key = "${NOT_SET_ANYWHERE}"',
            "embedding.api_key uses ${NOT_SET_ANYWHERE}, which is not set",
        ),
        ("[sources.shop]", "sources.shop.url: is required"),
        ('[sources.shop]\nurl = "postgresql://user:s3cret@127.0.0.1"', "names no database"),
        ('[sources.shop]\nurl = "oracle://user:s3cret@127.0.0.1/db"', "Write postgresql://"),
        ('[sources.shop]\nurl = "mysql://user:s3cret@127.0.0.1/db"\nslot = "a"', "does not apply to a mysql source"),
        ('[tables.t]\nborrow = ["name"]', "such as customer_id.name"),
        ('[tables."*"]\nkey = ["id"]', "needs a section that names its table"),
        ('[tables.t]\nreferences = [{columns = ["a"], table = "u", to = ["a", "b"]}]', "of one length"),
        ('[sources.shop]\nurl = "kafka://user:s3cret@127.0.0.1:9092"', "no valid topic prefix"),
        (SOURCE + 'kafka = {sasl_pasword = "s3cret"}', "sources.shop.kafka: unknown key 'sasl_pasword'"),
        (SOURCE + 'kafka = {security_protocol = "TLS"}', "Valid choices: PLAINTEXT, SSL"),
        (SOURCE + 'kafka = {security_protocol = "SASL_SSL"}', "SASL needs `sasl_mechanism`"),
        ('key = "s3cret', "not valid TOML"),
    ],
)
def test_a_mistake_names_the_key_and_the_choices_and_no_secret(tmp_path, toml, message):
    with pytest.raises(UsageError, match=re.escape(message)) as raised:
        load(tmp_path, toml)
    assert "s3cret" not in str(raised.value)


def test_the_manuals_example_loads(tmp_path, monkeypatch):
    monkeypatch.setenv("KAFKA_PASSWORD", "s3cret")
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text()
    config = load(tmp_path, "\ufeff" + manual.split("```toml")[1].split("```")[0])
    assert config.sources["shop"].kafka["sasl_plain_password"] == "s3cret"
    assert config.index == str(tmp_path / ".wakeline")
    assert "s3cret" not in repr(config)


def test_a_url_on_the_command_line_is_the_configs_source_at_a_new_address(tmp_path):
    config = load(tmp_path, '[sources.store]\nurl = "kafka://127.0.0.1:1/shop"\ngroup = "mine"')
    ((name, source),) = config.chosen_sources(["kafka://127.0.0.2,127.0.0.3:5/shop"]).items()
    assert (name, source.group, source.address.brokers) == ("store", "mine", ("127.0.0.2:9092", "127.0.0.3:5"))


def test_a_variable_is_replaced_within_a_list_too(tmp_path, monkeypatch):
    toml = '[sources.shop]\nurl = "sqlite:///shop.db"\nskip_tables = ["audit", "${PRIVATE_TABLE}"]'
    monkeypatch.delenv("PRIVATE_TABLE", raising=False)
    with pytest.raises(UsageError, match=r"sources\.shop\.skip_tables\.1 uses \$\{PRIVATE_TABLE\}, which is not set"):
        load(tmp_path, toml)
    monkeypatch.setenv("PRIVATE_TABLE", "salaries")
    assert load(tmp_path, toml).sources["shop"].skip_tables == ["audit", "salaries"]
