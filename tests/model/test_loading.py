import json
import shutil
import subprocess
import sys

import pytest
import torch
from torch import nn
from torch.testing import assert_close
from transformers.quantizers import HfQuantizer, register_quantization_config, register_quantizer
from transformers.utils.quantization_config import QuantizationConfigMixin

from tests.model.stock import noise
from tests.model.tiny import save_tiny
from vera_retriever.errors import ModelError
from vera_retriever.model.backend import Backend
from vera_retriever.model.loading import load_model
from vera_retriever.model.probe import probe


@register_quantization_config("halving")
class HalvingConfig(QuantizationConfigMixin):
    def __init__(self, **_):
        self.quant_method = "halving"


@register_quantizer("halving")
class Halving(HfQuantizer):
    """Like several real quantisers, it leaves `nn.Linear` in place with weights that only it can use."""

    requires_calibration = False
    is_trainable = False

    def is_serializable(self, *_, **__):
        return False

    def _process_model_before_weight_loading(self, model, **_):
        return model

    def _process_model_after_weight_loading(self, model, **_):
        for name, linear in model.named_modules():
            if isinstance(linear, nn.Linear) and ".mlp." in name:
                linear.weight.data /= 2
                linear.register_forward_pre_hook(lambda _, inputs: inputs[0] * 2)
        return model


def attention_of(model, image):
    return probe(model, model.read_pages([model.encode(image)]), "Why?", model.all_heads).at_moment


@pytest.mark.model
def test_a_model_is_loaded_once_for_each_set_of_options(model, kind, tiny_folder):
    assert load_model(str(tiny_folder(kind)), "cpu", "float32") is model
    narrow = load_model(tiny_folder(kind), "cpu", "bfloat16")
    assert narrow.identity != model.identity
    assert narrow.family.model.dtype == torch.bfloat16


@pytest.mark.model
def test_replaced_weights_are_loaded_afresh(tmp_path):
    first = load_model(save_tiny("idefics3", tmp_path, seed=0))
    assert load_model(save_tiny("idefics3", tmp_path, seed=1)).identity != first.identity


@pytest.mark.model
def test_a_token_stays_out_of_cache_keys(tiny_folder):
    assert "hf_secret" not in load_model(tiny_folder("idefics3"), options={"token": "hf_secret"}).identity


@pytest.mark.model
@pytest.mark.parametrize("offloaded", ["tower", "decoder"])
def test_an_offloaded_model_gives_the_same_attention(model, kind, tiny_folder, images, tmp_path, offloaded):
    parts = [f"model.{name}" for name, _ in model.family.model.model.named_children()] + ["lm_head"]
    on_disk = {part: (".vis" in part) == (offloaded == "tower") for part in parts}
    device_map = {part: "disk" if on_disk[part] else "cpu" for part in parts}
    options = {"device_map": device_map, "offload_folder": str(tmp_path)}
    if (kind, offloaded) == ("glm4v", "tower"):
        with pytest.raises(ModelError, match="cannot be offloaded"):
            load_model(tiny_folder(kind), "cpu", "float32", options)
        return
    split = load_model(tiny_folder(kind), "cpu", "float32", options)
    assert any(weight.is_meta for weight in split.family.model.parameters())
    assert_close(attention_of(split, images[1]), attention_of(model, images[1]))

    fastest = load_model(tiny_folder(kind), "cpu", options=options)
    assert (attention_of(fastest, images[1]) >= 0).all()


@pytest.mark.model
def test_a_quantised_model_keeps_its_own_layers(kind, tiny_folder, images):
    folder = tiny_folder(kind)
    quantised = load_model(folder, "cpu", options={"quantization_config": {"quant_method": "halving"}})
    assert isinstance(quantised.family.model.hf_quantizer, Halving)
    plain = load_model(folder, "cpu", str(Backend.choose("cpu").dtype).removeprefix("torch."))
    assert_close(attention_of(quantised, images[1]), attention_of(plain, images[1]))


@pytest.mark.model
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", None, r"config\.json"),
        ("config.json", b"<html>", "is not a model's configuration"),
        (
            "config.json",
            json.dumps({"model_type": "bert"}).encode(),
            "is a 'bert' model. The supported types",
        ),
        ("model.safetensors", None, "cannot be loaded: .*model.safetensors"),
        ("model.safetensors", b"version https://git-lfs", "cannot be loaded"),
        ("chat_template.jinja", None, "has no chat template"),
    ],
)
@pytest.mark.parametrize("dtype", ["auto", "float32"])
def test_a_broken_folder_gets_one_line(tiny_folder, tmp_path, dtype, name, content, message):
    folder = shutil.copytree(tiny_folder("idefics3"), tmp_path / "copy")
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(ModelError, match=message) as caught:
        load_model(folder, dtype=dtype)
    assert "\n" not in str(caught.value)


@pytest.mark.model
def test_a_full_gpu_gets_a_message(tiny_folder, tmp_path, monkeypatch):
    def overflow(*_, **__):
        raise torch.OutOfMemoryError

    model = load_model(tiny_folder("idefics3"), "cpu", "float32")
    monkeypatch.setattr(nn.functional, "linear", overflow)
    with pytest.raises(ModelError, match="ran out of memory"):
        model.encode(noise(model.family.image_size(595, 842, 128), 0))
    monkeypatch.setattr("transformers.AutoModelForImageTextToText.from_pretrained", overflow)
    with pytest.raises(ModelError, match="ran out of memory"):
        load_model(shutil.copytree(tiny_folder("idefics3"), tmp_path / "copy"), "cpu", "float32")


@pytest.mark.model
def test_pickled_weights_are_not_loaded(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder("idefics3"), tmp_path / "copy")
    torch.save(load_model(folder, "cpu", "float32").family.model.state_dict(), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(ModelError, match="safetensors"):
        load_model(folder, "cpu", "float32")


@pytest.mark.model
def test_bad_arguments_get_one_line(tiny_folder, tmp_path):
    with pytest.raises(ModelError, match="not a model folder"):
        load_model(tmp_path / "absent")
    with pytest.raises(ModelError, match="Device 'abacus' cannot be used"):
        load_model(tiny_folder("idefics3"), "abacus")
    with pytest.raises(ModelError, match=r"cannot be loaded: .*devise_map"):
        load_model(tiny_folder("idefics3"), options={"devise_map": "auto"})


@pytest.mark.slow
def test_the_package_needs_none_of_the_other_dependencies():
    absent = (
        "lancedb pyarrow pymupdf pydantic matplotlib obstore platformdirs accelerate ray fastapi"
        " onnx onnxruntime ml_dtypes"
    )
    program = f"""
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys({absent.split()}))
import vera_retriever.model as package
for module in pkgutil.walk_packages(package.__path__, "vera_retriever.model."):
    importlib.import_module(module.name)
print(*sorted({{name.split(".")[1] for name in sys.modules if name.startswith("vera_retriever.")}}))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.split() == ["errors", "model"], result.stderr
