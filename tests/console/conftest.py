"""Real Chromium on a running index of a SQLite shop and a folder."""

import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.program import Program
from tests.servers import install
from tests.servers.process import HOST

SHOP = """
CREATE TABLE makers (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE products (
    id INTEGER PRIMARY KEY, name TEXT, description TEXT, price INTEGER, maker_id INTEGER REFERENCES makers
);
INSERT INTO makers VALUES (1, '한빛전자'), (2, 'Boltworks');
INSERT INTO products VALUES
    (1, '무선 키보드', '😀 조용한 키보드를 찾는 분께 권합니다.', 59000, 1),
    (2, 'Travel kettle', 'Boils water quickly, and folds flat.', 32000, 1),
    (3, 'Steel kettle', 'Boils water on any stove.', 78000, 1),
    (9007199254740993, 'Torque wrench', NULL, 1, 2);
WITH RECURSIVE n(id) AS (SELECT 101 UNION ALL SELECT id + 1 FROM n WHERE id < 160)
INSERT INTO products SELECT id, 'Bolt ' || id, 'Zinc plated.', id, 2 FROM n;
"""
_OFFLINE = [f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}", "--disable-quic", "--disable-gpu"]


class Shop(Program):
    def open(self):
        self.sql(SHOP)
        (self.folder / "drop").mkdir()
        (self.folder / "drop/휴가.md").write_text("# 휴가 규정\n\n## 연차\n\n연차는 해마다 15일입니다.\n")
        self.running = self.start("run", "sqlite:///shop.db", "./drop", "--model", "none")
        self.url = str(self.running.http.base_url)

    def sql(self, script, *values):
        with closing(sqlite3.connect(self.folder / "shop.db")) as database, database:
            database.execute(script, values) if values else database.executescript(script)

    def settle(self):
        self.running.search("anything", after="now")


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=install.chromium(), args=_OFFLINE)


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    with Shop(tmp_path_factory.mktemp("console")) as shop:
        shop.open()
        shop.settle()
        yield shop


@pytest.fixture
def own_shop(tmp_path):
    """Not yet open, for a test that configures or stops it."""
    with Shop(tmp_path) as shop:
        yield shop


@pytest.fixture
def page(browser):
    """Any script's failure, dialog, breach of the page's policy or request to another host fails the test."""
    faults = []
    with browser.new_context(timezone_id="Asia/Seoul") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda line: "Failed to load" in line.text or line.type != "error" or faults.append(line))
        page.on("request", lambda call: call.url.startswith((f"http://{HOST}:", "data:")) or faults.append(call.url))
        yield page
    assert not faults


@pytest.fixture
def visit(page, shop):
    def go(name, **parameters):
        page.goto(f"{shop.url}/#/{name}?{urlencode(parameters)}")
        return page

    return go
