"""The text models in 8 bits, beside stock transformers in float32."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers

from vera_retriever import SAMPLE_PDF
from vera_retriever.documents import ReadOptions, find_sources, read_document
from vera_retriever.errors import ModelError
from vera_retriever.model.int8.graph import quantise
from vera_retriever.model.int8.runtime import thread_count
from vera_retriever.model.text import CrossEncoder, Embedder, load_cross_encoder, load_embedder
from vera_retriever.settings import Settings
from vera_retriever.units.splitting import split_units

QUESTIONS = ["What was the effective tax rate?", "Which ferry is the newest?", "How many people work there?"]
WORDS = "the ferry left at noon and came back in the evening with forty cars".split()
TEXTS = ["the ferry left at noon", "forty cars came back", "", "evening " * 600]


@pytest.fixture(scope="module")
def sentences():
    pages = read_document(find_sources(SAMPLE_PDF)[0], ReadOptions(ocr="never")).pages
    return [unit.text for unit in split_units(pages)]


def save_tiny(folder, kind="Bert", words=WORDS, dtype=torch.float32, **changes):
    tokens = dict.fromkeys(["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *words])
    inputs = ["input_ids", "attention_mask"] + ["token_type_ids"] * (kind == "Bert")
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary, model_input_names=inputs).save_pretrained(folder)
    shape = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 53}
    shape |= {"max_position_embeddings": 514, "initializer_range": 0.15, "pad_token_id": 1}
    config = getattr(transformers, f"{kind}Config")(vocab_size=len(tokens), num_labels=2, **shape | changes)
    torch.manual_seed(0)
    model = getattr(transformers, f"{kind}ForSequenceClassification")(config)
    model.to(dtype).save_pretrained(folder, max_shard_size="100KB")
    return str(folder)


@pytest.mark.model
def test_the_default_models_rank_as_they_do_in_float32(sentences):
    def scores(dtype):
        embedder = load_embedder(Settings().embedder, "cpu", dtype)
        cross_encoder = load_cross_encoder(Settings().cross_encoder, "cpu", dtype)
        vectors = embedder.embed_passages(sentences)
        return [vectors @ embedder.embed_query(question) for question in QUESTIONS] + [
            cross_encoder.score(question, sentences) for question in QUESTIONS
        ]

    for ours, exact in zip(scores("auto"), scores("float32"), strict=True):
        assert 0.98 < np.corrcoef(ours, exact)[0, 1] < 1 and ours.argmax() in np.argsort(-exact)[:2]


@pytest.mark.model
def test_no_text_changes_the_result_of_another(sentences):
    embedder, scorer = (
        load_embedder(Settings().embedder, "cpu"),
        load_cross_encoder(Settings().cross_encoder, "cpu"),
    )
    texts = [*sentences[:5], sentences[0]]
    for run in (embedder.embed_passages, lambda texts: scorer.score(QUESTIONS[0], texts)):
        assert np.array_equal(run(texts), np.concatenate([run([text]) for text in texts]))


@pytest.mark.model
@pytest.mark.parametrize(
    ("kind", "changes", "converted"),
    [
        ("Bert", {}, True),
        ("Bert", {"dtype": torch.bfloat16}, True),
        ("XLMRoberta", {"type_vocab_size": 1}, True),
        ("Bert", {"hidden_act": "relu"}, False),
        ("Electra", {}, False),
    ],
)
def test_other_models_give_what_transformers_gives(tmp_path, monkeypatch, kind, changes, converted):
    monkeypatch.setenv("VERA_CACHE", str(tmp_path / "cache"))
    name = save_tiny(tmp_path / "model", kind, **changes)
    ours, exact = (Embedder(name, "cpu", dtype).embed_passages(TEXTS) for dtype in ("auto", "float32"))
    assert np.abs(ours - exact).max() < 0.02
    ours, exact = (CrossEncoder(name, "cpu", dtype).score("noon", TEXTS) for dtype in ("auto", "float32"))
    assert np.abs(ours - exact).max() < 0.06
    assert len(list(tmp_path.rglob("*.onnx"))) == 2 * converted


@pytest.mark.model
@pytest.mark.parametrize("pooling", ['{"pooling_mode_cls_token": true}', '{"pooling_mode": "cls"}'])
def test_an_embedder_that_pools_by_its_first_token_is_run_so(tmp_path, pooling):
    name = save_tiny(tmp_path)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling" / "config.json").write_text(pooling)
    tokens = transformers.AutoTokenizer.from_pretrained(name)(TEXTS[0], return_tensors="pt")
    first = transformers.AutoModel.from_pretrained(name)(**tokens).last_hidden_state[0, 0].detach().numpy()
    for dtype in ("auto", "float32"):
        assert Embedder(name, "cpu", dtype).embed_query(TEXTS[0]) @ first / np.linalg.norm(first) > 0.998


@pytest.mark.model
def test_a_conversion_is_kept_and_mended_and_needs_no_disk(tmp_path, monkeypatch):
    name, stages = save_tiny(tmp_path / "model"), []

    def embed(_=None):
        stages.clear()
        return (
            Embedder(name, "cpu", report=lambda stage, *_: stages.append(stage)).embed_query("noon").tolist()
        )

    monkeypatch.setenv("VERA_CACHE", str(tmp_path / "cache"))
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(embed, range(4))
    assert others == [first] * 3
    (kept,) = (tmp_path / "cache").glob("models/*/*")
    assert embed() == first and not stages
    sound = kept.read_bytes()
    for damaged in (b"", sound[:5000], sound[:-9000] + bytes(100) + sound[-8900:]):
        kept.write_bytes(damaged)
        assert embed() == first and stages[0].startswith("Converting") and kept.read_bytes() == sound
    monkeypatch.setenv("VERA_CACHE", str(kept / "under a file"))
    assert embed() == first


@pytest.mark.model
@pytest.mark.parametrize("pattern", ["tokenizer.json", "*1-of-*.safetensors"])
def test_a_damaged_model_gets_one_line(tmp_path, pattern):
    name = save_tiny(tmp_path)
    next(tmp_path.glob(pattern)).write_bytes(b"version https://git-lfs")
    with pytest.raises(ModelError, match=r"\A[^\n]*(damaged|cannot be loaded)[^\n]*\Z"):
        Embedder(name, "cpu")


@pytest.mark.model
def test_a_vocabulary_tells_whether_an_embedder_is_multilingual(tmp_path):
    assert not load_embedder(Settings().embedder).is_multilingual
    name = save_tiny(tmp_path, words=[*WORDS, *"паром ушел в полдень 渡 轮 عبارة".split()])
    assert Embedder(name, "cpu").is_multilingual and Embedder(name, "cpu", "float32").is_multilingual


@pytest.mark.model
def test_adding_and_searching_the_text_import_neither_torch_nor_transformers(tmp_path):
    program = f"""
import sys
sys.modules.update(torch=None, transformers=None)
from vera_retriever import SAMPLE_PDF, VERAIndex
VERAIndex({str(tmp_path / "index")!r}, device="cpu").add(SAMPLE_PDF)
print(VERAIndex({str(tmp_path / "index")!r}, device="cpu", attention=False).search({QUESTIONS[0]!r})[0].text)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "tax rate" in result.stdout and not result.stderr, result.stderr


@pytest.mark.parametrize("inputs", [1, 7, 64])
def test_no_pair_of_weights_can_overflow_16_bits(inputs):
    weight = np.random.default_rng(0).normal(0.5, 1, (inputs, 500)).astype(np.float32)
    weight[:, 0] = 0
    integers, scales = quantise(weight)
    assert np.abs(integers[0:-1:2].astype(int) + integers[1::2]).max(initial=0) * 255 < 2**15
    assert (np.abs(integers * scales - weight) <= scales * 0.501).all()


@pytest.mark.parametrize(
    ("asked", "threads"), [("2", 2), ("3,1", 3), ("64", 4), ("", 4), ("0", 4), ("many", 4)]
)
def test_threads_keep_to_the_cores_and_to_omp_num_threads(monkeypatch, asked, threads):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 4, 5}, raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert thread_count() == threads
