import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.servers

PAGES = [
    ("search", {"q": "키보드"}, ".results h2"),
    ("tables", {"collection": "shop.products"}, "tbody tr"),
    ("record", {"id": "shop.products/1"}, ".linked a"),
    ("status", {}, ".plot"),
]
# WCAG's contrast ratio, of each text against the nearest opaque background.
LEAST_CONTRAST = """() => {
    const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
        .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
    const behind = (element, colour = getComputedStyle(element).backgroundColor) =>
        colour.startsWith("rgb(") ? colour : behind(element.parentElement);
    return Math.min(...[...document.body.querySelectorAll("*")]
        .filter((each) => each.checkVisibility() && [...each.childNodes].some((node) => node.data?.trim()))
        .map((each) => luminance(getComputedStyle(each).color) / luminance(behind(each)))
        .map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


@pytest.mark.parametrize(("name", "parameters", "content"), PAGES, ids=[name for name, *_ in PAGES])
def test_a_page_fits_a_phone_and_is_legible_in_light_and_dark(page, visit, name, parameters, content):
    page.set_viewport_size({"width": 320, "height": 640})
    expect(visit(name, **parameters).locator(content).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LEAST_CONTRAST) >= 4.5


def test_the_theme_follows_the_system_until_one_is_chosen(page, visit):
    light, dark = "rgb(245, 246, 247)", "rgb(18, 22, 26)"
    page.emulate_media(color_scheme="dark")
    expect(visit("search").locator("body")).to_have_css("background-color", dark)
    page.get_by_role("button", name="Theme: auto").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_the_browser_refuses_to_make_markup_of_a_string(browser, shop):
    with browser.new_context() as context:
        (page := context.new_page()).goto(shop.url)
        refusal = page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (e) { return e.message } }")
    assert "TrustedHTML" in refusal
