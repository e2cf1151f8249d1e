"""The words that carry a meaning: a question's for full-text search, and a chunk's for the embedder."""

import re

from vera_retriever.text.words import ASKING

# BM25 would weigh the asking words heavily, and the others would only cost time.
# Words that are also nouns or names, such as "can", "will", "may" and "mine", do not belong here.
_FUNCTION_WORDS = ASKING | frozenset(
    "a an the this that these those there i me my we our you your he him his she her it its them their "
    "am is are was were be been has have had could would should "
    "of in on at to for from by with as about into and or but if than".split()
)
DOCUMENT_NOUNS = frozenset(
    "document file pdf report filing contract agreement deal lease manual guide handbook paper article book "
    "deck presentation letter memo invoice brochure proposal prospectus".split()
)
_LOOK = re.compile(
    r"\b(?:colou?r(?:ed)?|photo(?:graph)?|picture|image|illustration|drawing|logo|icon|screenshot|map"
    r"|diagram|shape|red|green|blue|yellow|orange|purple|pink|brown|gr[ae]y"
    r"|handwritten|pictured|depict(?:ed)?|wearing|looks? like)s?\b",
    re.IGNORECASE,
)
_MODALS = frozenset({"can", "may", "will", "shall", "must", "might"})
_WORD = re.compile(r"\w+(?:[-'.&/]\w+)*")
_CONTRACTION = re.compile(r"'(?:s|re|ve|ll|d|m)$|n't$")
# A number that stands alone and is no year, with its signs.
_AMOUNT = re.compile(r"(?<![\w.,-])[-(]*[$€£]? ?\(?(?!(?:19|20)\d\d\b)\d[\d,.]*\)?%?\)?(?![\w-])")
_MARKS = re.compile(r"[$|—_•,\"“”();]|\.{2,}|[-=*]{2,}")


def gist(text: str) -> str:
    """`text` without amounts, marks and function words, which take two fifths of an embedder's time.

    It makes little of them, and BM25 and the cross-encoder still see the whole text.
    """
    words = _MARKS.sub(" ", _AMOUNT.sub(" ", text)).split()
    return " ".join(word for word in words if word.lower() not in _FUNCTION_WORDS) or text


def keywords(question: str) -> str:
    """`question` without its English function words, unless it has no others.

    Capitals make a name of such a word: "IT", "WHO", "Class A", "Phase I".
    """
    words = _WORD.findall(question)
    before = iter(["", *words])

    def kept(found: re.Match[str]) -> str:
        word, previous = found[0], next(before)
        follows_subject = previous and not is_function_word(previous) and previous.lower() not in _MODALS
        is_name = word.isupper() and word != "AND" and (len(word) > 1 or follows_subject)
        return word if is_name or not is_function_word(word) else ""

    rest = _WORD.sub(kept, question)
    return rest if _WORD.search(rest) else question


def asks_why(question: str) -> bool:
    return re.search(r"(?i)\b(?:why|drove|driv\w+|reasons?|caus\w+)\b", question) is not None


def describes_a_look(question: str) -> bool:
    return _LOOK.search(question) is not None


def is_function_word(word: str) -> bool:
    return _CONTRACTION.sub("", word.lower()) in _FUNCTION_WORDS
