"""Devices that the tests' machine lacks, as far as a processor can stand in for them."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.model.stock import noise
from vera_retriever.errors import ModelError
from vera_retriever.model import backend, loading
from vera_retriever.model.backend import Backend
from vera_retriever.model.loading import load_model
from vera_retriever.model.text import load_cross_encoder, load_embedder
from vera_retriever.settings import Settings


@pytest.mark.model
def test_on_a_mac_no_model_runs_or_loads_while_another_runs(tiny_folder, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(loading, "_loaded", {})
    model = load_model(tiny_folder("idefics3"), "cpu", "float32")
    embedder = load_embedder(Settings().embedder, "cpu", "float32")
    cross_encoder = load_cross_encoder(Settings().cross_encoder, "cpu", "float32")
    running, finish = threading.Event(), threading.Event()
    model.family.model.model.vision_model.register_forward_pre_hook(
        lambda *_: (running.set(), finish.wait(30), None)[2]
    )
    with ThreadPoolExecutor(4) as pool:
        pool.submit(model.encode, noise(model.family.image_size(595, 842, 128), 0))
        assert running.wait(30)
        others = [
            pool.submit(embedder.embed_query, "Oak"),
            pool.submit(cross_encoder.score, "Oak", ["Elm"]),
            pool.submit(lambda: load_model(tiny_folder("idefics3"), "cpu", "bfloat16").identity),
        ]
        done_meanwhile = wait(others, timeout=1).done
        finish.set()
    assert not done_meanwhile
    assert all(len(other.result()) for other in others)


def test_a_gpu_that_gives_memory_but_cannot_compute_is_passed_over(monkeypatch, caplog, request):
    old_gpu = torch.device("meta")  # It too makes tensors, and fails when a result is needed.
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: old_gpu)
    backend._default_device.cache_clear()
    request.addfinalizer(backend._default_device.cache_clear)
    assert Backend.choose() == Backend.choose() == Backend.choose("cpu")
    assert caplog.text.count("Running on the CPU") == 1
    with pytest.raises(ModelError, match="Device 'meta' cannot be used"):
        Backend.choose("meta")


@pytest.mark.parametrize(
    ("platform", "build", "driver", "text", "vision"),
    [
        ("linux", "2.14.1", None, "cpu", "cpu"),
        ("linux", "2.14.1", "nvidia-smi", "gpu", "gpu"),
        ("linux", "2.14.1+xpu", None, "cpu", "gpu"),
        ("darwin", "2.14.1", None, "cpu", "gpu"),
    ],
)
def test_torch_is_asked_for_a_gpu_wherever_there_may_be_one(
    monkeypatch, platform, build, driver, text, vision
):
    with monkeypatch.context() as patch:
        patch.setattr(Backend, "choose", lambda _: Backend(torch.device("cuda"), torch.bfloat16))
        patch.setattr("sys.platform", platform)
        patch.setattr(loading, "version", lambda _: build)
        patch.setattr("shutil.which", lambda _: driver)
        patch.setattr(Path, "exists", lambda _: False)
        chosen = ["cpu" if loading.is_processor(None, any_gpu=each) else "gpu" for each in (False, True)]
    assert chosen == [text, vision]


@pytest.mark.model
def test_pages_encoded_on_one_machine_serve_another(tiny_folder, monkeypatch):
    def load_on(device, dtype, **options):
        monkeypatch.setattr(Backend, "choose", lambda *_: Backend(torch.device(device), dtype))
        return load_model(tiny_folder("idefics3"), options=options)

    there, here = load_on("cuda", torch.bfloat16, device_map="cpu"), load_on("cpu", torch.float32)
    assert there is not here and there.identity == here.identity
    image = noise(here.family.image_size(595, 842, 128), 0)
    theirs, ours = (here.read_pages([model.encode(image)]).keys[-1] for model in (there, here))
    assert np.linalg.norm(theirs - ours) / np.linalg.norm(ours) < 0.1
