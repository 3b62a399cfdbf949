"""Schemathesis on the spec. WAKELINE_FUZZ_EXAMPLES and WAKELINE_FUZZ_SEED make a longer or another run."""

import os
import random

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from tests.serving.shop import COLUMNS, TOKENS, bearer
from wakeline.serving.http import make_app
from wakeline.serving.server import bind, serving
from wakeline.shapes.tools import EVERY_TOOL, TOOLS

EXAMPLES, SEED = int(os.environ.get("WAKELINE_FUZZ_EXAMPLES", 12)), int(os.environ.get("WAKELINE_FUZZ_SEED", 0))
CHECKS = [checks.status_code_conformance, checks.content_type_conformance, checks.response_schema_conformance]
IDS = ["products/1", "orders/4", "orders/3", "reviews/5", "documents/hr/leave.txt"]
TIMES = ["2024-01-01", "2024-06-01T00:00:00+09:00", "2023-11-20T00:00:00Z", "0001-01-01", "9999-12-31T23:59:59Z"]
NEEDED = {"describe": [], "search": ["query"], "filter": ["collection"], "aggregate": ["collection"]}
REAL = {
    **dict.fromkeys(("id", "ids", "exclude"), IDS),
    **dict.fromkeys(("as_of", "since", "until"), TIMES),
    **dict.fromkeys(("query", "queries", "name"), ("kettle", "parcel soon", "leave", '"a note"')),
    "collections": list(COLUMNS),
    "from_collection": list(COLUMNS),
    "source": ["shop", "docs"],
    "via": ["product_id", "orders"],
    "time_zone": ["UTC", "Asia/Seoul"],
    "value": [1, 2.5, "acme", "29.50", True, "", -(2**63), 10**30, *TIMES],
}


@pytest.fixture(scope="module")
def spec(shop):
    shop.configure(f'listen = "127.0.0.1:0"\n{TOKENS}')
    with serving(make_app(shop.service()), bind(shop.config)) as url:
        yield schemathesis.openapi.from_url(f"{url}/openapi.json")


def cases(operation, mode):
    found = []

    @seed(SEED)
    @settings(
        max_examples=EXAMPLES, phases=[Phase.generate], deadline=None, database=None, suppress_health_check=HealthCheck
    )
    @given(operation.as_strategy(generation_mode=mode))
    def keep(case):
        found.append(case)

    keep()
    return found


def sent(case, token):
    response = case.call(headers=bearer(token), timeout=300)
    # No process follows this index, so there is nothing for `after` to wait for.
    assert response.status_code < 500 or response.json()["error"]["code"] == "not_following", (token, case.body)
    case.validate_response(response, checks=CHECKS)
    return response


def realised(value, name, names, chance):
    """With most of its names and values swapped for ones that the index has."""
    if isinstance(value, dict):
        return {"id": 1} if name == "key" else {key: realised(v, key, names, chance) for key, v in value.items()}
    if isinstance(value, list):
        return [realised(item, name, names, chance) for item in value[:3]]
    return chance.choice(names[name]) if name in names and value is not None and chance.random() < 0.9 else value


def test_generated_requests_get_no_5xx_and_replies_that_conform(spec):
    operations = [result.ok() for result in spec.get_all_operations()]
    assert len(operations) == len(EVERY_TOOL) + 10
    for operation in operations:
        for mode in GenerationMode if operation.method.lower() != "get" else [GenerationMode.POSITIVE]:
            for case in cases(operation, mode):
                sent(case, "admin")


@pytest.mark.parametrize("tool", TOOLS)
def test_generated_requests_about_real_records_do_too(spec, tool):
    chance, operation, answered = random.Random(SEED), spec[f"/v1/{tool}"]["POST"], 0
    for body in [case.body for case in cases(operation, GenerationMode.POSITIVE)] * 3:
        collection, token = chance.choice(list(COLUMNS)), chance.choice(["reader", "reader", "acme"])
        names = (
            REAL | {"collection": [collection]} | dict.fromkeys(("column", "columns", "group_by"), COLUMNS[collection])
        )
        # Few sets of arguments go together, so a few are added to a call that works.
        some = {key: value for key, value in body.items() if key not in ("cursor", "after") and chance.random() < 0.4}
        body = {key: chance.choice(names[key]) for key in NEEDED.get(tool, ["id"])} | realised(some, "", names, chance)
        reply = sent(operation.Case(body=body, media_type="application/json"), token).json()
        answered += bool(reply.get("results"))
        if cursor := reply.get("next_cursor"):
            following = sent(operation.Case(body=body | {"cursor": cursor}, media_type="application/json"), token)
            assert following.status_code == 200, body
    assert answered
