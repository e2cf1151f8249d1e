"""What a question asks, once the names that only say where to look are taken out.

Left in, they draw every model to the places that spell them out: preambles, signatures and running headers.
"""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from vera_retriever.ranking.profiles import LEGAL_FORMS
from vera_retriever.text.keywords import DOCUMENT_NOUNS, is_function_word
from vera_retriever.text.sentences import sentence_starts
from vera_retriever.text.words import spelt_words

Span = Iterable[int]

# The patterns read the question with each character of a name overwritten by \0.
_NOUN = rf"(?:{'|'.join(sorted(DOCUMENT_NOUNS))})s?\b"
_NAME = r"(?:[Tt]he )?\0+"
_POSSESSIVE = r"['’]s?(?!\w)"
_OTHER = r"(?:the )?[\w&.-]*\w(?: [A-Z][\w&.-]*)*"
_AFTER_NOUN = re.compile(
    rf"\b(?i:{_NOUN})( between (?:{_NAME}|{_OTHER}),? (?:and|&) {_NAME}| between {_NAME},? (?:and|&) {_OTHER}"
    rf"| (?:between|among|of|for|from|(?:signed )?by"
    r"|(?:(?<=agreement )|(?<=contract )|(?<=lease )|(?<=deal ))with)"
    rf" {_NAME}(?:(?:,? and|,) {_NAME})*(?!\0|{_POSSESSIVE}))"
)
_BEFORE_NOUN = re.compile(
    rf"(?:\b(?:[Tt]he|[Oo]ur|[Mm]y) \0+(?:{_POSSESSIVE})?(?: and \0+)*|\0+{_POSSESSIVE})"
    rf"(?= ([a-z-]+ )??{_NOUN})"
)
_AUTHOR = re.compile(rf"{_NAME}({_POSSESSIVE})?(?!\0|['’]| [A-Z][a-z])")
AGREEMENTS = ("agreement", "contract", "deal")
_PLACES = ("in", "under", "of", "within", "per", "according to", "based on")
_VERBS = ("does", "did", "can", "will", "may", "must")
_SELF = re.compile(
    rf",? (?:({'|'.join(_PLACES + _VERBS)}) )?(?:the|this|our) ({_NOUN})(?!['’-])(?=(?: (\w+))?)",
    re.IGNORECASE,
)
_WRITTEN = re.compile(rf"[^\s,;:?!()\"“”]+?(?=(?:{_POSSESSIVE})?(?:[\s,;:?!()\"“”]|$))")
_JOINT = re.compile(rf"(?<=\0)(?:{_POSSESSIVE}(?= \0+(?! ?{_NOUN}|\0)))?(?: | & | of )(?=\0)")
_WITH_FORM = re.compile(rf"(?<=\0), (?i:{'|'.join(sorted(LEGAL_FORMS))})\b\.?")
_DIRECTION = re.compile(
    r"(?:if [^?]{1,200}?, (?:then )?(?:please )?(?:state|say) (?:that|so)"
    r"|(?:please,? )?(?:answer|reply|respond|round|be (?:brief|concise)"
    r"|(?:write|give|keep|format|provide|return|put|present|express|explain)(?: down)? (?:the|your) "
    r"(?:final )?(?:answer|response|reply|reasoning|result)))\b",
    re.IGNORECASE,
)


def without_directions(question: str) -> str:
    """Takes out later sentences on the form of the answer, such as "Round to two decimals."."""
    sentences = [question[a:b] for a, b in pairwise([0, *sentence_starts(question), len(question)])]
    asking = sentences[0] + "".join(each for each in sentences[1:] if not _DIRECTION.match(each))
    return asking.strip() if "?" in asking else question


def subject_of(question: str, names: Iterable[Span], authors: Iterable[Span]) -> str:
    """A name that is itself asked about stays, as does one that acts: "What must Acme pay?".

    `authors` are those of the `names` that the document calls "we".
    """
    mask = _masked(question, names, spread=True)
    edits = {found.span(1): "" for found in _AFTER_NOUN.finditer(mask)}
    edits |= {
        f.span(): "the" for f in _BEFORE_NOUN.finditer(mask) if not is_function_word((f[1] or "x").strip())
    }
    if not edits:
        mask = _masked(question, authors, spread=False)
        edits = {found.span(): "its" if found[1] else "it" for found in _AUTHOR.finditer(mask)}
    subject, limit = question, len(question)
    for (start, end), replacement in sorted(edits.items(), reverse=True):
        if end <= limit:
            subject, limit = subject[:start] + replacement + subject[end:], start
    return subject if _asks_something(subject) else question


def without_self_reference(question: str, kinds: Collection[str]) -> str:
    """Takes out "in the contract" and its like, where the documents are of those `kinds`."""

    def replacement(found: re.Match[str]) -> str:
        before, noun, following = (found[1] or "").lower(), found[2].lower(), found[3]
        if noun not in kinds:
            return found[0]
        if following and not is_function_word(following):
            # The noun may qualify the next, as in "the contract price". The documents' own word draws least.
            own = next((kind for kind in AGREEMENTS if kind in kinds), noun) if noun in AGREEMENTS else noun
            return found[0][: -len(noun)] + own if before in _VERBS else found[0]
        return "" if before in _PLACES else f" {found[1]} it" if before else " it"

    subject = _SELF.sub(replacement, " " + question).strip(" ,")
    return subject if _asks_something(subject) else question


def _asks_something(question: str) -> bool:
    left = (word for word, _ in spelt_words(question) if len(word) > 1 and word not in DOCUMENT_NOUNS)
    return not all(map(is_function_word, left))


def _masked(question: str, spans: Iterable[Span], spread: bool) -> str:
    """A name takes in its legal form and, with `spread`, the capitalised words beside it."""
    chosen = {start for start, _ in spans}
    written = [f for f in _WRITTEN.finditer(question) if not re.fullmatch(_POSSESSIVE, f[0]) and f[0] != "&"]
    is_name = [any(start in chosen for start in range(*found.span())) for found in written]

    def goes_on(word: str, forwards: bool) -> bool:
        capitalised = not word.islower() and not is_function_word(word)
        return (spread and capitalised) or (forwards and word.lower().replace(".", "") in LEGAL_FORMS)

    steps = [(n - 1, n) for n in range(1, len(written))] + [
        (n, n - 1) for n in range(len(written) - 1, 1, -1)
    ]
    for known, beside in steps:
        gap = question[written[min(known, beside)].end() : written[max(known, beside)].start()]
        if is_name[known] and "," not in gap and goes_on(written[beside][0], beside > known):
            is_name[beside] = True
    letters = list(question)
    for n, (found, wanted) in enumerate(zip(written, is_name, strict=True)):
        word, inside = found[0].lower().replace(".", ""), n + 1 < len(written) and is_name[n + 1]
        after_comma = question[: found.start()].endswith(", ") and word in LEGAL_FORMS
        if wanted and not after_comma and (inside or word.removesuffix("s") not in DOCUMENT_NOUNS):
            letters[found.start() : found.end()] = "\0" * len(found[0])
    return _WITH_FORM.sub(_blank, _JOINT.sub(_blank, "".join(letters)))


def _blank(found: re.Match[str]) -> str:
    return "\0" * len(found[0])
