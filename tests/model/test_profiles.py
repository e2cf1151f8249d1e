import json
import shutil
from pathlib import Path

import pytest

from tests.model.tiny import save_tiny
from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.profiles import HeadProfile, find_profile

PUBLISHED = {
    "Qwen/Qwen3-VL-8B-Instruct": (24, 29),
    "Qwen/Qwen3-VL-8B-Thinking": (22, 4),
    "zai-org/GLM-4.1V-9B-Thinking": (2, 15),
    "THUDM/GLM-4.1V-9B-Thinking": (2, 15),
}


def on_the_hub(name):
    return Checkpoint(name, Path("not-downloaded"), "qwen3_vl")


@pytest.fixture
def calibrated(tiny_folder, tmp_path):
    checkpoint = Checkpoint.find(tiny_folder("idefics3"))
    profile = HeadProfile(
        checkpoint.name, 4, 4, [(3, 1), (0, 2)], "test", [(1, 1)], weights=checkpoint.weights
    )
    profile.save(tmp_path / "heads.json")
    return profile, tmp_path / "heads.json"


@pytest.mark.parametrize(("name", "best"), PUBLISHED.items())
def test_published_heads_are_found_by_name_and_marked(name, best):
    profile = find_profile(on_the_hub(name.lower()))
    assert profile.heads[0] == best
    assert "Published" in profile.origin and "not measured" in profile.origin


def test_published_heads_equal_the_authors_lists(shared):
    for name, facts in json.loads((shared / "models/published_heads.json").read_text())["models"].items():
        profile = find_profile(on_the_hub(name))
        assert [list(head) for head in profile.heads] == facts["lists"][facts["default_list"]]["heads"]
        assert (profile.layers, profile.heads_per_layer) == (facts["layers"], facts["heads_per_layer"])


@pytest.mark.parametrize(
    "path", ["Qwen3-VL-8B-Thinking", "models--Qwen--Qwen3-VL-8B-Thinking/snapshots/1f2e"]
)
def test_a_local_copy_of_a_published_model_is_known_by_its_path(tiny_folder, tmp_path, path):
    folder = shutil.copytree(tiny_folder("qwen3_vl_thinking"), tmp_path / path)
    assert find_profile(Checkpoint.find(folder)).model == "Qwen/Qwen3-VL-8B-Thinking"


def test_a_profile_fits_any_copy_of_its_weights(calibrated, tmp_path):
    profile, path = calibrated
    copy = shutil.copytree(profile.model, tmp_path / "renamed")
    assert find_profile(Checkpoint.find(copy), path) == profile


def test_a_profile_for_another_model_is_refused(calibrated, tmp_path):
    profile, path = calibrated
    same_name = save_tiny("idefics3", tmp_path / Path(profile.model).name, seed=1)
    for other in (Checkpoint.find(same_name), on_the_hub("Qwen/Qwen3-VL-8B-Instruct")):
        with pytest.raises(ModelError, match=r"was calibrated for .* Run: vera calibrate"):
            find_profile(other, path)


def test_a_model_without_a_profile_gets_the_command(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder("idefics3"), tmp_path / "my model")
    with pytest.raises(ModelError, match=r"vera calibrate '.*my model' --out heads\.json"):
        find_profile(Checkpoint.find(folder))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3, "new": 1}, "format 3. Upgrade"),
        ({"heads": []}, "empty"),
        ({"heads": [[4, 0]]}, r"no head \(4, 0\)"),
        ({"question_heads": [[0, -1]]}, r"no head \(0, -1\)"),
        ({"heads": [[float("inf"), 0]]}, "not a head profile"),
        ({"heads": [1, 2]}, "not a head profile"),
    ],
)
def test_a_faulty_profile_is_refused(calibrated, change, message):
    _, path = calibrated
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ModelError, match=message):
        HeadProfile.load(path)


@pytest.mark.parametrize("junk", [b"", b"\x89PNG\xff", b"[]", b"7", b"{}", b'{"format": 1}'])
def test_junk_is_refused(tmp_path, junk):
    (tmp_path / "heads.json").write_bytes(junk)
    with pytest.raises(ModelError, match="not a head profile"):
        HeadProfile.load(tmp_path / "heads.json")


def test_a_missing_profile_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"absent\.json: No such file"):
        HeadProfile.load(tmp_path / "absent.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_saved_again_by_an_editor_still_loads(calibrated, encoding):
    profile, path = calibrated
    path.write_text(path.read_text(), encoding=encoding)
    assert HeadProfile.load(path) == profile
