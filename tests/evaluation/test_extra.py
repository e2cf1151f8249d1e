import subprocess
import sys

import pytest


def without_the_extra(*arguments):
    program = "import sys; sys.modules['bm25s'] = None; from vera_retriever.cli.main import main; main()"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("command", [["eval", "questions"], ["analyse", "profiles", "a.json", "b.json"]])
def test_a_command_that_needs_the_extra_names_it(command):
    done = without_the_extra(*command)
    assert done.returncode == 1
    assert done.stderr == "vera: This command needs bm25s: install vera-retriever with its 'eval' extra.\n"


@pytest.mark.model
def test_calibration_does_not_need_it(tmp_path):
    from tests.model.tiny import save_tiny

    model, out = save_tiny("qwen3_vl", tmp_path / "model"), tmp_path / "heads.json"
    done = without_the_extra("calibrate", model, "--out", out, "--limit", "4", "--set", "resolution=128")
    assert done.returncode == 0 and out.exists() and out.with_suffix(".png").exists(), done.stderr
