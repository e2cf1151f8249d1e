"""Claims that have the evidence's words and numbers, and say the opposite."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from vera_retriever.answering.wording import FALLS, RISES, is_negated
from vera_retriever.text.keywords import is_function_word
from vera_retriever.text.stems import stem

NEAR = 3
"""How many words on each side say what a word is about."""
DENIES_FOR = 8
"""How many words a "not" may reach."""

_OPPOSITES = [
    (RISES, FALLS),
    ("gains?|profits?|income", "loss(?:es)?"),
    ("above", "below"),
    ("earlier", "later"),
    ("least|minimum", "most|maximum"),
    ("more", "less|fewer"),
    ("highest|largest", "lowest|smallest"),
    ("enabl\\w+", "disabl\\w+"),
    ("includ\\w+", "exclud\\w+"),
    ("inside", "outside"),
    ("allow\\w*|permit\\w*", "prohibit\\w*|forbid\\w*"),
    ("exclusive", "non-?exclusive"),
    ("revocable", "irrevocable"),
    ("approved", "disapproved|rejected"),
]
_SIDES = [[re.compile(side, re.IGNORECASE) for side in pair] for pair in _OPPOSITES]
_WORD = re.compile(r"\d(?:[.,]?\d)*|(?:[Nn]on-)?[^\W\d_]+(?:n['’]t|['’]s)?")
_IDLE = frozenset(
    "shall will may must can also hereby any all such each either million billion percent".split()
)
_FOR_USE = re.compile(r"utili[sz]\w+")
_THAN = re.compile(r"\b(?:higher|lower|more|less|fewer) than(?= [A-Z]| the| in)")
"""One thing is higher than another where that is lower than it."""
_NO_DENIAL = re.compile(r"(?i)\bnot only\b|\b(?:if|who|unless|whether|when)\b[^,;]{0,60}?(?:\bnot|n['’]t)\b")
_NOT = re.compile(r"(?i)not|never|cannot|\w+n['’]t")
_DENIES = re.compile(r"(?i)\b(?:prohibit|forbid|bar+ed|avoid|fail|refrain|lack|exclu|unable|free|optional)")
_EXCEPTS = re.compile(r"(?i)\b(?:without|unless|except|until|provided)\b")
_PROVIDED = re.compile(r"(?i)\b(?:with|if|only|after|once|when|unless|except|provided|subject to)\b")


class _Word(NamedTuple):
    text: str
    stem: str
    is_object: bool
    """Not so after "by", "with" or "from", where the same may be said the other way round."""


def contradiction(claim: str, sentences: Sequence[str]) -> str | None:
    """The one of `sentences` that says the opposite, unless another says the same."""
    rules = _opposite_word, _dropped_not, _added_not, _swapped_parties
    return next((found for rule in rules for found in rule(claim, sentences)), None)


def is_the_exception(claim: str, sentence: str) -> bool:
    """As "may assign with consent" is to "may not assign without consent"."""
    return bool(_EXCEPTS.search(sentence) and _PROVIDED.search(claim))


@lru_cache(maxsize=1024)
def _words(text: str) -> tuple[_Word, ...]:
    words = _WORD.findall(text)
    return tuple(
        _Word(
            word,
            stem(re.sub("['’]s$", "", _FOR_USE.sub("use", word.casefold()))),
            before not in ("by", "with", "from"),
        )
        for before, word in zip(["", *words], words, strict=False)
        if not is_function_word(word) and word.lower() not in _IDLE
    )


def _stems(words: Sequence[_Word]) -> list[str]:
    return [word.stem for word in words]


def _settings(text: str, side: re.Pattern[str]) -> Iterator[tuple[set[str], bool]]:
    """The words around each of `side`, and whether those before it deny it."""
    words = _words(_THAN.sub("", text))
    for n, word in enumerate(words):
        if side.fullmatch(word.text):
            before, after = words[max(n - NEAR, 0) : n], words[n + 1 : n + 1 + NEAR]
            yield {*_stems(before), *_stems(after)}, _is_denied(words, n)


def _is_denied(words: Sequence[_Word], place: int) -> bool:
    return is_negated(" ".join(word.text for word in words[max(place - DENIES_FOR, 0) : place]))


def _opposite_word(claim: str, sentences: Sequence[str]) -> Iterator[str]:
    """As "no later than six months" for "not earlier than six months". A number counts as two words."""

    def likeness(around: set[str], sentence: str, side: re.Pattern[str], denied: Sequence[bool]) -> int:
        shared = (around & other for other, is_denied in _settings(sentence, side) if is_denied in denied)
        return max((sum(1 + _is_amount(term) for term in terms) for terms in shared), default=0)

    for own, other in (order for pair in _SIDES for order in (pair, pair[::-1])):
        for around, is_denied in _settings(claim, own):
            least = max(1, *(likeness(around, sentence, own, [True, False]) for sentence in sentences))
            # "Not allowed" is no opposite of "prohibited".
            yield from (s for s in sentences if likeness(around, s, other, [is_denied]) > least)


def _is_amount(term: str) -> bool:
    return term[:1].isdigit() and not re.fullmatch(r"(?:19|20)\d\d", term)


def _denied(text: str) -> Iterator[list[str]]:
    """What follows each "not"."""
    words = _words(_NO_DENIAL.sub("", text))
    for n, word in enumerate(words):
        if _NOT.fullmatch(word.text) and len(denied := _stems(words[n + 1 : n + 4])) > 1:
            yield denied


def _affirms(text: str, denied: Sequence[str]) -> bool:
    """Whether it has the first of those words, then another of them, and no "not" just before."""
    words = _words(text)
    return any(
        word.stem == denied[0]
        and not set(denied[1:]).isdisjoint(_stems(words[n + 1 : n + 4]))
        and not _is_denied(words, n)
        for n, word in enumerate(words)
    )


def _dropped_not(claim: str, sentences: Sequence[str]) -> Iterator[str]:
    if is_negated(claim) or _DENIES.search(claim) or " only " in claim:
        return
    for sentence in sentences:
        if not is_the_exception(claim, sentence):
            for denied in _denied(sentence):
                if _affirms(claim, denied) and not any(_affirms(other, denied) for other in sentences):
                    yield sentence


def _added_not(claim: str, sentences: Sequence[str]) -> Iterator[str]:
    for denied in _denied(claim) if not _EXCEPTS.search(claim) else ():
        about = [sentence for sentence in sentences if set(denied[:2]) <= set(_stems(_words(sentence)))]
        if not any(is_negated(s) or _DENIES.search(s) or re.search(r"\bonly\b", s) for s in about):
            yield from (sentence for sentence in about if _affirms(sentence, denied))


def _acts(text: str) -> set[tuple[str, str, str]]:
    """Each name, the verb that follows it, and the next name."""
    words, acts = _words(text), set()
    for n, (doer, verb) in enumerate(pairwise(words)):
        other = next((word for word in words[n + 2 : n + 8] if word.text[0].isupper()), None)
        if doer.text[0].isupper() and verb.text.islower() and other and other.is_object:
            acts.add((doer.stem, verb.stem, other.stem))
    return acts


def _swapped_parties(claim: str, sentences: Sequence[str]) -> Iterator[str]:
    if claimed := _acts(claim):
        stated = {sentence: _acts(sentence) for sentence in sentences}
        for doer, verb, other in claimed.difference(*stated.values()):
            yield from (sentence for sentence, acts in stated.items() if (other, verb, doer) in acts)
