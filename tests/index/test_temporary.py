"""Nothing private outlives a temporary index."""

import io
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pymupdf
import pytest

from vera_retriever import SAMPLE_PDF, VERAIndex
from vera_retriever.temporary import TemporaryFolder

HOLD = """
import sys
from pathlib import Path
from vera_retriever.temporary import TemporaryFolder
folder = TemporaryFolder()
folder.also_remove([Path(sys.argv[1])])
print(folder.path, flush=True)
input()
"""


def test_the_next_index_clears_what_a_killed_process_left_and_nothing_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (features := tmp_path / "features").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLD, features], **pipes) as process:
        theirs, ours = Path(process.stdout.readline().strip()), TemporaryFolder()
        assert theirs.exists() and features.exists()
        process.kill()
    VERAIndex(tmp_path / "index")
    assert (theirs.parent.exists(), features.exists(), ours.path.exists()) == (False, False, True)


@pytest.mark.model
def test_a_hang_up_leaves_no_decrypted_copy(tmp_path):
    with pymupdf.open(SAMPLE_PDF) as document:
        document.save(tmp_path / "locked.pdf", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="tulip")
    (scratch := tmp_path / "scratch").mkdir()
    command = [
        sys.executable,
        "-c",
        "from vera_retriever.cli.main import main; main()",
        "ask",
        "Tax?",
        "locked.pdf",
        "--set",
        "look=always",
    ]
    environment = os.environ | {"TMPDIR": str(scratch), "VERA_PASSWORD": "tulip"}
    as_in_a_terminal = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal
    ) as process:
        assert any(b"Loading the model" in line for line in process.stderr)
        assert list(scratch.rglob("pdfs/*"))
        process.send_signal(signal.SIGHUP)
        process.stderr.read()
    assert not list(scratch.glob("vera-*"))


@pytest.mark.model
@pytest.mark.parametrize(
    ("add", "kept"),
    [
        (lambda index: index.add(SAMPLE_PDF), True),
        (lambda index: index.add(SAMPLE_PDF.read_bytes()), False),
        (lambda index: index.add(io.BytesIO(SAMPLE_PDF.read_bytes())), False),
        (lambda index: [index.add_text("The safe stands behind the clock.")], False),
    ],
    ids=["file", "bytes", "upload", "text"],
)
def test_only_a_files_encoded_pages_outlive_the_index(add, kept, tmp_path, monkeypatch):
    monkeypatch.setenv("VERA_CACHE", str(tmp_path))
    with VERAIndex() as index:
        [record] = add(index)
        (features := index.models.disk_cache.folder_of(record.digest)).mkdir(parents=True)
    assert features.exists() == kept


@pytest.mark.model
def test_the_same_text_with_new_metadata_is_the_same_document():
    with VERAIndex() as index:
        first = index.add_text("The ferry leaves at noon.", metadata={"draft": True})
        index.add_text("The ferry leaves at noon.", metadata={"draft": False})
        assert [(record.id, record.metadata) for record in index.documents()] == [
            (first.id, {"draft": False})
        ]
