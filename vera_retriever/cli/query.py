"""`vera search` and `vera ask`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vera_retriever.cli import common
from vera_retriever.cli.terminal import progress_on_stderr, show, show_json
from vera_retriever.errors import UsageError, VERAError

if TYPE_CHECKING:
    from vera_retriever import Answer, Evidence, VERAIndex

Question = Annotated[str, typer.Argument(metavar="QUESTION")]
Files = Annotated[list[str] | None, typer.Argument(metavar="[FILE]...", help="Files or folders to read.")]
Index = Annotated[
    str | None, typer.Option(metavar="DIR", help="An index made by vera index, instead of files.")
]
Count = Annotated[int, typer.Option("-k", "--k", help="How many passages.")]
PerDocument = Annotated[int | None, typer.Option(min=1, help="The most passages from one document.")]
MethodOption = Annotated[str, typer.Option(metavar="fused|paper")]
Where = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Only documents with this metadata.")
]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page that shows the evidence.")]
Pdf = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a highlighted copy of the PDF.")]


def query(
    context: typer.Context,
    question: Question,
    files: Files = None,
    index: Index = None,
    k: Count = 4,
    method: MethodOption = "fused",
    where: Where = None,
    per_document: PerDocument = None,
    html: Html = None,
    pdf: Pdf = None,
    as_json: common.AsJson = False,
    password: common.Password = None,
    ocr: common.Ocr = "auto",
    ocr_language: common.OcrLanguage = "eng",
    model: common.Model = None,
    heads: common.Heads = None,
    llm: common.Llm = None,
    llm_url: common.LlmUrl = None,
    settings: common.Set = None,
) -> None:
    """Serves both commands, which differ only in whether the model goes on to answer."""
    from vera_retriever.answering.answer import AnswerError
    from vera_retriever.search.request import check_request

    check_request(question, k, method)
    if bool(files) == (index is not None):
        raise UsageError("Give either files to read or --index DIR.")
    chosen = common.gather_settings(settings, model=model, heads=heads, llm=llm, llm_url=llm_url)
    if files and not chosen.get("llm"):  # A model of the user's may ask further questions.
        chosen.setdefault("only_for", question)
    _load_during_the_imports(chosen)
    reading = {"password": password, "ocr": ocr, "ocr_language": ocr_language}
    inputs = {source.key for source in common.check_inputs(files or [], reading)}
    _check_outputs([path for path in (html, pdf) if path], inputs)
    request: dict[str, Any] = {"k": k, "method": method, "where": common.parse_pairs(where) or None}
    request["per_document"] = per_document
    with _opened(index, files, reading, chosen) as opened:
        documents, failure = opened
        answer = None
        try:
            answer = documents.ask(question, **request) if context.info_name == "ask" else None
            evidence = answer.evidence if answer else documents.search(question, **request)
        except AnswerError as error:
            evidence, failure = error.evidence, error
    if not as_json:
        show(*_answer_lines(answer), *_evidence_lines(evidence))
    elif answer:
        show_json(answer.to_dict())
    else:
        passages = [passage.to_dict() for passage in evidence]
        show_json({"error": str(failure), "evidence": passages} if context.info_name == "ask" else passages)
    if html:
        from vera_retriever.evidence.html import results_page

        html.write_text(results_page(question, evidence, answer.text if answer else None), encoding="utf-8")
    if pdf:
        _write_highlighted(pdf, evidence)
    if failure:
        raise failure


def _load_during_the_imports(chosen: dict[str, Any]) -> None:
    """LanceDB's import is the longest step of a search, and keeps only one core busy."""
    from vera_retriever.model.text import load_ahead
    from vera_retriever.settings import Settings

    settings = Settings.parse(**chosen)
    load_ahead(settings.embedder, settings.cross_encoder, settings.device, settings.dtype)


@contextmanager
def _opened(
    path: str | None, files: list[str] | None, reading: dict[str, Any], settings: dict[str, Any]
) -> Iterator[tuple[VERAIndex, VERAError | None]]:
    """The index to ask, and the error for any files that could not be read beside those that could."""
    from vera_retriever.index import VERAIndex

    with (
        progress_on_stderr() as progress,
        VERAIndex(path, create=path is None, progress=progress, **settings) as index,
    ):
        yield index, common.add_readable(index, files, **reading) if files else None


def _check_outputs(outputs: Sequence[Path], inputs: set[str]) -> None:
    for output in outputs:
        if output.is_dir() or not output.parent.is_dir():
            raise UsageError(f"Cannot write {output}: give the name of a file in a folder that exists.")
        if str(output.resolve()) in inputs:
            raise UsageError(f"{output} is one of the files to read. Choose another name for the output.")


def _answer_lines(answer: Answer | None) -> list[str]:
    if answer is None:
        return []
    lines = f"Answer: {answer.text}".splitlines()
    for citation in answer.citations:
        rank = answer.rank_of(citation)
        if not citation.supported:
            lines.append(f'    Not supported: "{citation.text}" {citation.reason}')
        elif len(answer.citations) == 1:
            lines.append(f"    Supported by [{rank}]. {citation.reason}".rstrip())
    return [*lines, ""]


def _evidence_lines(evidence: Sequence[Evidence]) -> list[str]:
    lines = []
    for rank, passage in enumerate(evidence, 1):
        label = "" if passage.page_label == str(passage.page) else f' (labelled "{passage.page_label}")'
        lines.append(f"[{rank}] {passage.source}, page {passage.page}{label}, score {passage.score:.2f}")
        lines += [*(f"    {line}" for line in passage.text.splitlines() if line), ""]
    return lines[:-1] or ["No evidence was found."]


def _write_highlighted(path: Path, evidence: Sequence[Evidence]) -> None:
    """One copy for each document; those after the first are numbered."""
    from vera_retriever.documents import highlight_pdf
    from vera_retriever.evidence.sheets import gather_sheets

    boxes: dict[str, dict[int, list[Sequence[float]]]] = defaultdict(dict)
    for sheet in gather_sheets(evidence):
        first = sheet.parts[0]
        boxes[first.document_id][first.page] = [box for part in sheet.parts for box in part.boxes]
    documents = {passage.document_id: passage for passage in evidence}
    others = [path.with_stem(f"{path.stem}-{number}") for number in range(2, len(documents) + 1)]
    # Only the name that the user gave may be overwritten.
    if taken := [other for other in others if other.exists()]:
        raise UsageError(f"The evidence is in {len(documents)} documents, and {taken[0]} already exists.")
    for target, (document_id, passage) in zip([path, *others], documents.items(), strict=False):
        target.write_bytes(highlight_pdf(passage.pdf(), boxes[document_id]))
        show(f"Wrote {target} from {passage.source}", error=True)
