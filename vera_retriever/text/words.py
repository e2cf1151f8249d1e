"""Word matching between a question and units, in any script."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from vera_retriever.text.scripts import UNSPACED
from vera_retriever.text.stems import stem
from vera_retriever.text.terms import search_terms

Terms = frozenset[str]

_TOKEN = re.compile(f"[{UNSPACED}](?<=\\w)|\\d+(?:[.,]\\d+)*|[^\\W\\d{UNSPACED}]+")
# Rare in documents and so weighty, yet they say nothing of the subject.
ASKING = frozenset("what which who whom whose when where why how do does did they many much".split())
_ENGLISH = frozenset("the of and to is are was were for with that by what which how".split())
_FOREIGN = frozenset(
    "der die das und ist von wie wurde le les des est et du une el los las que del por para "
    "di che della não uma het een och är się nie ve bir yang im zu zum zur ein eine einer einem einen sich "
    "als nicht mit auf für bei nach aus dem sind wird wurden gibt man kann um unter gegen über durch oder "
    "dans pour aux sont il una foi são zijn".split()
)
_FOREIGN_ASKING = frozenset(
    "wann wer wem wen wo warum wieso wovon wofür welche welcher welches welchen welchem wieviel viele "
    "quel quelle quels quelles qui quand combien pourquoi où qué cuál cuáles cuándo cuánto cuánta cuántos "
    "cuántas quién dónde cómo quale quali quanto quanti quante perché qual quais quando quem quantos onde "
    "welke hoeveel wanneer waarom".split()
)


@lru_cache(maxsize=8192)
def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(search_terms(text).casefold()))


@lru_cache(maxsize=8192)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(stem(word) for word in _tokens(text) if word not in ASKING)


def spelt_words(text: str) -> list[tuple[str, re.Match[str]]]:
    """Each word as it is compared, and where it stands in `text`."""
    return [
        (unicodedata.normalize("NFKC", found[0]).casefold(), found)
        for found in _TOKEN.finditer(text.replace("_", " "))
    ]


def stems(text: str) -> Terms:
    return frozenset(_stems(text))


def pairs(text: str) -> Terms:
    """Neighbouring stems; in Chinese and Japanese, neighbouring characters."""
    return frozenset(map(" ".join, pairwise(_stems(text))))


def fragments(text: str) -> Terms:
    """Runs of letters, which match inside compounds and through prefixes."""
    words = (f" {word} " for word in _tokens(text) if word not in ASKING)
    return frozenset(word[start : start + 4] for word in words for start in range(max(len(word) - 3, 1)))


def names(text: str) -> Terms:
    """The stems of capitalised words."""
    return stems(" ".join(word for word in re.findall(r"\w{3,}", text) if word[0].isupper()))


def is_english(text: str) -> bool:
    """Whether the English-only text models can be trusted with `text`."""
    words = [word for word in _tokens(text) if word.isalpha()]
    latin = sum(word.isascii() for word in words) >= 0.7 * len(words)
    # One such word may be a name, as in Los Angeles.
    foreign = sum(2 if word in _FOREIGN_ASKING else word in _FOREIGN for word in words)
    return latin and (foreign < 2 or foreign <= sum(word in _ENGLISH or word in ASKING for word in words))


def is_asked_in_english(question: str, evidence: str) -> bool:
    """A question that shows no language is taken to be in its evidence's. "Was" is German too."""
    shows_it = not (_ENGLISH | ASKING).isdisjoint(set(_tokens(question)) - {"was"})
    return is_english(question) and (shows_it or is_english(evidence))
