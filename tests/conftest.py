import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"
# Tests run side by side, and torch's idle threads would otherwise spin on the others' cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache. Each process has its own pages, which tests may erase."""
    cache = tmp_path_factory.mktemp("cache")
    common = cache.parents[1] if "PYTEST_XDIST_WORKER" in os.environ else cache.parent
    converted = Path(os.environ.get("VERA_TEST_CACHE") or common, "models").resolve()
    converted.mkdir(parents=True, exist_ok=True)
    (cache / "models").symlink_to(converted)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VERA_CACHE", str(cache))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public evaluation files beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED
