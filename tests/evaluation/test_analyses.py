import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from tests.evaluation.conftest import QUICK
from vera_retriever.errors import UsageError
from vera_retriever.model.profiles import HeadProfile

pytestmark = pytest.mark.model


def test_calibrate_reports_what_it_wrote(calibrated):
    printed = calibrated[1]
    profile = HeadProfile.load(printed["profile"])
    scores = np.array(profile.scores)
    assert printed["threshold"] == pytest.approx((scores.max() + scores.min()) / 2)
    assert [top["score"] for top in printed["top"]] == sorted(scores.ravel())[::-1][:5]
    assert "towns (6)" in profile.origin
    assert printed["held_out"]["towns"]["questions"] == 2
    assert Path(printed["heat_map"]).read_bytes().startswith(b"\x89PNG")


def test_calibrate_adds_generated_pages_on_request(vera, questions, calibrated, tmp_path):
    command = "calibrate", calibrated[0], "--out", tmp_path / "heads.json", "--limit", 4, *QUICK
    assert list(vera(*command)["held_out"]) == ["generated pages"]
    assert list(vera(*command, "--data", questions, "--generated")["held_out"]) == [
        "towns",
        "generated pages",
    ]


def test_calibrate_checks_where_it_will_write_first(vera, tmp_path):
    with pytest.raises(UsageError, match="--out"):
        vera("calibrate", "no/model", "--out", tmp_path / "missing" / "heads.json")


def test_masking_changes_answers(vera, questions, calibrated, tiny):
    report = vera("analyse", "masking", questions, "--limit", 2, "--draws", 2, *tiny)
    assert report["masked"]["VER"] == [top["head"] for top in calibrated[1]["top"]]
    answers = {}
    for result in report["results"]:
        answers.setdefault(result["method"], []).append(result["answer"])
    plain = answers.pop("none")
    assert len(answers) == 3
    assert plain not in answers.values()


def test_a_set_correlates_perfectly_with_itself_only(vera, questions, tiny):
    sets = questions, f"{questions}:name=same", f"{questions}:join=2"
    row = vera("analyse", "correlation", *sets, *tiny)["spearman"]["towns"]
    assert row["same"]["value"] == pytest.approx(1)
    assert row["towns join=2"]["value"] < 0.999


def test_profiles_show_which_layer_was_changed(vera, questions, calibrated, tmp_path):
    tuned = shutil.copytree(calibrated[0], tmp_path / "tuned")
    weights = load_file(tuned / "model.safetensors")
    [name] = [name for name in weights if name.endswith("text_model.layers.3.self_attn.q_proj.weight")]
    save_file(weights | {name: -weights[name]}, tuned / "model.safetensors", {"format": "pt"})
    before = calibrated[1]["profile"]
    after = vera("calibrate", tuned, "--out", tmp_path / "after.json", "--data", questions, *QUICK)["profile"]
    old, new = (HeadProfile.load(path).scores for path in (before, after))
    assert [a == b for a, b in zip(old, new, strict=True)] == [True, True, True, False]

    change = vera("analyse", "profiles", before, after, "--out", tmp_path)["change"]
    assert change["mean_score"] == [np.max(old), np.max(new)]
    assert change["spearman"] < 1
    same = vera("analyse", "profiles", before, before, "--out", tmp_path)["change"]
    assert (same["improved"], same["new_heads"], same["spearman"]) == (0, 0, pytest.approx(1))


def test_sweep_applies_each_value(vera, questions, tiny, tmp_path):
    varied = "--vary", "top_patches=1,64", "--vary", "density=0.25,1"
    report = vera("analyse", "sweep", questions, "--limit", 1, "--answers", *varied, *tiny)
    table = report["sets"]["towns"]["overall"]
    assert table["paper:top_patches=1"]["text_returned"]["value"] < 0.9
    assert table["paper:top_patches=64"]["text_returned"]["value"] == 1
    assert table["none:density=0.25"]["tokens"]["value"] > table["none:density=1"]["tokens"]["value"]
    assert (tmp_path / "sweep-density.png").exists()


def test_length_runs_needles_and_padded_sets_in_both_forms(vera, questions, tiny):
    sizes = "--characters", 1600, "--characters", 3000
    sets = vera("analyse", "length", questions, *sizes, "--limit", 1, *tiny)["sets"]
    assert list(sets) == ["needle length=1600", "needle length=3000", "towns pad=1600", "towns pad=3000"]
    as_text = [summary["overall"]["text"]["tokens"]["value"] for summary in sets.values()]
    assert as_text[0] < as_text[1]
    assert as_text[2] < as_text[3]
    assert all("f1" in summary["overall"]["none"] for summary in sets.values())
