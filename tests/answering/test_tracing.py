"""The heads say where an answer's words came from."""

import pytest

from vera_retriever import VERAIndex
from vera_retriever.answering import tracing
from vera_retriever.vision.attribution import word_sources

pytestmark = pytest.mark.model

TEXTS = ["The ferry was built in Gdansk.", "The tug is painted orange.", "The pilot is Ingrid Solheim."]


@pytest.fixture(scope="module")
def harbour():
    with VERAIndex() as index:
        index.add_text(
            "# Port\n\n## Ferries\n\nEach ferry has a crew of 12.\n\n"
            "## Tugs\n\nEach tug has a crew of 12.\n\n## Pilots\n\nThe pilot is Ingrid Solheim."
        )
        yield index


def test_each_word_is_traced_to_the_text_that_gave_it(harbour):
    model, heads = harbour.models.encoder.model, harbour.models.heads.at_moment
    answer = "Ingrid Solheim <image> steers a ferry built in Gdansk"
    shares = dict(word_sources(model, heads, "Who steers what?", TEXTS, answer))
    assert [shares[word].argmax() for word in ("Solheim", "Gdansk")] == [2, 0]


def test_the_heads_choose_between_places_with_the_same_value_and_only_then(harbour, monkeypatch):
    asked, sources = [], tracing.sources
    monkeypatch.setattr(tracing, "sources", lambda *given: asked.append(given[1]) or sources(*given))
    [citation] = harbour.cite("What crew does a tugboat have?", "12")
    assert citation.supported and "tug" in citation.evidence.text
    assert harbour.cite("Who is the pilot?", "Ingrid Solheim")[0].supported
    assert asked == ["12"]
    assert tracing.tracer_for(VERAIndex(harbour.path, attention=False).models) is None
