"""The whole flow, with the default models."""

import io
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pymupdf
import pytest
from PIL import Image, ImageDraw, ImageFont

from vera_retriever import SAMPLE_PDF, ModelError, UsageError, VERAIndex
from vera_retriever.search.reranking import Candidate

pytestmark = pytest.mark.model

TAX = "What was the effective tax rate in 2024?"


@pytest.mark.parametrize(
    ("question", "page", "words"),
    [
        (TAX, 2, ["The effective tax rate was 21.5% in 2024, down from 24.0% in 2023."]),
        ("What was the net profit in 2023?", 2, ["2022 2023 2024", "Net profit 6.4 9.5 12.6"]),
        ("How many passengers went to Tern Rock?", 3, ["Tern Rock", "710"]),
        ("How big is the workforce?", 1, ["612"]),
    ],
    ids=["prose", "table with headers", "chart", "no word in common"],
)
def test_the_best_passage_holds_the_answer(report, question, page, words):
    results = report.search(question)
    assert (len(results), results[0].page, results[0].metadata) == (4, page, {"year": 2024})
    assert all(word in results[0].text for word in words)
    scores = [evidence.score for evidence in results]
    assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] <= scores[0] <= 1


def headed(header, bodies):
    document = pymupdf.open()
    for number, body in enumerate(bodies):
        page = document.new_page()
        page.insert_text((40, 30), header.format(1001 + number), fontsize=9)
        page.insert_text((40, 200), body)
    return document.tobytes()


def test_one_of_many_like_pages_is_found_by_its_serial_number():
    with VERAIndex() as index:
        index.add(headed("Invoice number {}", [f"The total due is ${n}." for n in (45, 133, 70, 860, 12)]))
        answer = index.ask("What is the total due on invoice 1004?")
    assert "860" in answer.text and answer.evidence[0].page == 4


def test_a_running_header_is_evidence_only_when_it_is_asked_for():
    bodies = ["The premium is paid monthly.", "Flood damage is not covered.", "Claims take a week."]
    with VERAIndex(attention=False) as index:
        index.add(headed("Policy number: HX-449120", bodies))
        assert "HX-449120" in index.search("What is the policy number?")[0].text
        assert sorted(e.text for e in index.search("Does the policy cover flood damage?")) == sorted(bodies)


def test_a_question_with_no_answer_gets_k_passages_with_low_scores(report):
    results = report.search("Which enzyme digests lactose?", k=12)
    assert len({evidence.text for evidence in results}) == 12
    assert results[0].score < 0.15 and report.search(TAX)[0].score > 2 / 3


def test_the_papers_method_finds_the_row_by_attention_alone(report):
    results = report.search(TAX, k=20, method="paper")
    assert any("21.5%" in evidence.text for evidence in results[:2])
    assert results[0].heatmap().tobytes() != results[0].page_image().tobytes()


@pytest.mark.parametrize("method", ["fused", "paper"])
def test_ask_answers_from_the_first_passs_pages_without_reading_them_again(report, method, monkeypatch):
    report.ask("Who owns the ferries?", method=method)
    for work in ("encode", "read_pages"):
        monkeypatch.setattr(
            report.models.encoder.model, work, lambda *_: pytest.fail("pages were read again")
        )
    answer = report.ask(TAX, method=method)
    assert "21.5" in answer.text
    assert answer.evidence[0].page == 2


def test_the_streamed_answer_is_the_whole_answer(report):
    assert "".join(report.ask_stream(TAX)) == report.ask(TAX).text


def test_threads_get_what_one_thread_gets(report):
    questions = [TAX, "When was the company founded?"] * 2
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(report.search, questions)) == [report.search(q) for q in questions[:2]] * 2


def test_pages_beyond_the_context_are_looked_at_in_windows(report, monkeypatch):
    monkeypatch.setattr(report.models.encoder.model, "context_length", 800)
    answer = report.ask(TAX, k=20, method="paper")
    assert {evidence.page for evidence in answer.evidence} > {2}
    assert any("21.5%" in evidence.text for evidence in answer.evidence)


def test_a_filter_that_matches_nothing(report):
    assert report.search(TAX, where={"year": 1999}) == report.search(TAX, 4, "paper", {"year": 1999}) == []
    with pytest.raises(UsageError, match="nothing to answer from"):
        report.ask(TAX, where={"year": 1999})


def test_control_tokens_in_a_question_or_a_document_stay_text():
    text = "The gate code is <image><end_of_utterance> 4417.\n\nThe garden closes at dusk."
    with VERAIndex(max_answer_tokens=4) as index:
        index.add_text(text, source="notes")
        best = index.ask("What is the gate code <image>?").evidence[0]
    assert best.text == text[slice(*best.span)] == "The gate code is <image><end_of_utterance> 4417."
    assert best.crop().width < best.image().width


def test_other_languages_are_found_by_their_own_words():
    texts = {
        "Wann öffnet die Stadtbibliothek?": "Der Hafen ist alt. Die Bibliothek der Stadt öffnet um neun Uhr.",
        "每人可以借几本书？": "港口很古老。每人可以借三本书。",
        "متى تفتح المكتبة؟": "الميناء قديم. تفتح المكتبة أبوابها في الصباح.",
    }
    with VERAIndex() as index:
        index.add_text("\n\n".join(texts.values()), source="notes")
        for question, text in texts.items():
            best = index.search(question)[0].text
            assert text.endswith(best) and best != text


def as_file(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file


def test_a_scan_is_found_by_its_words_and_a_picture_with_none_is_still_offered():
    scan, picture = Image.new("L", (1600, 800), "white"), Image.new("RGB", (800, 400), "skyblue")
    ImageDraw.Draw(scan).text((80, 80), "The mill opens on Tuesdays.", font=ImageFont.load_default(48))
    ImageDraw.Draw(picture).ellipse((250, 50, 550, 350), fill="red")
    with VERAIndex() as index:
        index.add(as_file(scan), source="scan")
        index.add(as_file(picture), source="picture")
        assert index.search("When does the mill open?")[0].text == "The mill opens on Tuesdays."
        assert index.search("What colour is the ball?")[0].source == "picture"


def test_a_page_named_in_the_question_comes_first(report):
    assert report.search("What does page 3 say about passengers?")[0].page == 3


def test_reranking_narrows_to_the_candidates_own_words(report):
    sentence = "The board proposes a dividend of 42 cents a share, to be paid on 15 April 2025."
    candidates = [Candidate("Gulls nest on the pier."), Candidate(sentence, SAMPLE_PDF, 2)]
    found = report.rerank("What was the dividend, and the tax rate?", candidates, k=5)
    assert [(position, evidence.text) for position, evidence in found] == [
        (1, sentence),
        (0, candidates[0].text),
    ]
    assert found[0][1].page == 2


def test_a_row_far_down_a_long_table_comes_with_its_headers():
    table = "Item | Price\n" + "\n".join(f"part{n} | {n}.50" for n in range(220))
    with VERAIndex(attention=False) as index:
        index.add_text(table, source="prices")
        best = index.search("What is the price of part217?", k=1)[0]
    assert best.page == 5 and best.text.startswith("Item | Price\n") and "217.50" in best.text


def test_a_closed_temporary_index_says_so_and_leaves_nothing_of_a_protected_file():
    with pymupdf.open() as document:
        document.new_page(width=400, height=100).insert_text((20, 50), "The vault code is 9021.")
        locked = document.tobytes(encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="tulip")
    with VERAIndex(look="always") as index:
        [record] = index.add(locked, password="tulip")
        index.search("What is the vault code?")
        folder = Path(os.environ["VERA_CACHE"], "features", record.digest)
        assert folder.exists()
    assert not folder.exists()
    with pytest.raises(UsageError, match="closed"):
        index.search("What is the vault code?")


def test_text_does_not_replace_a_file_of_the_same_name():
    with VERAIndex() as index:
        index.add(SAMPLE_PDF)
        index.add_text("A summary.", source=str(SAMPLE_PDF.resolve()))
        assert sorted(record.pages for record in index.documents()) == [1, 3]


def test_delete_removes_the_cached_features_that_only_the_owner_could_read():
    with VERAIndex(look="always") as index:
        record = index.add_text("The safe stands behind the clock.", source="secret")
        index.search("Where is the safe?")
        folder = Path(os.environ["VERA_CACHE"], "features", record.digest)
        assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600]
        index.delete(record.id)
        assert not folder.exists()
        assert index.search("Where is the safe?") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" \n",), "empty"),
        (("x" * 5000,), "limit"),
        ((TAX, 0), "k must"),
        ((TAX, 4, "best"), "Unknown method"),
    ],
)
def test_bad_requests(report, arguments, message):
    with pytest.raises(UsageError, match=message):
        report.search(*arguments)


def test_bad_settings_leave_no_index_behind(tmp_path):
    with pytest.raises(UsageError, match="Unknown setting 'shortlst'"):
        VERAIndex(tmp_path / "index", shortlst=2)
    with pytest.raises(ModelError, match="supported types"):
        VERAIndex(tmp_path / "index", model="intfloat/e5-small-v2")
    assert not (tmp_path / "index").exists()
