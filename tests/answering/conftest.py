import pytest

from tests.answering.recording import recording
from vera_retriever import SAMPLE_PDF, VERAIndex


@pytest.fixture(scope="package")
def report(tmp_path_factory):
    """The sample report, searched by text alone."""
    index = VERAIndex(tmp_path_factory.mktemp("report"), attention=False)
    index.add(SAMPLE_PDF)
    return index


@pytest.fixture
def server(monkeypatch):
    """The openai package's own address is another server on loopback, `server.openai`."""
    with recording() as server, recording() as server.openai:
        monkeypatch.setenv("OPENAI_BASE_URL", server.openai.url)
        for name in ("OPENAI_API_KEY", "VERA_LLM_KEY"):
            monkeypatch.delenv(name, raising=False)
        yield server


@pytest.fixture
def remote(report, server):
    def open_with(*replies, **settings):
        server.replies = list(replies) or server.replies
        return VERAIndex(report.path, **{"attention": False, "llm": "m", "llm_url": server.url} | settings)

    return open_with
