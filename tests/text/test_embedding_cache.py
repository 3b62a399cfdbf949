"""The cache's own rules. A real export takes many seconds, so here one writes a single small file."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from wakeline.text.embedding import cache
from wakeline.text.embedding.exporter import NotExported, Unsuitable


@pytest.fixture(autouse=True)
def exports(tmp_path, monkeypatch):
    names = []

    def run_export(name, folder, recipe):
        names.append(name)
        (folder / "model.onnx").write_text("weights")
        if name == "unsuitable":
            raise Unsuitable("poor fidelity")
        if name == "killed":
            raise NotExported("out of memory")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "run_export", run_export)
    return names


def test_callers_that_arrive_together_share_one_export(exports):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(cache.exported, ["org/model"] * 8))) == 1
    assert exports == ["org/model"]


def test_models_with_the_same_last_name_are_kept_apart():
    assert cache.exported("one/model") != cache.exported("two/model")


@pytest.mark.parametrize("file", ["model.onnx", "manifest.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"weight\xff")])
def test_a_damaged_export_is_made_again(exports, file, damage):
    damage(cache.exported("model") / file)
    assert (cache.exported("model") / "model.onnx").read_text() == "weights"
    assert len(exports) == 2


def test_a_changed_folder_replaces_its_export(exports, tmp_path):
    settings = tmp_path / "model" / "1_Pooling" / "config.json"
    settings.parent.mkdir(parents=True)
    settings.write_text("mean")
    name = str(tmp_path / "model")
    first = cache.exported(name)
    assert (cache.exported(name), len(exports)) == (first, 1)
    settings.write_text("max")
    assert (cache.exported(name), len(exports)) == (first, 2)


def test_an_unsuitable_model_is_tried_again_only_with_other_libraries(exports, monkeypatch):
    for libraries in ("old", "old", "new"):
        monkeypatch.setattr(cache, "_libraries", lambda libraries=libraries: libraries)
        with pytest.raises(Unsuitable, match="poor fidelity"):
            cache.exported("unsuitable")
    assert len(exports) == 2


def test_a_failed_export_leaves_nothing_and_is_tried_again(exports, tmp_path):
    for _ in range(2):
        with pytest.raises(NotExported):
            cache.exported("killed")
    assert len(exports) == 2
    assert not list(tmp_path.rglob("model.onnx"))


def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(NotExported, match="XDG_CACHE_HOME"):
        cache.exported("model")
