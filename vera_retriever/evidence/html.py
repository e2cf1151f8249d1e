"""Evidence as HTML that needs no other file and runs no script. Every text is escaped."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from vera_retriever.errors import LostCopyError
from vera_retriever.evidence.marks import MARKS
from vera_retriever.evidence.sheets import Sheet, gather_sheets, to_data_url

if TYPE_CHECKING:
    from vera_retriever.evidence.results import Evidence

# Greys are translucent and text inherits its colour, to suit light and dark notebooks alike.
_STYLE = """<style>
.vera-sheet { display: flex; flex-wrap: wrap; gap: 20px; align-items: flex-start; margin: 0 0 16px;
  padding: 16px; border: 1px solid #8884; border-radius: 10px; font: 15px/1.5 system-ui, sans-serif }
.vera-sheet .vera-passages { flex: 1 1 260px; min-width: 0; overflow-wrap: anywhere }
.vera-sheet .vera-title { font-weight: 600; margin-bottom: 10px }
.vera-sheet .vera-passage { margin-bottom: 12px; padding: 2px 12px; border-left: 3px solid #f0b429 }
.vera-sheet .vera-note { font-size: 13px; opacity: .7 }
.vera-sheet .vera-text { white-space: pre-wrap }
.vera-sheet img { flex: 1.4 1 340px; min-width: 0; width: 100%; max-width: 720px; margin: 0;
  border: 1px solid #8884; border-radius: 4px }
</style>"""

_PAGE = """<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{question}</title>
<style>
:root {{ color-scheme: light dark }}
body {{ max-width: 1100px; margin: 32px auto; padding: 0 16px; font: 17px/1.5 system-ui, sans-serif }}
h1 {{ font-size: 24px }}
p {{ white-space: pre-wrap }}
</style></head>
<body><h1 dir="auto">{question}</h1>{answer}{evidence}</body></html>
"""


def evidence_html(evidence: Sequence[Evidence], *, heatmap: bool = False) -> str:
    """A fragment with each page once beside its passages: highlighted, or under its heat map."""
    if not evidence:
        return "<p>No evidence was found.</p>"
    return _STYLE + "".join(_sheet_html(sheet, heatmap) for sheet in gather_sheets(evidence))


def answer_html(text: str) -> str:
    """An answer's text, whole or so far, with its marks standing out."""
    html = escape(text)
    for mark in MARKS:
        html = html.replace(mark, f"<mark>{mark}</mark>")
    return f'<p class="answer" dir="auto" style="white-space: pre-wrap"><strong>{html}</strong></p>'


def results_page(question: str, evidence: Sequence[Evidence], answer: str | None = None) -> str:
    """A whole page, to be saved as UTF-8."""
    return _PAGE.format(
        question=escape(question),
        answer="" if answer is None else answer_html(answer),
        evidence=evidence_html(evidence),
    )


def _sheet_html(sheet: Sheet, heatmap: bool) -> str:
    passages = "".join(
        f'<div class="vera-passage"><div class="vera-note">Passage {rank} · score {passage.score:.2f}</div>'
        f'<div class="vera-text" dir="auto">{escape(passage.text)}</div></div>'
        for rank, passage in sheet.passages.items()
    )
    if len(sheet.parts) > len(sheet.passages):
        passages += '<div class="vera-note">Part of a passage from another page is here.</div>'
    title = escape(sheet.title)
    try:
        image, kind = (sheet.parts[0].heatmap(), "Heat map") if heatmap else (sheet.image(), "Highlights")
        picture = f'<img alt="{kind}: {title}" src="{to_data_url(image)}">'
    except LostCopyError as error:
        picture = f'<div class="vera-note">{escape(str(error))}</div>'
    return (
        f'<div class="vera-sheet"><div class="vera-passages"><div class="vera-title">{title}</div>{passages}'
        f"</div>{picture}</div>"
    )
