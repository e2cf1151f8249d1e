"""Spelling differences that full-text search should ignore and LanceDB's tokenizer does not."""

import re
import unicodedata

from vera_retriever.text.raised import RAISED
from vera_retriever.text.scripts import UNSPACED

_BREAK_INSIDE_WORD = re.compile(f"(?<=[{UNSPACED}])\\s+(?=[{UNSPACED}])")
# NFKC would lower a footnote mark into its word. In m² and km³ that is what people type.
_RAISED = re.compile(rf"(?<!\bm)(?<!\b[kcm]m)(?<![{RAISED}])[{RAISED}]+")
# Hebrew and Arabic vowel marks, the Arabic stretching stroke and the soft hyphen.
_OPTIONAL_MARKS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670\u0640\u00ad]")
_ARABIC_ARTICLE = re.compile(r"\b[وف]?(?:[بك]?ال|لل)(?=\w{2})")
_VARIANTS = str.maketrans("أإآٱىة٠١٢٣٤٥٦٧٨٩’_", "اااايه0123456789' ")


def search_terms(text: str) -> str:
    """The form in which both chunks and questions reach the tokenizer."""
    text = unicodedata.normalize("NFKC", _RAISED.sub(r" \g<0> ", text))
    text = _OPTIONAL_MARKS.sub("", text).translate(_VARIANTS)
    return _ARABIC_ARTICLE.sub("", _BREAK_INSIDE_WORD.sub("", text))
