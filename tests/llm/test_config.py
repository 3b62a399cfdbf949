"""[llm], and what [search.llm] takes from it."""

import pytest

from tests.config.test_config import load
from wakeline.domain.errors import UsageError

LLM = '[llm]\nendpoint = "http://127.0.0.1:1/v1"\nmodel = "large"\napi_key = "s3cret"\noptions = {seed = 1}\n'


def test_search_inherits_what_it_leaves_out(tmp_path):
    config = load(tmp_path, LLM + '[search.llm]\nrerank = true\nmodel = "small"')
    own = config.search.llm
    assert (own.endpoint, own.model, own.api_key, own.options) == (config.llm.endpoint, "small", "s3cret", {"seed": 1})
    assert (own.timeout_seconds, config.llm.timeout_seconds, config.llm.extract) == (10, 60, False)
    assert "s3cret" not in repr(config)


@pytest.mark.parametrize(("port", "key"), [(1, "s3cret"), (2, None)])
def test_the_key_goes_to_no_other_endpoint(tmp_path, port, key):
    assert load(tmp_path, LLM + f'[search.llm]\nendpoint = "http://127.0.0.1:{port}/v1/"').search.llm.api_key == key


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[llm]\nmodel = "a"', "llm: give both"),
        ("[llm]\nextract = true", "llm: `extract` needs"),
        (LLM + "timeout_seconds = 0", "llm.timeout_seconds"),
        ("[llm]\noptions = {tools = []}", "cannot set"),
        ("llm = 3", "should be a table"),
        ("search = 3\n" + LLM, "should be a table"),
    ],
)
def test_a_mistake_is_reported_once(tmp_path, toml, message):
    with pytest.raises(UsageError, match=message) as raised:
        load(tmp_path, toml)
    assert "\n" not in str(raised.value)
