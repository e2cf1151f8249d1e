"""A form's checkboxes and radio buttons, whose state is often drawn with no text at all."""

import pymupdf
from pymupdf import mupdf

from vera_retriever.documents.phrases import Phrase
from vera_retriever.documents.rects import holds

_MARKS = {mupdf.PDF_WIDGET_TYPE_CHECKBOX: "☐☑", mupdf.PDF_WIDGET_TYPE_RADIOBUTTON: "○◉"}
_UNSEEN = mupdf.PDF_ANNOT_IS_INVISIBLE | mupdf.PDF_ANNOT_IS_HIDDEN | mupdf.PDF_ANNOT_IS_NO_VIEW


def with_tickboxes(phrases: list[Phrase], page: pymupdf.Page) -> list[Phrase]:
    """`phrases` with a mark for each box, in place of any glyph that draws the box or its tick."""
    widget = mupdf.pdf_first_widget(mupdf.pdf_page_from_fz_page(page.this))
    while widget.m_internal:
        marks = _MARKS.get(mupdf.pdf_widget_type(widget))
        if marks and not mupdf.pdf_annot_flags(widget) & _UNSEEN:
            phrases = _with_mark(phrases, marks[_is_on(widget)], mupdf.pdf_bound_widget(widget), page.rect)
        widget = mupdf.pdf_next_widget(widget)
    return phrases


def _is_on(widget: mupdf.PdfAnnot) -> bool:
    state = mupdf.pdf_dict_gets(mupdf.pdf_annot_obj(widget), "AS")
    return mupdf.pdf_to_name(state) not in ("", "Off")


def _with_mark(phrases: list[Phrase], mark: str, rect: mupdf.FzRect, shown: pymupdf.Rect) -> list[Phrase]:
    box = x0, y0, x1, y1 = rect.x0, rect.y0, rect.x1, rect.y1
    if min(x1 - x0, y1 - y0) < 2 or not holds((0, 0, shown.width, shown.height), box):
        return phrases
    size = min(y1 - y0, 11.0)  # However large its box, it is no heading.
    others = [phrase for phrase in phrases if len(phrase.text) > 1 or not holds(box, phrase.box)]
    return [*others, Phrase(mark, box, x0, x1, (y0 + y1) / 2 + 0.35 * size, size)]
