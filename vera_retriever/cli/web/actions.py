"""What the app's controls do. Results are HTML in which every text is escaped."""

import io
from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate
from pathlib import Path

from vera_retriever.errors import UsageError, VERAError
from vera_retriever.evidence.results import Evidence
from vera_retriever.index import VERAIndex
from vera_retriever.settings import SearchMethod

METHODS = {
    "Fused": "Text search picks the pages; attention and text scores pick the rows.",
    "Attention alone": "The paper's recipe. It looks at every page, so it is slow on long documents.",
    "Text search alone": "What you get without the vision model.",
}


def add_files(index: VERAIndex, paths: Sequence[str], password: str, ocr_language: str) -> str:
    """Add each file that can be read, and name the cause for each that cannot."""
    problems = []
    for path in map(Path, paths):
        # Known by its content and shown by its name; the folder it was uploaded to means nothing.
        upload = io.BytesIO(path.read_bytes())
        upload.name = path.name
        try:
            index.add(upload, password=password or None, ocr_language=ocr_language.strip() or "eng")
        except VERAError as error:
            problems.append(problem_html(error))
    return "".join(problems)


def library_html(index: VERAIndex) -> str:
    items = "".join(
        f"<li><span>{escape(record.source)}</span>"
        f"<small>{record.pages} {'page' if record.pages == 1 else 'pages'}</small></li>"
        for record in index.documents()
    )
    return f'<ul class="library">{items}</ul>' if items else hint_html("No documents yet.")


def answer(index: VERAIndex, question: str, k: int, source: str) -> tuple[list[Evidence], Iterator[str]]:
    """The evidence, and the answer so far, again for each new piece of it."""
    stream = index.ask_stream(question, k=k, where=_within(index, source))
    texts = accumulate(stream)
    return list(stream.evidence), (
        f'<p class="answer" dir="auto">{escape(text.strip())}</p>' for text in texts
    )


def compare(index: VERAIndex, question: str, k: int, source: str) -> list[list[Evidence]]:
    """The evidence by each of `METHODS`."""
    where = _within(index, source)
    settings = index.settings.model_dump(exclude_unset=True)
    settings["attention"] = False
    with VERAIndex(index.path, **settings) as text_only:
        ways: list[tuple[VERAIndex, SearchMethod]] = [
            (index, "fused"),
            (index, "paper"),
            (text_only, "fused"),
        ]
        return [list(way.search(question, k=k, method=method, where=where)) for way, method in ways]


def method_html(name: str) -> str:
    return f'<div class="method"><h3>{name}</h3>{hint_html(METHODS[name])}</div>'


def hint_html(text: str) -> str:
    return f'<p class="hint">{escape(text)}</p>'


def problem_html(error: VERAError) -> str:
    return f'<p class="problem" role="alert">{escape(str(error))}</p>'


def _within(index: VERAIndex, source: str) -> dict[str, str] | None:
    if not index.documents():
        raise UsageError("Add a document first.")
    return {"source": source} if source else None
