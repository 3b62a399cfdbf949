import json
import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.servers

PRODUCTS = "shop.products"


def column(page, number):
    return page.locator(f"tbody td:nth-child({number})")


def test_a_table_is_sorted_and_paged_by_the_service(visit):
    page = visit("tables", collection=PRODUCTS, where=json.dumps([{"column": "maker_id.name", "value": "Boltworks"}]))
    expect(page.get_by_role("status")).to_have_text("1\u201350 of 61")
    page.get_by_role("button", name="price").press("Enter")
    expect(column(page, 2).first).to_have_text("Torque wrench")
    page.keyboard.press("Enter")  # The focus has outlasted the new rows.
    expect(column(page, 2).first).to_have_text("Bolt 160")
    page.get_by_role("button", name="Next").click()
    expect(column(page, 2)).to_have_text([*(f"Bolt {n}" for n in range(110, 100, -1)), "Torque wrench"])
    page.get_by_role("button", name="Previous").click()
    expect(column(page, 2).first).to_have_text("Bolt 160")


def test_back_from_a_record_returns_to_the_rows_that_were_shown(visit):
    page = visit("tables", collection=PRODUCTS, where=json.dumps([{"column": "maker_id.name", "value": "Boltworks"}]))
    page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="160", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Bolt 160")
    page.go_back()
    expect(page.get_by_role("status")).to_contain_text("51\u201361 of 61")
    expect(page.locator(".source")).to_have_count(0)
    page.get_by_role("button", name="Previous").click()
    expect(page.get_by_role("status")).to_have_text("1\u201350 of 61")
    expect(page.locator(".source")).to_have_count(1)

    visit("search", q="zinc").get_by_role("button", name="Show more").click()
    page.locator(".results h2 a").nth(19).click()
    expect(page.get_by_role("region", name="Values")).to_contain_text("Zinc plated.")
    page.go_back()
    expect(page.locator(".results h2")).to_have_count(20)


def test_a_record_that_is_the_same_at_both_times_still_follows_the_picker(visit):
    page = visit("record", id=f"{PRODUCTS}/2", as_of="2999-01-01T00:00:00Z")
    table = page.locator("header .id a")
    expect(table).to_have_attribute("href", re.compile("as_of=2999"))
    page.get_by_role("button", name="Back to now").click()
    expect(table).to_have_attribute("href", f"#/tables?collection={PRODUCTS}")


def test_a_64_bit_id_keeps_its_digits(visit):
    page = visit("tables", collection=PRODUCTS)
    page.get_by_label("Column").fill("id")
    page.get_by_label("Value").fill("9007199254740993")
    page.get_by_role("button", name="Add filter").click()
    expect(page.locator("tbody td")).to_have_text(["9007199254740993", "Torque wrench", "null", "1", "2"])
    page.get_by_role("link", name="9007199254740993").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Torque wrench")


def test_a_column_that_only_later_rows_have_is_shown(visit, shop):
    for rows in ([{"id": 1}], [{"id": 2, "colour": "red"}]):
        shop.running.http.post("/v1/put", json={"collection": "paints", "rows": rows}).raise_for_status()
    expect(visit("tables", collection="pushed.paints").locator("tbody td")).to_have_text(["1", "null", "2", "red"])


def test_booleans_are_filtered_people_are_named_and_a_dropped_table_keeps_its_past(visit, shop):
    shop.sql(
        "CREATE TABLE staff (id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, title TEXT, away BOOLEAN);"
        "INSERT INTO staff VALUES (1, 'Ada', 'Moss', 'Buyer', 0), (2, 'Ben', 'Oak', 'Buyer', 1);"
    )
    shop.settle()
    page = visit("tables", collection="shop.staff")
    expect(column(page, 2)).to_have_text(["Ada", "Ben"])
    page.get_by_label("Column").fill("away")
    page.get_by_label("Value").fill("true")
    page.keyboard.press("Enter")
    expect(column(page, 2)).to_have_text(["Ben"])
    page.locator("tbody a").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ben Oak")
    shop.sql("DROP TABLE staff")
    expect(page.get_by_role("region", name="Values")).to_contain_text("There is no such record now.")
    expect(page.locator(".timeline h3")).to_contain_text(["Deleted", "Inserted"])


def test_links_lead_both_ways(visit):
    page = visit("record", id=f"{PRODUCTS}/101")
    links = page.get_by_role("region", name="Links")
    links.get_by_role("link", name="Boltworks").click()
    expect(links.get_by_role("heading", level=3)).to_have_text([f"referred to by {PRODUCTS}61"])
    expect(links.get_by_role("link")).to_have_count(5)
    links.get_by_role("button", name="Show more").click()
    expect(links.get_by_role("link")).to_have_count(25)


def test_an_open_record_follows_its_row_and_keeps_every_version(visit, shop):
    shop.sql("INSERT INTO products VALUES (20, 'Tent', '두 사람이 쓰는 가벼운 텐트', 10, NULL)")
    page = visit("record", id=f"{PRODUCTS}/20")
    values, versions = (page.get_by_role("region", name=name) for name in ("Values", "Versions"))
    expect(values).to_contain_text("두 사람이")
    shop.sql("UPDATE products SET description = '네 사람이 쓰는 가벼운 텐트', price = 12 WHERE id = 20")
    expect(values).to_contain_text("네 사람이")
    expect(versions.locator("del")).to_have_text(["두", "10"])
    expect(versions.locator("ins")).to_have_text(["네", "12"])
    shop.sql("DELETE FROM products WHERE id = 20")
    expect(values).to_contain_text("There is no such record now.")
    expect(versions.locator("h3")).to_contain_text(["Deleted", "Updated", "Inserted"])
    versions.locator("h3 a").last.click()
    expect(values).to_contain_text("두 사람이")


def test_a_long_document_shows_just_the_stretch_that_changed(visit, shop):
    text = "".join(f"Rule {number} is that doors stay shut. " for number in range(3000))
    (file := shop.folder / "drop/rules.txt").write_text(text)
    page = visit("record", id="drop.documents/rules.txt")
    values = page.get_by_role("region", name="Values")
    expect(values).to_contain_text("Rule 0 is")
    expect(values).not_to_contain_text("Rule 2999")
    values.get_by_role("button", name="Show more of it").click()
    expect(values).to_contain_text("Rule 2999")
    file.write_text(text.replace("Rule 70 is that doors", "Rule 70 is that windows"))
    expect(page.locator("p.text del")).to_have_text(["doors"])
    expect(page.locator("p.text ins")).to_have_text(["windows"])


def test_a_record_full_of_html_is_text_on_every_page(visit, shop):
    html = """<img src=x onerror="alert(1)"><script>alert(2)</script><b class=planted>zebra</b>&amp;"'"""
    table = "<i class=planted>notes"
    shop.sql(f'CREATE TABLE "{table}" (id TEXT PRIMARY KEY, name TEXT, "<u class=planted>" TEXT)')
    shop.sql(f'INSERT INTO "{table}" VALUES (?, ?, ?)', html, html, "javascript:alert(3)")
    shop.settle()

    def is_text_in(locator):
        expect(locator).to_contain_text(html)
        expect(page.locator("main :is(.planted, img, script, [href^=javascript])")).to_have_count(0)

    page = visit("search", q="zebra")
    is_text_in(page.locator(".results h2"))
    page.locator(".results h2 a").click()
    is_text_in(page.get_by_role("region", name="Values"))
    shop.sql(f'UPDATE "{table}" SET "<u class=planted>" = ?', html)
    is_text_in(page.locator("ins"))
    page.get_by_role("link", name=f"shop.{table}").click()
    is_text_in(page.locator("tbody"))
    expect(page.locator("th").last).to_have_text("<u class=planted>")
    visit("search", q=html)
    is_text_in(page.locator(".results h2").first)
