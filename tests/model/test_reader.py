"""The reader in 8 bits, beside stock transformers in float32."""

import numpy as np
import pytest
import torch
import transformers

from vera_retriever.errors import ModelError
from vera_retriever.model.checkpoint import Checkpoint
from vera_retriever.model.int8.t5 import Int8T5
from vera_retriever.model.reader import Reader, load_reader
from vera_retriever.settings import Settings

pytestmark = pytest.mark.model


def test_the_converted_model_gives_what_transformers_gives(tmp_path, monkeypatch):
    monkeypatch.setenv("VERA_CACHE", str(tmp_path / "cache"))
    shape = {"d_model": 64, "d_kv": 16, "d_ff": 96, "num_layers": 2, "num_heads": 3, "vocab_size": 200}
    config = transformers.T5Config(feed_forward_proj="gated-gelu", decoder_start_token_id=0, **shape)
    torch.manual_seed(0)
    stock = transformers.T5ForConditionalGeneration(config).eval()
    for name, weight in stock.named_parameters():
        if "relative_attention_bias" in name or "layer_norm" in name:
            weight.data += torch.randn_like(weight) * (3 if "bias" in name else 0.3)
    stock.lm_head.weight = torch.nn.Parameter(torch.randn(200, 64))
    stock.save_pretrained(tmp_path / "model")
    text, written = np.random.default_rng(0).integers(2, 200, (2, 150)).tolist()
    model = Int8T5(Checkpoint.find(tmp_path / "model"), None)
    memory = model.encode(text)
    for length in (0, 1, 30):
        exact = stock(torch.tensor([text]), decoder_input_ids=torch.tensor([[0, *written[:length]]])).logits
        ours = model.next_logits(memory, written[:length])
        assert np.corrcoef(ours, exact[0, -1].detach())[0, 1] > 0.998


def test_the_reader_tells_a_text_that_answers_from_one_that_does_not():
    reader, text = load_reader(Settings().reader, None), "The ferry left at noon </s> with forty cars."
    reading = reader.read("How many cars were on the ferry?", text)
    assert reading.words == "forty" and reading.answerable > 0.5 and reading.is_whole
    assert reader.read("Who built the lighthouse?", text).answerable < 0.5


def test_another_kind_of_model_is_refused_as_the_reader():
    with pytest.raises(ModelError, match="Flan-T5"):
        Reader(Settings().embedder, None)
