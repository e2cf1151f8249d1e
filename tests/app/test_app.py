"""The app in headless Chromium. Set VERA_SCREENSHOTS to a folder to keep pictures of each step."""

import base64
import io
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import numpy as np
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from vera_retriever import SAMPLE_PDF, UsageError, VERAIndex
from vera_retriever.cli.web.server import serve
from vera_retriever.evidence.drawing import MARKER

pytestmark = pytest.mark.model

TAX = "What was the tax rate in 2024?"
MARKUP = "<b id=bold>Gulls</b> nest in **May** {{7}} ${6*7}"
PATIENCE = 300_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def url():
    with VERAIndex(max_answer_tokens=24) as index, serve(index) as url:
        yield url


@pytest.fixture
def page(url):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not installed")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=offline)
        page = browser.new_page(viewport={"width": 1360, "height": 900})
        page.set_default_timeout(PATIENCE)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(url)
        expect(page.locator("#library").locator(".hint, .library")).to_be_visible()
        yield page
        browser.close()
    assert [address for address in requested if not address.startswith((url, "data:", "blob:"))] == []


def keep(page, name):
    if folder := os.environ.get("VERA_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def ask(page, question, button="Ask"):
    page.get_by_placeholder("Ask a question").fill(question)
    page.get_by_role("button", name=button, exact=True).click()


def upload(page, files):
    page.locator("#upload input[type=file]").set_input_files(files)


def is_highlighted(picture, x, y):
    image = Image.open(io.BytesIO(base64.b64decode(picture.get_attribute("src").partition(",")[2])))
    column, row = round(x * image.width), round(y * image.height)
    spot = np.asarray(image)[row - 5 : row + 5, column - 40 : column + 40].astype(int)
    return (np.abs(spot - MARKER).max(axis=-1) < 25).mean() > 0.3


def test_from_upload_to_highlighted_answer(page):
    keep(page, "empty")
    upload(page, SAMPLE_PDF)
    expect(page.locator("#library li").filter(has_text="sample.pdf")).to_contain_text("3 pages")
    page.evaluate(
        """new MutationObserver(() => (window.seen ??= new Set()).add(reply.innerText))
           .observe(reply, {subtree: true, childList: true, characterData: true})"""
    )
    ask(page, TAX)
    expect(page.locator("#reply .answer")).to_contain_text("21.5")
    first = page.locator("#pages .vera-sheet").first
    expect(first).to_contain_text("sample.pdf, page 2")
    assert is_highlighted(first.locator("img"), 0.5, 0.545)
    assert not is_highlighted(first.locator("img"), 0.5, 0.85)
    seen = page.evaluate("[...seen]")
    assert any("Looking" in text for text in seen), seen
    keep(page, "answer")

    page.get_by_label("Heat map", exact=True).check()
    expect(first.get_by_alt_text("Heat map")).to_be_visible()
    assert not is_highlighted(first.locator("img"), 0.85, 0.545)
    keep(page, "heatmap")
    page.get_by_label("Heat map", exact=True).uncheck()

    ask(page, "Which route had the most passengers?", "Compare methods")
    expect(page.locator(".method h3")).to_have_text(["Fused", "Attention alone", "Text search alone"])
    for column in page.locator(".compared:has(> .method)").all():
        expect(column.get_by_alt_text("Highlights").first).to_be_visible()
    keep(page, "compare")


def test_markup_stays_text_and_bad_input_is_explained(page):
    files = {"notes.txt": MARKUP.encode(), "broken.pdf": b"%PDF-1.7 cut short"}
    upload(page, [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()])
    expect(page.locator("#library .problem")).to_contain_text("broken.pdf")
    page.get_by_label("Search in").click()
    page.get_by_role("option", name="notes.txt").click()
    ask(page, " ")
    expect(page.locator("#reply .problem")).to_contain_text("question")
    keep(page, "problems")
    ask(page, MARKUP, "Compare methods")
    expect(page.locator("#reply")).to_contain_text(MARKUP)
    expect(page.locator(".vera-text")).to_have_text([MARKUP] * 3)
    assert page.locator("#bold").count() == 0


def test_no_file_is_served_not_even_an_upload(url, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    (uploaded,) = httpx.post(f"{url}gradio_api/upload", files={"files": ("a.txt", b"private")}).json()
    for path in uploaded, tmp_path / "private.txt":
        for route in "file=", "file/":
            assert httpx.get(f"{url}gradio_api/{route}{path}").status_code == 403


def test_other_sites_are_refused_and_analytics_are_off(url):
    assert httpx.get(url, headers={"Host": "other.test"}).status_code == 400
    assert httpx.get(url, headers={"Origin": "http://other.test"}).status_code == 403
    assert httpx.get(f"{url}config").json()["analytics_enabled"] is False


def test_a_busy_port_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(UsageError, match="--port"):
        serve(VERAIndex(), busy.getsockname()[1]).__enter__()


def test_the_command_listens_on_loopback_and_cleans_up(tmp_path):
    command = [sys.executable, "-c", "from vera_retriever.cli.main import main; main()", "app"]
    environment = os.environ | {"TMPDIR": str(tmp_path), "GRADIO_SERVER_NAME": "127.0.0.2"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[3]
            sockets = psutil.Process(process.pid).net_connections()
            listening = [tuple(entry.laddr) for entry in sockets if entry.status == psutil.CONN_LISTEN]
            assert listening == [("127.0.0.1", urlsplit(url).port)]
            httpx.post(f"{url}gradio_api/upload", files={"files": ("a.txt", b"private")})
            assert list(tmp_path.rglob("a.txt"))
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0 and not list(tmp_path.rglob("a.txt"))
