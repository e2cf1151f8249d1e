import pytest

from tests.answering.recording import recording
from vera_retriever import SAMPLE_PDF, VERAIndex

ACCOUNTS = """# Harbour Works

Results in millions of dollars:

| | 2024 | 2023 | 2022 |
|---|---|---|---|
| Revenue | 1,250.0 | 1,000.0 | 900.0 |
| Operating profit | 180.4 | 150.2 | 140.0 |
| Net profit | 120.6 | 95.3 | 88.1 |
| Other items | (4.5) | (3.0) | 1.0 |

## Terms

Either party may end the lease on ninety (90) days' written notice. The tenant may not sublet the dock.
Rent was $40,000 in 2024 and $35,000 in 2023. The dock is managed by Ingrid Solheim.

## Operations

Wages were $7 million and fuel cost $3 million. Eleven cranes lifted 400 containers.
The fleet grew from 14 to 19. Tolls and fines were $2,500 and $600, respectively.
In 2024 and 2023, dredging cost $910 and $870, respectively.
Delays rose due to a strike by pilots and a broken lock gate, partly offset by better weather.
"""


@pytest.fixture(scope="package")
def accounts():
    with VERAIndex(attention=False) as index:
        index.add_text(ACCOUNTS, source="harbour.md")
        yield index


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
