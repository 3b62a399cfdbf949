import datetime as dt
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.servers


def titles(page):
    return page.locator(".results h2")


def add_filter(page, column, test, value):
    page.get_by_label("Column").fill(column)
    page.get_by_label("Test").select_option(label=test)
    page.get_by_label("Value").fill(value)
    page.get_by_label("Value").press("Enter")


def test_results_come_while_a_word_is_half_typed(visit):
    page = visit("search")
    page.keyboard.type("torq")
    expect(titles(page)).to_have_text(["Torque wrench"])
    expect(page.locator("mark")).to_have_text(["Torq"])


def test_a_half_typed_word_is_found_though_its_stem_is_another_word(visit, shop):
    shop.sql("INSERT INTO makers (id, name) VALUES (8, 'Metallica Tools'), (9, 'Sheet Metal')")
    expect(titles(visit("search", q="metalli")).first).to_have_text("Metallica Tools")


def test_an_empty_answer_says_why_without_an_agents_call(visit):
    page = visit("search", q="qqqzzz")
    expect(page.locator("main .note").first).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("{")


def test_korean_is_marked_without_its_particle_and_after_an_emoji(visit):
    page = visit("search")
    page.keyboard.insert_text("키보드 ㅊ")
    first = page.locator(".results > li").first
    expect(first.locator(".passage mark")).to_have_text(["키보드"])
    expect(first.locator(".passage [lang=ko]")).to_contain_text("😀 조용한 키보드를")


def test_a_passage_says_where_it_is_and_a_score_what_it_is_made_of(visit):
    page = visit("search", q="연차", collection="drop.documents")
    expect(page.locator(".place")).to_contain_text("연차")
    expect(page.get_by_text("Words (BM25)")).to_be_hidden()
    page.get_by_text("Score 1.00").click()
    expect(page.get_by_text("Words (BM25)")).to_be_visible()


def test_filters_narrow_the_results_and_outlast_a_reload(visit):
    page = visit("search", q="kettle")
    expect(titles(page).filter(has_text="kettle")).to_have_count(2)
    add_filter(page, "price", "<", "50000")
    expect(titles(page).filter(has_text="kettle")).to_have_text(["Travel kettle"])
    page.reload()
    expect(titles(page).filter(has_text="kettle")).to_have_text(["Travel kettle"])
    page.get_by_label("Remove price < 50000").click()
    expect(titles(page).filter(has_text="kettle")).to_have_count(2)


def test_a_mistaken_filter_shows_the_cause_and_no_old_results(visit):
    page = visit("search", q="kettle")
    expect(titles(page).first).to_be_visible()
    add_filter(page, "prize", "=", "1")
    expect(page.locator("main .problem")).to_contain_text("price")
    expect(titles(page)).to_have_count(0)


def test_a_row_changed_in_the_database_appears_and_the_picker_goes_back(visit, shop):
    shop.sql("INSERT INTO products VALUES (10, 'Walnut lamp', 'For a desk.', 5, NULL)")
    page = visit("search", q="lamp")
    expect(titles(page)).to_have_text(["Walnut lamp"])
    then = (dt.datetime.now(ZoneInfo("Asia/Seoul")) + dt.timedelta(seconds=1)).replace(microsecond=0)
    shop.running.wait(lambda: dt.datetime.now(dt.UTC) > then, "the next second")
    shop.sql("UPDATE products SET name = 'Brass lamp' WHERE id = 10")
    expect(titles(page)).to_have_text(["Brass lamp"])
    page.get_by_label("As of").fill(f"{then:%Y-%m-%dT%H:%M:%S}".removesuffix(":00"))
    expect(titles(page)).to_have_text(["Walnut lamp"])
    page.get_by_role("button", name="Back to now").click()
    expect(titles(page)).to_have_text(["Brass lamp"])


def test_the_keyboard_alone_leads_from_any_page_to_a_record(visit):
    page = visit("status")
    expect(page.locator(".tiles")).to_be_visible()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("steel kettle")
    expect(titles(page).first).to_have_text("Steel kettle")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Steel kettle")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("steel kettle")
