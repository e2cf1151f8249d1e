import os

import numpy as np
import pytest
from ml_dtypes import bfloat16
from torch.testing import assert_close

from vera_retriever.model.cache import FeatureCache
from vera_retriever.model.tokens import Segment

PAGE = Segment.in_sequence(
    [1, 2, 3], features=np.ones((1, 3, 800), np.float32), boxes=np.zeros((3, 4), np.float32)
)
"""About 10 kB on disk."""


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.model
def test_a_stored_page_comes_back_the_same(pages, tmp_path):
    FeatureCache(tmp_path, 10**7).put("document", "key", pages[0])
    cache = FeatureCache(tmp_path, 10**7)
    assert_close(vars(cache.get("document", "key")), vars(pages[0]), rtol=0, atol=0)
    assert cache.get("document", "other") is None and cache.get("other", "key") is None


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_narrow_features_stay_narrow(tmp_path, dtype):
    cache, features = FeatureCache(tmp_path, 10**6), np.linspace(-9, 9, 12).reshape(1, 3, 4).astype(dtype)
    cache.put("document", "key", Segment.in_sequence([1, 2, 3], features=features))
    stored = cache.get("document", "key").features
    assert stored.dtype == dtype and np.array_equal(stored, features)


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-9], lambda data: data[:5000] + b"\x55" + data[5001:]],
    ids=["emptied", "cut short", "one byte"],
)
def test_a_damaged_page_is_a_miss_and_can_be_replaced(tmp_path, damage):
    cache = FeatureCache(tmp_path, 10**6)
    cache.put("document", "key", PAGE)
    (path,) = files(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    assert cache.get("document", "key") is None
    cache.put("document", "key", PAGE)
    assert np.array_equal(cache.get("document", "key").features, PAGE.features)


@pytest.mark.parametrize("limit", [0, 5_000, 35_000, 500_000])
def test_the_folder_never_passes_its_limit(tmp_path, limit):
    cache = FeatureCache(tmp_path, limit)
    for number in range(60):
        cache.put(f"document{number % 7}", str(number), PAGE)
        assert sum(path.stat().st_size for path in files(tmp_path)) <= limit
    assert len(files(tmp_path)) >= limit * 0.9 // 10_500


def test_the_page_unused_for_longest_goes_first(tmp_path):
    cache = FeatureCache(tmp_path, 35_000)
    for second, name in enumerate("abc"):
        cache.put(name, "key", PAGE)
        os.utime(*files(tmp_path / "features" / name), (second, second))
    cache.get("a", "key")
    cache.put("d", "key", PAGE)
    assert sorted(path.name for path in (tmp_path / "features").iterdir()) == ["a", "c", "d"]


def test_only_the_owner_can_read_the_cache(tmp_path):
    FeatureCache(tmp_path / "cache", 10**6).put("document", "key", PAGE)
    assert [path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")] == [0] * 4


def test_forgetting_a_document_leaves_the_others(tmp_path):
    cache = FeatureCache(tmp_path, 10**6)
    for name in "ab":
        cache.put(name, "key", PAGE)
    cache.forget("a")
    cache.forget("never stored")
    assert [path.parent.name for path in files(tmp_path)] == ["b"]


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    cache = FeatureCache(tmp_path / "file", 10**6)
    cache.put("document", "key", PAGE)
    assert cache.get("document", "key") is None
