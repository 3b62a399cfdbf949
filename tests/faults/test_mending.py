"""Damage to an index at rest: what readers answer meanwhile, and that the next writer needs no source to mend it."""

import random
import shutil
from contextlib import closing

import pytest

from tests.embedding_endpoint import EmbeddingEndpoint
from tests.faults.damage import DAMAGES, VIEWS, damage_view, newest_manifest, tear_next_manifest
from tests.mirror import MODELS, config_from
from tests.servers.process import wait_until
from tests.servers.sqlite import SQLiteFile
from wakeline.cli.sources import connector_opener
from wakeline.domain.errors import WakelineError
from wakeline.flows.pipeline import open_pipeline
from wakeline.index import lance
from wakeline.index.damage import DamagedView
from wakeline.index.folder import IndexFolder
from wakeline.index.upkeep import soundness
from wakeline.index.vectors.view import PROBE
from wakeline.serving import listings
from wakeline.serving.service import Service
from wakeline.serving.status import read_status

_ROWS = """
CREATE TABLE items (id int PRIMARY KEY, name text);
CREATE TABLE parts (id int PRIMARY KEY, item int REFERENCES items ON DELETE CASCADE);
WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 50)
INSERT INTO items SELECT id, 'copper kettle model' || id FROM n;
INSERT INTO parts SELECT id, id FROM items
"""


class Shop:
    def __init__(self, path, url, endpoint):
        self.folder, self.endpoint = IndexFolder(path), endpoint
        self.config = config_from(
            f'[sources.shop]\nurl = "{url}"\n[embedding]\nmodel = "m"\nendpoint = "{endpoint.url}"'
        )

    def sync(self, *, with_source=False):
        opener = connector_opener("shop", self.config.sources["shop"], self.config, self.folder)
        with open_pipeline(self.folder, self.config, MODELS, None, once=True) as pipeline:
            pipeline.read({"shop": [opener]} if with_source else {})
            wait_until(lambda: pipeline.settled, "the views", 120)
        assert not pipeline.failures

    def service(self):
        return closing(Service(self.folder, self.config, MODELS))


def rows(service):
    return [record.values for record in service.call("filter", {"collection": "items", "limit": 50}).results]


def found(service):
    service.warm_up()
    return service.call("search", {"query": "copper kettle model7", "collections": ["items"]}).results


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    (database := SQLiteFile(tmp_path_factory.mktemp("mending") / "shop.db")).execute(_ROWS)
    with EmbeddingEndpoint() as endpoint:
        (shop := Shop(database.path.with_name("index"), database.url, endpoint)).sync(with_source=True)
        with shop.service() as service:
            shop.rows, shop.found, shop.texts = rows(service), found(service), set(endpoint.texts) - {PROBE}
        assert (len(shop.rows), shop.found[0].key) == (50, {"id": 7})
        assert shop.found[0].why.vector
        yield shop


@pytest.fixture
def shop(original, tmp_path):
    path = shutil.copytree(original.folder.path, tmp_path / "index")
    return Shop(path, original.config.sources["shop"].url, original.endpoint)


def comes_right(shop, original, service):
    shop.sync()
    assert rows(service) == original.rows
    assert [(hit.id, hit.why.vector) for hit in found(service)[:1]] == [
        (hit.id, pytest.approx(hit.why.vector, abs=0.05)) for hit in original.found[:1]
    ]
    status = read_status(shop.folder, shop.config)
    assert (status.records, status.vectors.pending) == (100, 0)
    assert not list(soundness.damaged(shop.folder))


@pytest.mark.parametrize("share", [0.2, 1])
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("view", VIEWS)
def test_a_damaged_view_is_made_again_without_the_sources(shop, original, view, damage, share):
    damage_view(shop.folder.path, view, damage, random.Random(damage), share)
    with shop.service() as service:
        if view != "text":
            assert rows(service) == original.rows
            assert found(service)[0].id == original.found[0].id
        assert read_status(shop.folder, shop.config).records == 100
        comes_right(shop, original, service)


def test_a_reader_that_starts_on_a_damaged_text_view_says_what_to_do(shop):
    damage_view(shop.folder.path, "text", "garbage", random.Random(0))
    with pytest.raises(WakelineError, match=r"text view is damaged.*wakeline sync"), shop.service() as service:
        found(service)
    assert "text view is damaged" in read_status(shop.folder, shop.config).warnings[0]


def test_an_export_from_a_damaged_table_says_what_to_do_or_is_whole(shop):
    for file in shop.folder.latest.glob("table.lance/data/*"):
        content = file.read_bytes()
        file.write_bytes(bytes(len(content) // 2) + content[len(content) // 2 :])
    try:
        assert len(list(listings.records(shop.folder, None)[1])) == 100
    except DamagedView as error:
        assert "wakeline sync" in error.remedy


@pytest.mark.parametrize("part", ["hashes.i64", "vectors.f32", "table.lance/data/*"])
def test_vectors_are_made_again_from_their_other_copy(shop, original, part):
    for file in shop.folder.vectors.glob(f"*/*/{part}"):
        file.write_bytes(random.Random(0).randbytes(file.stat().st_size))
    with shop.service() as service:
        assert found(service)[0].id == original.found[0].id
        shop.endpoint.texts.clear()
        shop.sync()
        assert set(shop.endpoint.texts) == {PROBE}
        comes_right(shop, original, service)


def test_a_tail_is_never_folded_into_a_table_that_has_gone(shop, original):
    with open_pipeline(shop.folder, shop.config, MODELS, None, once=True) as pipeline:
        latest = pipeline.writer.latest
        latest.extend(latest.log.take([latest.seq]))
        shutil.rmtree(shop.folder.latest)
        with pytest.raises(DamagedView):
            latest.fold()
    with shop.service() as service:
        comes_right(shop, original, service)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_torn_manifest_stops_no_reader(shop, original, is_open):
    with shop.service() as service:
        assert not is_open or rows(service)
        tear_next_manifest(shop.folder.log, random.Random(0))
        assert rows(service) == original.rows
        comes_right(shop, original, service)


def test_a_reader_that_may_not_remove_a_torn_manifest_keeps_its_version(shop, original, monkeypatch):
    monkeypatch.setattr(lance, "remove_torn_manifest", lambda _: False)
    with shop.service() as service:
        rows(service)
        tear_next_manifest(shop.folder.log, random.Random(0))
        assert rows(service) == original.rows


@pytest.mark.servers
@pytest.mark.slow
def test_a_commit_that_is_torn_after_its_source_was_told_is_read_again(program, postgres):
    """Only a disk that lies about fsync does this."""
    (database := postgres.create_database()).execute("CREATE TABLE items (id int PRIMARY KEY)")
    writer = program.start("run", database.url, "--model", "none")
    for key in range(3):
        writer.search("items", after="now")
        database.execute(f"INSERT INTO items VALUES ({key})")
    writer.wait(lambda: writer.status()["records"] == 3, "the rows")
    writer.search("items", after="now")
    writer.stop(9)
    while len(program.export()) == 3:
        newest_manifest(program.index / "log").write_bytes(b"")
    program("sync", "--once", database.url)
    assert program.json("verify", database.url)["rows"] == 3
    program("detach", database.url)
