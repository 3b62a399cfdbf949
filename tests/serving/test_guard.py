"""Host, Origin and tokens."""

import re

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.serving.shop import TOKENS, bearer, client_of
from wakeline.index.activity import Activity, SourceActivity, publish
from wakeline.shapes.tools import TOOLS

SITES = '[http]\nallowed_hosts = ["Search.example"]\nallowed_origins = ["https://app.example:443/"]\n'
KETTLE = {"query": "kettle"}


def every_route(client):
    paths = client.get("/openapi.json").json()["paths"]
    routes = [(method, re.sub("{.*?}", "x", path)) for path, operations in paths.items() for method in operations]
    assert {("post", f"/v1/{name}") for name in TOOLS} < set(routes)
    return [*routes, ("post", "/mcp"), ("get", "/nowhere"), ("get", "/openapi.json")]


def code(response):
    return response.status_code, response.json()["error"]["code"]


@pytest.mark.parametrize("headers", [{"host": "evil.example:8750"}, {"origin": "https://evil.example"}])
def test_every_route_refuses_another_site_even_with_a_token(shop, headers):
    client = client_of(shop, SITES + TOKENS)
    for method, path in every_route(client):
        response = client.request(method, path, headers=headers | bearer("admin"), json={})
        assert code(response) == (403, "forbidden"), path
        assert "access-control-allow-origin" not in response.headers


def test_a_host_is_an_address_localhost_or_a_listed_name(shop):
    client = client_of(shop, SITES)
    known = ["localhost", "LOCALHOST.:1", "127.0.0.1:8750", "[::1]:8750", "192.0.2.7", "search.example:443"]
    unknown = [
        "",
        "localhost.evil.example",
        "127.0.0.1.evil.example",
        "localhost@evil.example",
        "localhost:1/a",
        "[::1",
    ]
    statuses = {host: client.get("/healthz", headers={"host": host}).status_code for host in known + unknown}
    assert statuses == dict.fromkeys(known, 200) | dict.fromkeys(unknown, 403)
    client = client_of(shop, '[http]\nallowed_hosts = ["*"]\n' + TOKENS)
    assert client.get("/healthz", headers={"host": "any.example"}).status_code == 200


def test_an_origin_is_the_services_own_or_a_listed_one(shop):
    client = client_of(shop, SITES)
    known = ["http://localhost:8750", "https://app.example"]
    unknown = ["null", "", "http://localhost:3000", "http://app.example", "https://app.example.evil.example"]
    statuses = {o: client.post("/v1/search", json=KETTLE, headers={"origin": o}).status_code for o in known + unknown}
    assert statuses == dict.fromkeys(known, 200) | dict.fromkeys(unknown, 403)


def test_only_a_listed_origin_gets_cors(shop):
    client, listed = client_of(shop, SITES + TOKENS), {"origin": "https://app.example"}
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    preflight = client.options("/mcp", headers=listed | asking)
    assert (preflight.status_code, preflight.headers["access-control-allow-headers"]) == (200, "authorization")
    assert client.options("/mcp", headers={"origin": "https://evil.example"} | asking).status_code == 403
    for token, status in (("reader", 200), (None, 401)):
        response = client.post("/v1/search", json=KETTLE, headers=listed | bearer(token))
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (status, listed["origin"])


@pytest.mark.parametrize(
    "kind", [None, "text/plain", "application/x-www-form-urlencoded", "text/plain;application/json"]
)
def test_what_a_form_can_send_is_refused(shop, kind):
    client, headers = client_of(shop), {"content-type": kind} if kind else {}
    assert code(client.post("/v1/search", content='{"query": "a"}', headers=headers)) == (415, "unsupported")
    listing = '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
    assert client.post("/mcp", content=listing, headers=headers).status_code in (400, 415)


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer wrong-secret-0123456789", "Basic admin-secret-0123456789"])
def test_all_but_three_routes_need_a_token(shop, given):
    client, opened = client_of(shop, TOKENS), set()
    for method, path in every_route(client):
        response = client.request(method, path, headers={"authorization": given} if given else {}, json={})
        assert "secret-0" not in response.text
        if response.status_code == 200:
            opened.add(path)
        else:
            assert code(response) == (401, "unauthorized")
            assert response.headers["www-authenticate"].startswith("Bearer")
    assert opened == {"/healthz", "/readyz", "/openapi.json"}


@pytest.mark.parametrize(
    ("method", "path", "body", "allowed"),
    [
        ("post", "/v1/search", KETTLE, {"admin", "reader", "acme"}),
        ("get", "/v1/status", None, {"admin"}),
        ("get", "/metrics", None, {"admin"}),
        ("get", "/v1/rejects", None, {"admin"}),
        ("put", "/v1/records/notes/a", {"text": "a"}, {"admin", "writer", "acme"}),
        ("delete", "/v1/records/notes/a", None, {"admin", "writer", "acme"}),
        ("put", "/v1/records/unlisted", {"rows": [{"id": 1}]}, {"admin", "writer"}),
        ("put", "/v1/records/ledger", {"rows": [{"id": 1, "tenant": "acme"}]}, {"admin", "writer"}),
        ("delete", "/v1/records/ledger/1", None, {"admin", "writer"}),
        ("put", "/v1/records/notes/stock.JSON", [{"id": 1}], {"admin", "writer"}),
        ("delete", "/v1/records/notes/stock.csv", None, {"admin", "writer"}),
    ],
)
def test_who_may_do_what(shop, method, path, body, allowed):
    client = client_of(shop, TOKENS)
    client.put("/v1/records/notes/b", json={"text": "b"}, headers=bearer("admin"))
    client.put("/v1/records/ledger", json={"rows": [{"id": 2}]}, headers=bearer("admin"))
    for token in ("admin", "reader", "writer", "acme"):
        status = client.request(method, path, json=body, headers=bearer(token)).status_code
        assert status == (200 if token in allowed else 403), token


def test_only_an_admin_may_retry_rejects(shop):
    client = client_of(shop, TOKENS)
    for token, status in {"admin": 503, "reader": 403, "writer": 403, "acme": 403}.items():
        assert client.post("/v1/rejects/retry", json={}, headers=bearer(token)).status_code == status, token


@pytest.mark.parametrize(("listed", "status"), [('"pushed.files"', 403), ('"pushed.files", "pushed.files.*"', 200)])
def test_a_tabular_file_or_a_drop_needs_the_collections_that_it_reaches(shop, listed, status):
    token = f'[tokens.t]\nsecret = "t-secret-0123456789"\nscopes = ["write"]\ncollections = [{listed}]'
    client, csv = client_of(shop, token), bearer("t") | {"content-type": "text/csv"}
    assert client.put("/v1/records/files/a.txt", content="a", headers=bearer("t")).status_code == 200
    assert client.put("/v1/records/files/stock", content="id\n1\n", headers=csv).status_code == status
    assert client.delete("/v1/records/files", headers=bearer("t")).status_code == status


def test_a_refused_write_is_the_same_whatever_the_collection_holds(shop):
    client = client_of(shop, TOKENS)

    def attempts():
        writes = [("put", "", {"rows": [{"id": 1}]}), ("put", "/a", {"text": "a"}), ("delete", "/1", None)]
        for method, path, body in [*writes, ("delete", "", None)]:
            yield client.request(method, f"/v1/records/payroll{path}", json=body, headers=bearer("acme")).text

    before, rows = list(attempts()), {"rows": [{"a": 1, "b": 2}], "key": ["a", "b"]}
    client.put("/v1/records/payroll", json=rows, headers=bearer("admin")).raise_for_status()
    assert list(attempts()) == before
    assert all("may not write" in text for text in before)


def test_only_an_admin_is_told_why_the_service_is_not_ready(shop):
    client = client_of(shop, TOKENS)
    with shop.folder.locked():
        publish(shop.folder, Activity({"shop": SourceActivity("stopped", message="payroll is locked")}))
        replies = {token: client.get("/readyz", headers=bearer(token)) for token in (None, "reader", "admin")}
        publish(shop.folder, Activity({}))
    assert {reply.status_code for reply in replies.values()} == {503}
    assert [token for token, reply in replies.items() if re.search("shop|payroll|stalled", reply.text)] == ["admin"]


def test_metrics_count_calls_and_give_each_sources_state(shop):
    client = client_of(shop)
    for body in (KETTLE, KETTLE, {"query": "a", "collections": ["nothing"]}):
        client.post("/v1/search", json=body)
    families = text_string_to_metric_families(client.get("/metrics").text)
    values = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    expected = {
        ("wakeline_calls_total", "ok", "search"): 2,
        ("wakeline_calls_total", "search", "unknown_collection"): 1,
        ("wakeline_call_seconds_count", "search"): 3,
        ("wakeline_source_records", "shop"): 48,
        ("wakeline_source_rejects", "shop"): 0,
        ("wakeline_source_pending_vectors", "shop"): 0,
        ("wakeline_source_state", "shop", "unknown"): 1,
        ("wakeline_source_state", "current", "shop"): 0,
        ("wakeline_source_lag_seconds", "shop"): None,
        ("wakeline_writer_running",): 0,
    }
    assert {key: values.get(key) for key in expected} == expected
