import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.servers


def test_sources_plots_and_schema_changes_are_live(visit, shop):
    page = visit("status")
    expect(page.get_by_role("region", name="Each source").locator("tr", has_text="shop")).to_contain_text("current")
    shop.sql("ALTER TABLE makers ADD COLUMN city TEXT DEFAULT 'Busan'")
    expect(page.get_by_role("region", name="Each schema change")).to_contain_text("city")
    shop_line = page.get_by_role("img", name="Changes a second").locator("path").last
    expect(shop_line).to_have_attribute("d", re.compile(r" \d?\d\.\dh0"))  # A point above the floor, which is at 100.


def test_a_reject_shows_its_reason_and_can_be_retried(page, own_shop):
    own_shop.open()
    (own_shop.folder / "drop/<b>broken.pdf").write_bytes(b"%PDF-1.7 and nothing else")
    page.goto(f"{own_shop.url}/#/tables?collection=drop.documents")
    expect(page.get_by_text("has rejects")).to_be_visible(timeout=120_000)
    page.get_by_role("link", name="Status").click()
    assert own_shop("search", "연차").stderr.endswith(
        "With 1 reject, records may be missing or old. See: wakeline rejects\n"
    )
    rejects = page.get_by_role("region", name="Rejects", exact=True)
    expect(rejects.locator("tbody tr")).to_contain_text([re.compile("<b>broken.pdf.*malformed")])
    with page.expect_response("**/v1/rejects/retry", timeout=120_000):
        rejects.get_by_role("button", name="Retry").click()
    expect(rejects.get_by_role("status")).to_contain_text("Took in 0; 1 left.")
    (own_shop.folder / "drop/<b>broken.pdf").unlink()
    expect(rejects.locator("tbody tr")).to_have_count(0)

    own_shop.running.stop()
    expect(page.locator("main .problem").first).to_contain_text("The service cannot be reached.")


def test_a_token_is_asked_for_and_its_limits_hold(page, own_shop):
    own_shop.configure('[tokens.guest]\nsecret = "guest-secret-0123456789"\ncollections = ["makers"]')
    own_shop.open()
    assert own_shop.running.http.post("/v1/describe", json={}).status_code == 401
    assert own_shop.running.http.get("/console/__init__.py").status_code == 401
    page.goto(own_shop.url)
    page.get_by_label("Token", exact=True).fill("not-the-secret")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token is not known.")).to_be_visible()
    page.get_by_label("Token", exact=True).fill("guest-secret-0123456789")
    page.keyboard.press("Enter")
    expect(page.locator(".overview bdi")).to_have_text(["shop.makers"])
    page.get_by_role("link", name="Status").click()
    expect(page.locator("main .problem")).to_contain_text("admin")
    assert "guest-secret" not in page.url + page.evaluate("JSON.stringify(localStorage)")
    page.get_by_role("button", name="Forget token").click()
    expect(page.get_by_role("dialog")).to_be_visible()
