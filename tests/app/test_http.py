"""The HTTP API of a real `vera serve`."""

import io
import json
import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from filelock import FileLock
from PIL import Image

from tests.answering.recording import Reply
from tests.app.files import highlighted_text, marked_share, pdf_of
from tests.app.running import ENDLESS, PATIENCE, TAX, VERA, eventually, running
from vera_retriever import UsageError
from vera_retriever.serving.guard import Access
from vera_retriever.serving.server import listen

pytestmark = pytest.mark.model


def upload(client, name, content, **fields):
    return client.post("documents", files={"file": (name, content)}, data=fields)


def events(response):
    blocks = (block.split("\n") for block in response.text.strip().split("\n\n"))
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in blocks]


def jobs(client, kind):
    return client.get("status").json()["jobs"][kind]


def test_search_returns_what_the_command_prints_and_leads_to_pictures(server, client):
    found = client.post("search", json={"question": TAX, "k": 2}).json()
    command = [*VERA, "search", TAX, "-k", "2", "--index", server.index, "--json", "--set", "attention=false"]
    assert found == json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    best = found[0]
    assert "21.5%" in best["text"]
    document, box = f"documents/{best['document_id']}", best["boxes"][0]
    page = f"{document}/pages/{best['page']}"
    assert "21.5%" in client.get(page).json()["text"]
    assert [each["label"] for each in client.get(document).json()["page_list"]] == ["1", "2", "3"]

    def picture(kind, **query):
        return Image.open(io.BytesIO(client.get(f"{page}/{kind}", params={"size": 800, **query}).content))

    boxed = ",".join(map(str, box))
    assert marked_share(picture("image", box=boxed), box) > 0.3 > marked_share(picture("image"), box)
    assert picture("image").height == 800 and picture("crop", box=boxed).height < 50
    marked = client.post(f"{document}/pdf", json={"highlights": {best["page"]: best["boxes"]}})
    assert "21.5%" in highlighted_text(marked.content)
    assert {"/search", "/ask", "/cite", "/documents"} <= client.get("openapi.json").json()["paths"].keys()


def test_an_answer_comes_whole_or_as_events_and_any_text_can_be_cited(server, client):
    server.llm.replies = ["It was 21.5% [1]. It will be 93% next year [1]."]
    whole = client.post("ask", json={"question": TAX}).json()
    assert [citation["supported"] for citation in whole["citations"]] == [True, False]
    told = [
        event
        for event in events(client.post("ask", json={"question": TAX, "stream": True}))
        if event[0] != "progress"
    ]
    assert (told[0], told[-1]) == (("evidence", whole["evidence"]), ("result", whole))
    assert "".join(piece for _, piece in told[1:-1]) == whole["text"]
    cited = client.post("cite", json={"question": TAX, "text": "The rate was 21.5%. It was 93%."}).json()
    assert [citation["supported"] for citation in cited] == [True, False]

    server.llm.replies = [Reply("No such model", status=404)]
    failed = client.post("ask", json={"question": TAX})
    assert (failed.status_code, failed.json()["evidence"]) == (502, whole["evidence"])
    name, error = events(client.post("ask", json={"question": TAX}, headers={"Accept": "text/event-stream"}))[
        -1
    ]
    assert (name, error["status"]) == ("error", 502)


def test_uploads_never_replace_or_rename_one_another_and_can_be_deleted(client):
    first, second = pdf_of("The invoice is for 310 dollars."), pdf_of("The invoice is for 95 dollars.")
    files = [
        ("invoice.pdf", first),
        ("a/b\\invoice.pdf", second),
        ("copy.pdf", first),
        ("invoice.pdf", second),
    ]
    replies = [upload(client, *file, metadata='{"team": "tax"}') for file in files]
    assert [(reply.status_code, reply.json()["source"]) for reply in replies] == [
        (201, "invoice.pdf"), (201, "invoice (2).pdf"), (201, "copy.pdf"), (200, "invoice (2).pdf"),
    ]  # fmt: skip
    assert len(client.get("documents", params={"where": '{"team": "tax"}'}).json()) == 3
    chosen = replies[1].json()["id"]
    found = client.post("search", json={"question": "How much is the invoice?", "where": {"$id": chosen}})
    assert [passage["text"] for passage in found.json()] == ["The invoice is for 95 dollars."]
    assert [client.delete(f"documents/{chosen}").status_code for _ in range(2)] == [200, 404]


def test_the_servers_password_reaches_uploads_and_another_is_asked_for(client):
    assert upload(client, "a.pdf", pdf_of("Oak.", password="oak")).status_code == 201
    locked = pdf_of("Elm.", password="elm")
    assert upload(client, "b.pdf", locked).json()["needs_password"] is True
    assert upload(client, "b.pdf", locked, password="elm").status_code == 201


def test_bad_requests_get_a_status_and_one_line(server, client):
    page = f"documents/{client.report['id']}/pages"
    replies = [
        (client.post("search", json={"question": " "}), 422, "empty"),
        (client.post("search", json={"question": TAX, "k": 0}), 422, "k: "),
        (client.post("search", json={"question": TAX, "where": {"$near": 1}}), 422, "$near"),
        (client.post("search", content="{"), 422, "JSON object"),
        (client.post("ask", json={"question": TAX, "llm_url": server.llm.url}), 422, "llm_url"),
        (client.post("documents", json={"path": str(server.index / "vera.json")}), 422, "file"),
        (client.get("documents", params={"where": "{"}), 422, "where"),
        (client.get("documents/it's"), 404, "no document"),
        (client.get(f"{page}/4/image"), 404, "no page 4"),
        (client.get(f"{page}/1/crop?box=0,0,nan,1"), 422, "box"),
        (client.get(f"{page}/1/image?size=100000"), 422, "size"),
        (upload(client, "a.pdf", b"%PDF-1.7 cut short"), 422, "a.pdf"),
        (upload(client, "a.txt", b"Oak.", metadata="[1]"), 422, "metadata"),
        (upload(client, "a.txt", b"Oak.", ocr="maybe"), 422, "ocr"),
        (client.get("documents", headers={"Host": "other.test"}), 400, "--allow-host"),
        (client.post("mcp", headers={"Origin": "http://other.test"}), 403, "other sites"),
        (client.get("documents", headers={"Origin": "null"}), 403, "other sites"),
    ]
    for reply, status, words in replies:
        assert (reply.status_code, words in reply.json()["detail"]) == (status, True), reply.text
    assert upload(client, "a.txt", b"a" * 1_100_000).status_code == 413
    assert client.post("search", content=iter([b" " * 600_000] * 2)).status_code == 413
    assert client.get("app/%2e%2e/server.py").status_code == 404
    assert server.llm.bodies == [] and client.get("documents").json() == [client.report]


def test_searches_go_on_during_an_upload(server, client):
    with ThreadPoolExecutor() as pool:
        with FileLock(server.index / "locks/writer"):  # Holds the upload just before its commit.
            uploading = pool.submit(upload, client, "note.txt", b"Dogs travel free.")
            eventually(lambda: jobs(client, "changes"))
            assert "21.5%" in client.post("search", json={"question": TAX}).json()[0]["text"]
            assert not uploading.done()
        assert uploading.result().status_code == 201


@pytest.mark.parametrize("stream", [False, True])
def test_a_full_queue_is_refused_and_work_ends_when_its_client_leaves(server, client, stream):
    server.llm.replies = [ENDLESS]
    address, body = urlsplit(server.url), json.dumps({"question": TAX, "stream": stream})
    head = f"POST /ask HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: application/json"
    with ExitStack() as running_ones:
        with ExitStack() as waiting_ones:
            for number, group in enumerate([running_ones] * 2 + [waiting_ones] * 4, 1):
                connection = group.enter_context(socket.create_connection((address.hostname, address.port)))
                connection.sendall(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
                eventually(lambda: jobs(client, "answers") == number)  # noqa: B023
            refused = client.post("ask", json={"question": TAX})
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        eventually(lambda: jobs(client, "answers") == len(server.llm.bodies) == 2)
    eventually(lambda: jobs(client, "answers") == 0)
    assert len(server.llm.bodies) == 2


def test_another_address_needs_a_token_and_a_busy_port_is_explained():
    with pytest.raises(UsageError, match="needs a token"):
        Access("0.0.0.0")
    public = Access("0.0.0.0", "secret", ["Vera.test"])
    assert [public.knows(name) for name in ("192.0.2.1", "vera.test", "other.test")] == [True, True, False]
    assert not Access().knows("192.0.2.1")
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(UsageError, match="--port"):
        listen("127.0.0.1", [busy.getsockname()[1]])


def test_a_read_only_server_with_a_token(guarded):
    with httpx.Client(base_url=guarded.url, timeout=PATIENCE) as client:
        assert client.get("health").status_code == 200
        for token in ("", "Bearer wrong", "Basic secret"):
            for path in ("documents", "mcp", "openapi.json"):
                assert client.get(path, headers={"Authorization": token}).status_code == 401
        client.headers["Authorization"] = "Bearer secret"
        (report,) = client.get("documents").json()
        assert client.delete(f"documents/{report['id']}").status_code == 403
        assert upload(client, "a.txt", b"Oak.").status_code == 403


def test_the_app_listens_on_loopback_watches_and_cleans_up(tmp_path):
    folder, scratch = tmp_path / "docs", tmp_path / "scratch"
    folder.mkdir(), scratch.mkdir()
    with running("app", folder, "--watch", env=os.environ | {"TMPDIR": str(scratch)}) as process:
        sockets = psutil.Process(process.pid).net_connections()
        listening = [tuple(entry.laddr) for entry in sockets if entry.status == psutil.CONN_LISTEN]
        assert listening == [("127.0.0.1", urlsplit(process.url).port)]
        (folder / "a.txt").write_text("Dogs travel free.")
        (added,) = eventually(lambda: httpx.get(f"{process.url}documents", timeout=PATIENCE).json())
        assert added["source"] == str(folder / "a.txt") and list(scratch.rglob("pdfs/*"))
        process.terminate()
        assert process.wait(PATIENCE) == 0
    assert not list(scratch.rglob("pdfs/*"))
