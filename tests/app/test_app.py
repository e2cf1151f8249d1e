"""The app in headless Chromium. Set VERA_SCREENSHOTS to a folder to keep pictures of each step."""

import io
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.app.files import highlighted_text, pdf_of
from tests.app.running import ENDLESS, PATIENCE, TAX, eventually

pytestmark = pytest.mark.model

MARKUP = "<b id=bold>Gulls</b> nest in **May** {{7}} ${6*7}"
ARABIC = "تغادر العبارة الليلية الميناء في الساعة الحادية عشرة."
LAPTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {
    "viewport": {"width": 390, "height": 780},
    "is_mobile": True,
    "has_touch": True,
    "color_scheme": "dark",
}
OFFLINE = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync""".split()
OFFLINE.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def visit():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not installed")

    @contextmanager
    def visit(url, screen):
        with browser.new_context(permissions=["clipboard-read", "clipboard-write"], **screen) as context:
            page, requested, errors = context.new_page(), [], []
            page.set_default_timeout(PATIENCE * 1000)
            page.on("request", lambda request: requested.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(url)
            yield page
        assert errors == []
        assert [address for address in requested if not address.startswith((url, "blob:"))] == []

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield visit
        browser.close()


@pytest.fixture
def page(visit, server, client):
    with visit(server.url, LAPTOP) as page:
        expect(page.locator("#add")).to_be_visible()
        yield page


def keep(page, name):
    if folder := os.environ.get("VERA_SCREENSHOTS"):
        page.wait_for_timeout(500)
        page.screenshot(path=Path(folder, f"{name}.png"))


def ask(page, question, mode="Answer"):
    page.get_by_label("What to show").select_option(label=mode)
    page.get_by_placeholder("Ask a question").fill(question)
    page.keyboard.press("Enter")
    return page.locator(".turn").nth(page.locator(".turn").count() - 1)


def upload(page, name, content):
    page.locator("#files").set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def yellowness(page, element):
    shot = Image.open(io.BytesIO(page.screenshot(clip=element.bounding_box()))).convert("RGB")
    return np.median(np.asarray(shot).astype(int) @ [1, 0, -1])


def test_an_answer_leads_to_its_place_and_can_be_taken_away(server, page):
    keep(page, "start")
    server.llm.replies = ["It was 21.5% [1]. It will be 93% next year [1]."]
    turn = ask(page, TAX)
    expect(turn.locator(".unsupported")).to_contain_text("93%")
    expect(turn.locator("mark")).to_have_text("not supported by the documents")
    number, best = page.get_by_label("Page number"), page.locator(".highlight.chosen").first
    expect(number).to_have_value("2")
    expect(page.get_by_alt_text("Page 2")).to_be_visible()
    expect(page.locator(".sheet .rank")).to_have_text(["1", "2", "3", "4"])
    strong = yellowness(page, best)
    turn.get_by_role("button", name=re.compile("^Passage 4")).click()
    expect(page.locator(".sheet .rank.chosen")).to_have_text("4")
    # Its first row may be another passage's too.
    assert strong > 100 and yellowness(page, page.locator(".highlight.chosen").last) < strong / 2

    number.fill("1")
    number.press("Enter")
    expect(page.get_by_alt_text("Page 1")).to_be_in_viewport(ratio=0.5)
    turn.get_by_role("button", name="Source 1: report.pdf, page 2").click()
    expect(best).to_be_in_viewport(ratio=1)
    expect(page.locator(".sheet .rank.chosen")).to_have_text("1")
    keep(page, "answer")
    for screen in ({"width": 1024, "height": 600}, LAPTOP["viewport"]):
        page.set_viewport_size(screen)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        expect(best).to_be_in_viewport(ratio=1)
        expect(number).to_have_value("2")
    width = best.bounding_box()["width"]
    page.keyboard.press("+")
    assert best.bounding_box()["width"] == pytest.approx(1.25 * width, abs=1)
    page.keyboard.press("0")
    page.keyboard.press("n")
    expect(number).to_have_value("3")

    turn.get_by_label("Copy the answer").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "21.5%" in copied and "not supported" in copied and copied.endswith("Source: report.pdf, page 2")
    with page.expect_download() as download:
        page.get_by_label("Download the highlighted PDF").click()
    assert "21.5%" in highlighted_text(download.value.path().read_bytes())
    page.keyboard.press("/")
    expect(page.get_by_placeholder("Ask a question")).to_be_focused()


def test_questions_wait_their_turn_can_be_stopped_and_outlast_a_reload(server, client, page):
    server.llm.replies = [
        ENDLESS,
        "It was 21.5% [1].",
        "What was the tax rate in 2023?",
        "It was 24.0%.",
    ]
    first, second = ask(page, "What is the dividend?"), ask(page, TAX)
    expect(first).to_contain_text("Writing the answer")
    expect(second).to_contain_text("Waiting")
    expect(first).not_to_contain_text("downloads")
    eventually(lambda: server.llm.bodies)
    keep(page, "waiting")
    page.get_by_role("button", name="Stop").click()
    expect(first).to_contain_text("Stopped.")
    expect(second.locator(".answer")).to_contain_text("21.5%")
    expect(ask(page, "And in 2023?")).to_contain_text("Understood as: What was the tax rate in 2023?")
    assert client.get("status").json()["jobs"]["answers"] == 0
    page.reload()
    expect(page.locator(".turn .answer")).to_contain_text(["21.5%", "24.0%"])
    expect(first.locator(".answer")).to_have_count(0)


def test_files_are_queued_unlocked_told_apart_and_removed(server, client, page):
    names = page.locator("#documents .name > span")
    with FileLock(server.index / "locks/writer"):  # Holds the first file while the others are added.
        upload(page, "invoice.pdf", pdf_of("The invoice is for 310 dollars."))
        upload(page, "invoice.pdf", pdf_of("The invoice is for 95 dollars.", password="elm"))
        upload(page, "broken.pdf", b"%PDF-1.7 cut short")
        expect(page.locator("#uploads li")).to_have_count(3)
    expect(page.locator("#uploads .problem")).to_contain_text("broken.pdf")
    page.get_by_text("Language of scans").click()
    expect(page.get_by_label("English")).to_be_checked()
    keep(page, "locked")
    page.get_by_label("Password of invoice.pdf").fill("elm")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["invoice (2).pdf", "invoice.pdf", "report.pdf"])

    page.get_by_label("Search in").select_option(label="invoice (2).pdf")
    turn = ask(page, "How much is the invoice?", "Passages only")
    expect(turn.locator(".quote")).to_have_text(["The invoice is for 95 dollars."])
    expect(page.locator("#shown-name")).to_have_text("invoice (2).pdf")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Remove invoice (2).pdf").click()
    expect(names).to_have_text(["invoice.pdf", "report.pdf"])
    expect(page.locator("#viewer")).to_contain_text("invoice (2).pdf is no longer in the index")
    expect(ask(page, "How much is the invoice?", "Passages only")).to_contain_text("310 dollars")


def test_a_question_asked_before_any_document_is_kept_for_later(page):
    page.route("**/documents", lambda route: route.fulfill(json=[]))
    page.reload()
    expect(page.get_by_role("button", name="Try the sample report")).to_be_visible()
    ask(page, TAX)
    hint = page.get_by_text("There are no documents to ask yet.")
    expect(hint).to_be_visible()
    expect(page.get_by_role("button", name="Try the sample report")).to_be_visible()
    page.unroute("**/documents")
    expect(hint).to_be_hidden()
    expect(page.get_by_placeholder("Ask a question")).to_have_value(TAX)


def test_a_table_row_is_shown_under_its_headers(page):
    table = ask(page, "What were the wages in 2023?", "Passages only").locator("table").first
    expect(table.locator("th")).to_contain_text(["2022", "2023", "2024"])
    expect(table).to_contain_text("$ million")
    expect(table.locator("td")).to_contain_text(["Wages", "29.5", "31.8", "35.1"])
    keep(page, "table")


def test_markup_stays_text_and_arabic_runs_from_the_right(page):
    upload(page, "<i id=bold>.txt", MARKUP.encode())
    upload(page, "العبارة.txt", ARABIC.encode())
    expect(ask(page, MARKUP, "Passages only").locator(".quote").first).to_have_text(MARKUP)
    assert page.locator("#bold").count() == 0
    page.get_by_label("Search in").select_option(label="العبارة.txt")
    turn = ask(page, "متى تغادر العبارة؟", "Passages only")
    for text in (turn.locator("h2"), turn.locator(".quote")):
        expect(text).to_have_css("direction", "rtl")
    keep(page, "arabic")


def test_on_a_phone_the_passage_is_legible_and_methods_are_compared(visit, server, client):
    client.post("documents", files={"file": ("ferry.pdf", pdf_of("The night ferry leaves at 23:40."))})
    with visit(server.url, PHONE) as page:
        turn = ask(page, TAX)
        expect(turn.get_by_label("Copy the answer")).to_be_in_viewport()
        expect(page.get_by_placeholder("Ask a question")).to_be_in_viewport(ratio=1)
        keep(page, "phone-answer")
        turn.get_by_role("button", name=re.compile("^Source 1")).tap()
        expect(page.locator(".highlight.chosen").first).to_be_in_viewport(ratio=0.95)
        expect(page.get_by_alt_text("Page 2")).to_be_visible()
        assert page.get_by_alt_text("Page 2").bounding_box()["width"] > 390
        keep(page, "phone-page")

        page.get_by_role("button", name="Questions").tap()
        page.get_by_label("Search in").select_option(label="ferry.pdf")
        turn = ask(page, "When does the night ferry leave?", "Compare methods")
        expect(turn.locator("h3")).to_have_text(["Fused", "Text search alone", "Attention alone"])
        expect(turn.locator(".quote")).to_contain_text(["23:40"] * 3)
        assert all(quote.bounding_box()["width"] > 300 for quote in turn.locator(".quote").all())
        keep(page, "phone-compare")
        turn.locator(".place").first.tap()
        expect(page.locator("#shown-name")).to_have_text("ferry.pdf")
        page.get_by_role("button", name="Heat map").tap()
        expect(page.get_by_alt_text("Heat map of page 1")).to_be_visible()
        expect(page.locator("#legend")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        keep(page, "phone-heat")


def test_a_guarded_server_asks_for_its_token_offers_no_changes_and_explains_downloads(visit, guarded):
    with visit(guarded.url, LAPTOP) as page:
        page.get_by_label("This server needs its token").fill("secret")
        page.keyboard.press("Enter")
        page.locator("#documents .name").click()
        expect(page.get_by_alt_text("Page 1")).to_be_visible()
        expect(page.get_by_role("button", name=re.compile("Add files|Remove"))).to_have_count(0)
        held = []
        page.route("**/ask", lambda route: held.append(route))
        expect(ask(page, TAX).locator(".progress")).to_contain_text("downloads the text models")
        page.keyboard.press("Escape")
        expect(page.locator(".turn")).to_contain_text("Stopped.")
        for route in held:
            route.abort()
