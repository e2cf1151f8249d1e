"""A power cut keeps a file's content only if the file was synced, and its name only if its folder was."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")

WRITER = """
import sys
from tests.store.made_up import add, entry, open_store
store = open_store(sys.argv[1])
add(store, entry("a", "oak"), entry("b", "elm"))
add(store, entry("a", "ash"))
"""


@pytest.mark.slow
def test_an_add_syncs_each_file_before_naming_it_and_each_folder_before_returning(tmp_path):
    folder, log = tmp_path / "new/index", tmp_path / "log"
    tracing = ["strace", "-f", "-y", "--seccomp-bpf", "-z", "-o", log, "-e", "/^(fsync|rename|link|mkdir)"]
    subprocess.run(
        [*tracing, sys.executable, "-c", WRITER, folder], cwd=Path(__file__).parents[2], check=True
    )
    synced, named, unsure = set(), set(), set()
    for line in log.read_text().splitlines():
        paths = [Path(path) for path in re.findall(f'({re.escape(str(tmp_path))}[^">]*)', line)]
        if not paths or "locks" in paths[-1].parts:
            continue
        if "fsync(" in line:
            synced.add(paths[0])
            unsure = {path for path in unsure if path.parent != paths[0]}
            continue
        assert "mkdir" in line or paths[0] in synced, line
        named.add(paths[-1])
        unsure.add(paths[-1])
    kept = {path for path in [folder, *folder.rglob("*")] if "locks" not in path.parts}
    assert {"pdfs", "data", "_versions"} <= {path.parent.name for path in kept}
    assert kept <= named and not kept & unsure
