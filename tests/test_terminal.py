"""Nothing in a name or a document drives the terminal, and nothing in a folder hangs a command."""

import json
import os
import pty
import re
import subprocess
import sys
import threading
from contextlib import suppress

import pymupdf
import pytest

from tests.documents.making import NOTICE, text_pdf
from vera_retriever.cli.terminal import printable

ESCAPES = "\x1b]0;title\x07\x9b2J\r"
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
VERA = [sys.executable, "-c", "from vera_retriever.cli.main import main; main()"]


def vera(*arguments):
    done = subprocess.run([*VERA, *arguments], capture_output=True, timeout=120)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def folder(tmp_path):
    """Escapes in the names of a good, a bad and a skipped file, and in a page's label."""
    document = pymupdf.open(stream=text_pdf(NOTICE))
    document.xref_set_key(document.pdf_catalog(), "PageLabels", "<</Nums[0<</P<FEFF009B0032004A>>>]>>")
    (files := tmp_path / "files").mkdir()
    document.save(files / f"good{ESCAPES}.pdf")
    (files / f"bad{ESCAPES}.pdf").touch()
    (files / f"other.{ESCAPES}").touch()
    (files / "text.txt").write_text("The quay \x9b2J closes.", encoding="utf-8")
    return files


def test_json_keeps_its_meaning_for_every_character():
    text = "".join(map(chr, range(0x300))) + "\udcff"
    line = printable(json.dumps(text, ensure_ascii=False))
    assert not CONTROL.search(line) and json.loads(line.encode()) == text
    assert printable("Größe\t٣\nx") == "Größe\t٣\\nx"


def test_read_spells_out_escapes_in_rows_progress_warnings_and_errors(folder):
    status, out, err = vera("read", folder)
    assert status == 1 and not CONTROL.search(out + err)
    assert f"good{printable(ESCAPES)}.pdf, page 1" in out
    assert {line.split()[0] for line in err.splitlines() if r"\u009b" in line} == {
        "Skipped",
        "Reading",
        "vera:",
    }
    _, out, _ = vera("read", folder, "--json")
    assert not CONTROL.search(out) and json.loads(out)[0]["source"].endswith(f"good{ESCAPES}.pdf")


def test_a_mistake_in_the_command_spells_them_out_too():
    status, _, err = vera("list", "index", ESCAPES)
    assert status == 2 and "title" in err and not CONTROL.search(err)


def test_the_progress_bar_spells_them_out(folder):
    ours, theirs = pty.openpty()
    shown = b""
    command = [*VERA, "read", f"good{ESCAPES}.pdf"]
    terminal = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=theirs, env=terminal):
        os.close(theirs)
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert printable(ESCAPES) in shown.decode() and "\x9b" not in shown.decode()


@pytest.mark.model
def test_search_spells_them_out(folder, tmp_path):
    options = "--set", "attention=false", "--pdf", tmp_path / "out.pdf"
    _, out, err = vera("search", "When does the quay close?", folder, *options)
    assert printable(ESCAPES) in out and "Wrote" in err and not CONTROL.search(out + err)


def test_a_pipe_is_left_out_of_a_folder_but_read_when_named(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.pdf")
    (tmp_path / "link.txt").symlink_to(pipe)
    (tmp_path / "note.txt").write_text("Oak.")
    assert vera("read", tmp_path)[:2] == (0, "--- page 1 ---\nOak.\n")
    threading.Thread(target=pipe.write_bytes, args=(text_pdf(NOTICE),), daemon=True).start()
    assert vera("read", pipe)[1].splitlines()[1:] == NOTICE


@pytest.mark.slow
def test_a_command_that_used_torch_ends_without_a_word():
    code = "import vera_retriever.cli.memory as memory; memory.favour_a_quick_run(); import torch._dynamo"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
