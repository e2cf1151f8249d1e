"""One server for all these tests. It has the sample report, and a scripted model writes its answers."""

import os
import shutil

import httpx
import pytest

from tests.answering.recording import recording
from tests.app.running import PATIENCE, running
from vera_retriever import SAMPLE_PDF


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    shutil.copy(SAMPLE_PDF, folder / "report.pdf")
    options = ["--index", "index", "--port", 0, "--max-upload-mb", 1, "--max-queue", 4, "--password", "oak"]
    options += ["--set", "resolution=512"]
    with (
        recording() as llm,
        running("serve", "report.pdf", *options, "--llm", "m", "--llm-url", llm.url, cwd=folder) as process,
    ):
        process.llm, process.index = llm, folder / "index"
        yield process


@pytest.fixture
def client(server):
    """Removes what the test added."""
    server.llm.bodies.clear()
    server.llm.replies = ["It was 21.5% [1]."]
    with httpx.Client(base_url=server.url, timeout=PATIENCE) as client:
        (client.report,) = client.get("documents").json()
        yield client
        for document in client.get("documents").json():
            if document["id"] != client.report["id"]:
                client.delete(f"documents/{document['id']}")


@pytest.fixture(scope="package")
def guarded(server, tmp_path_factory):
    """The same index, read-only and behind the token "secret", on a machine without the models."""
    bare = os.environ | {"HF_HUB_CACHE": str(tmp_path_factory.mktemp("hub")), "HF_HUB_OFFLINE": "1"}
    with running(
        "serve", "--index", server.index, "--port", 0, "--read-only", "--token", "secret", env=bare
    ) as process:
        yield process
