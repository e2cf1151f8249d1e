import pytest
import torch
from PIL import Image

from tests.evaluation.tiny_retrievers import save_retriever
from vera_retriever.errors import ModelError
from vera_retriever.evaluation.peers import TextSearch
from vera_retriever.evaluation.visual import LateInteraction, SingleVector, page_scores, patch_map
from vera_retriever.model.backend import Backend
from vera_retriever.models import Models
from vera_retriever.settings import Settings

FLOAT32 = Backend.choose("cpu", "float32")


@pytest.mark.parametrize(
    ("language", "question", "chunks"),
    [
        ("en", "Who was running the shops?", ["Who was the cook?", "She runs a shop."]),
        ("de", "Wer baute die Häuser?", ["Wer mag die Katze?", "Ein Haus steht dort."]),
        ("ar", "أين المدينة؟", ["هذا كتاب قديم", "هذه مدينة كبيرة"]),
        ("zh", "北京的人口是多少？", ["南京在北方的人看来很热。", "北京人口超过两千万。"]),
        ("xx", "Zork?", ["Plugh.", "Zork!"]),
    ],
)
def test_bm25_fits_the_language(language, question, chunks):
    assert TextSearch(chunks, language, Models(Settings())).bm25(question) == [1, 0]


def test_bm25_without_words_keeps_the_order():
    assert TextSearch(["a cat", "a dog"], "en", Models(Settings())).bm25("Why?") == [0, 1]
    assert TextSearch(["a cat", "a dog"], "en", Models(Settings())).bm25("Zebra?") == [0, 1]
    assert TextSearch(["...", "the"], "en", Models(Settings())).bm25("cat") == [0, 1]
    assert TextSearch([], "en", Models(Settings())).bm25("cat") == []


@pytest.mark.model
def test_neural_peers_find_a_paraphrase():
    chunks = ["The soup needs more salt.", "Rain is expected on Monday.", "The firm has 612 employees."]
    search, question = TextSearch(chunks, "en", Models(Settings())), "How many people work for the company?"
    assert search.bm25(question)[0] == 0
    assert [rank(question)[0] for rank in (search.dense, search.hybrid, search.reranked)] == [2, 2, 2]


def painted():
    image = Image.new("RGB", (168, 112), "white")
    image.paste("red", (146, 32, 166, 52))
    return image


@pytest.mark.parametrize("kind", ["colpali", "colqwen2"])
def test_a_painted_square_is_where_the_patch_map_says(kind, tmp_path):
    model = LateInteraction(save_retriever(kind, tmp_path, local=True), FLOAT32)
    page = model.embed_page(painted())
    white = page.vectors[page.is_patch].median(dim=0).values
    heat = patch_map(-white[None], page)
    x0, y0, x1, y1 = heat.boxes[heat.weights.argmax()]
    assert x0 < 156 / 168 < x1
    assert y0 < 42 / 112 < y1


@pytest.mark.parametrize("kind", ["colpali", "colqwen2"])
def test_page_scores_are_those_of_transformers(kind, tmp_path):
    from transformers import AutoProcessor

    model = LateInteraction(save_retriever(kind, tmp_path), FLOAT32)
    pages = [model.embed_page(image) for image in (painted(), Image.new("RGB", (56, 112), "blue"))]
    question = model.embed_question("What was the tax rate?")
    processor = AutoProcessor.from_pretrained(tmp_path)
    expected = [float(processor.score_retrieval([question], [page.vectors])) for page in pages]
    assert page_scores(question, pages) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_a_single_vector_scores_by_cosine(kind, tmp_path):
    folder = save_retriever(kind, tmp_path)
    model = SingleVector(folder, FLOAT32)
    page, question = model.embed_page(painted()), model.embed_question("tax " * 200)
    assert page_scores(question, [page]) == pytest.approx(
        torch.cosine_similarity(question, page.vectors).tolist(), abs=1e-6
    )
    with pytest.raises(ModelError, match="takes: colpali, colqwen2"):
        LateInteraction(folder, FLOAT32)
