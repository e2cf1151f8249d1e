import json
import os
import subprocess
import sys

import pytest

from tests.documents.making import LEFT, NOTICE, text_pdf


def vera_read(*arguments, stdin=b""):
    command = [sys.executable, "-c", "from vera_retriever.cli.main import main; main()", "read", *arguments]
    done = subprocess.run(
        command, input=stdin, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=False
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_json_is_a_flat_list_of_rows_and_nothing_else():
    # MuPDF complains about the unknown operator, and would do so on standard output.
    status, output, _ = vera_read("-", "--json", stdin=text_pdf(NOTICE, LEFT).replace(b"\nQ\n", b"\nZ\n"))
    rows = json.loads(output)
    assert status == 0
    assert [(row["page"], row["text"]) for row in rows] == [(1, t) for t in NOTICE] + [(2, t) for t in LEFT]
    assert list(rows[0]) == ["page", "text", "box"]
    assert rows[0]["box"][0] == pytest.approx(40 / 420, abs=0.002)


def test_a_bad_file_in_a_folder_is_reported_and_the_rest_are_read(tmp_path):
    (tmp_path / "bad.pdf").touch()
    (tmp_path / "good.md").write_text("# Marées\n", encoding="utf-8")
    status, output, errors = vera_read(tmp_path)
    assert status == 1
    assert output.splitlines() == [f"--- {tmp_path / 'good.md'}, page 1 ---", "# Marées"]
    assert errors.splitlines()[-1] == f"vera: {tmp_path / 'bad.pdf'}: the file is empty."


def test_skipped_files_are_no_error_and_a_missing_one_does_not_stop_the_rest(tmp_path):
    (tmp_path / "deck.key").touch()
    (tmp_path / "good.md").write_text("Oak.")
    status, output, errors = vera_read(tmp_path)
    assert (status, output.splitlines()[-1], errors.count("1 .key")) == (0, "Oak.", 1)
    status, output, errors = vera_read("absent.pdf", tmp_path / "good.md")
    assert (status, output.splitlines()[-1]) == (1, "Oak.")
    assert errors.splitlines()[-1] == "vera: absent.pdf: no such file or folder."
