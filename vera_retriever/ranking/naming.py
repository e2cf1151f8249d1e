"""Which documents a question means."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np

from vera_retriever.ranking.profiles import Place, Profiles
from vera_retriever.ranking.subject import AGREEMENTS, subject_of, without_directions, without_self_reference
from vera_retriever.text.keywords import DOCUMENT_NOUNS, is_function_word
from vera_retriever.text.shorthand import in_their_words
from vera_retriever.text.words import spelt_words

# A match is worth its rarity among the documents plus this, which lets a name decide between just two.
MATCH_WORTH = 2.0
OPENING_SHARE = 0.7
# How surely a word is a name: written with a capital; in lower case, but never so in the document; neither.
CAPITALISED, PROPER, COMMON = 1.0, 0.6, 0.12
MOST_NAMED = 4
FARTHEST = 12.0

_NO_NAME = re.compile(r"(?i)\d\d|^(?:\w|\dq|q\d)$")
"""Years, forms and quarters stand in file names too."""


@dataclass(frozen=True)
class Naming:
    subject: str
    """The question without the names that only say where to look."""
    behind: Mapping[str, float] = field(default_factory=dict)
    """How far documents trail those that are named best, in about nats."""
    others_behind: float = 0.0
    """The same for every document that is not listed."""
    scoped: bool = False
    """Whether the question's wording shows that its names say where to look."""

    def of(self, document: str) -> float:
        return self.behind.get(document, self.others_behind)

    def reworded(self, found: Sequence[str]) -> Self:
        return replace(self, subject=in_their_words(self.subject, found))


def read_names(question: str, profiles: Profiles, allowed: np.ndarray) -> Naming:
    """`allowed` marks the documents of `profiles` that are being searched."""
    question = without_directions(question)
    spelt = spelt_words(question)[:80]
    if not spelt or not allowed.any():
        return Naming(question)
    words, capitals = [word for word, _ in spelt], _capitals(spelt)
    proper = np.array(
        [profiles.having(Place.PROPER, word) | profiles.having(Place.FIRM, word) for word in words]
    )
    matches = _matches(words, capitals, profiles, allowed)
    # Whoever capitalises one name capitalises all, and a word such as "contract" names no document.
    cased = any(
        capital and word.isalpha() and row.any()
        for capital, word, row in zip(capitals, words, matches, strict=True)
    )
    surely = np.where(proper & (not cased), PROPER, COMMON)
    surely[[word in DOCUMENT_NOUNS for word in words]] = COMMON
    surely[[is_function_word(word) for word in words]] = 0
    surely[capitals] = CAPITALISED
    worth, is_name = matches * surely, (matches > 0) & (surely >= PROPER)

    leaders: list[int] = []
    behind, unexplained = np.full(len(allowed), FARTHEST), np.ones(len(words), dtype=bool)
    # A question may name several documents. Each leader explains some words, and the next one others.
    while len(leaders) < MOST_NAMED and (not leaders or (is_name & proper)[unexplained].any()):
        scores = np.where(allowed, worth[unexplained].sum(axis=0), -1)
        leader = int(scores.argmax())
        if leaders and not (is_name & proper)[unexplained & capitals, leader].any():
            break
        its_words = worth[:, leader] > 0
        totals = worth[its_words].sum(axis=0)
        behind = np.minimum(behind, (totals[leader] - totals).clip(min=0))
        leaders.append(leader)
        unexplained &= ~_whole_names(is_name[:, leader], capitals)
    named = is_name[:, leaders].sum(axis=1) > 0
    for n in range(len(words) - 1):
        # Common words in lower case are a name where the document has the two together.
        if (
            not capitals.any()
            and _pairs(words, capitals, n)
            and profiles.having(Place.OPENING, words[n] + words[n + 1])[leaders].any()
        ):
            named[n : n + 2] = True
    authors = np.array([profiles.having(Place.AUTHOR, word)[leaders].any() for word in words])
    others = float(behind[allowed].max())
    ahead = {profiles.ids[n]: float(behind[n]) for n in np.flatnonzero(allowed & (behind < others))}
    spans = np.array([found.span() for _, found in spelt])
    subject = subject_of(question, spans[named], spans[authors & named])
    kinds = _kinds(profiles, allowed & (behind == 0))
    return Naming(without_self_reference(subject, kinds), ahead, others, subject != question)


def document_names(question: str, profiles: Profiles, allowed: np.ndarray) -> dict[str, frozenset[str]]:
    """The names in it that some of the documents go by, as they are written, with those documents' ids."""
    if not (spelt := spelt_words(question)[:80]):
        return {}
    words, capitals = [word for word, _ in spelt], _capitals(spelt)

    def going_by(term: str) -> np.ndarray:
        return (profiles.having(Place.LABEL, term) | profiles.having(Place.AUTHOR, term)) & allowed

    names, start = {}, 0
    while start < len(words):
        goes_on = start + 1 < len(words) and spelt[start + 1][1].start() - spelt[start][1].end() < 2
        is_pair = goes_on and bool(going_by(words[start] + words[start + 1]).any())
        end = start + 1 + is_pair
        term, first, last = "".join(words[start:end]), spelt[start][1], spelt[end - 1][1]
        holders = going_by(term)
        # In lower case, "sales" and "policy" are words, though files are called so.
        firms = [Place.AUTHOR, Place.FIRM, *[Place.PROPER] * is_pair]
        is_name = capitals[start] or any((holders & profiles.having(p, words[start])).any() for p in firms)
        written = question[first.start() : last.end()] + re.split(r"\W", question[last.end() :])[0]
        is_common = is_function_word(words[start]) or words[end - 1] in DOCUMENT_NOUNS
        if is_name and not (is_common or _NO_NAME.search(written)) and 0 < holders.sum() < allowed.sum():
            names[written] = frozenset(compress(profiles.ids, holders))
            while start < len(words) and spelt[start][1].start() < first.start() + len(written):
                start += 1
        else:
            start += 1
    return names


def _kinds(profiles: Profiles, meant: np.ndarray) -> set[str]:
    """The nouns by which most of these documents call themselves. To a filing, "the lease" is a subject."""
    kinds = {"document", "pdf"}
    for noun in DOCUMENT_NOUNS:
        has = profiles.having(Place.PROMINENT, noun) | profiles.having(Place.LABEL, noun)
        if (has | profiles.having(Place.OPENING, noun) & (noun in AGREEMENTS))[meant].mean() >= 0.5:
            kinds.add(noun)
    return kinds | set(AGREEMENTS[1:]) if kinds.intersection(AGREEMENTS[:2]) else kinds


def _capitals(spelt: Sequence[tuple[str, re.Match[str]]]) -> np.ndarray:
    """The words that are written as names or years, where the question's case says anything."""
    written = [found[0] for _, found in spelt]
    opens = [not found.string[: found.start()].rstrip().strip('"“(')[-1:].strip(".?!:") for _, found in spelt]
    upper = np.array([not word.islower() and word != word.lower() for word in written])
    function = np.array([is_function_word(word) for word, _ in spelt])
    if upper[function].sum() > max(function.sum() / 2, 2):
        upper[:] = False  # Typed in capitals or as a title.
    # A sentence's first word is a name only if the next one goes on with it.
    goes_on = np.append(upper[1:], False) & ~function
    upper &= ~np.array(opens) | goes_on | [word.isupper() and len(word) > 1 for word in written]
    return upper | [word[0].isdigit() for word in written]


def _matches(
    words: Sequence[str], capitals: np.ndarray, profiles: Profiles, allowed: np.ndarray
) -> np.ndarray:
    """(words, documents): the best that each word matches, alone or run together with a neighbour."""

    def worth(term: str) -> np.ndarray:
        stands_out = profiles.having(Place.LABEL, term) | profiles.having(Place.PROMINENT, term)
        shares = np.maximum(stands_out, OPENING_SHARE * profiles.having(Place.OPENING, term)) * allowed
        return shares * (MATCH_WORTH + np.log(allowed.sum() / max(np.count_nonzero(shares), 1)))

    # Short numbers, single letters and function words match by chance.
    alone = [len(word) > (3 if word[0].isdigit() else 1) and not is_function_word(word) for word in words]
    matches = np.array([worth(word) * counts for word, counts in zip(words, alone, strict=True)])
    for n in range(len(words) - 1):
        if _pairs(words, capitals, n):
            matches[n : n + 2] = np.maximum(matches[n : n + 2], worth(words[n] + words[n + 1]))
    return matches


def _pairs(words: Sequence[str], capitals: np.ndarray, first: int) -> bool:
    """Whether a word and the next could be one name."""
    return bool(capitals[first : first + 2].all()) or not any(map(is_function_word, words[first : first + 2]))


def _whole_names(matched: np.ndarray, capitals: np.ndarray) -> np.ndarray:
    """`matched` words with the capitalised words that they run on with."""
    candidates = matched | capitals
    runs = np.cumsum(~candidates)
    return candidates & np.isin(runs, runs[matched])
