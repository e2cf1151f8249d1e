"""Snowball stems."""

import re
import threading
from functools import cache, lru_cache

import Stemmer

_LANGUAGE_OF_SCRIPT = {
    "ar": re.compile("[\u0600-\u06ff]"),
    "ru": re.compile("[\u0400-\u04ff]"),
    "el": re.compile("[\u0370-\u03ff]"),
}
_lock = threading.Lock()  # A stemmer keeps state while it works.


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """By the word's script alone, so that a question and a passage always agree. Latin means English."""
    return stem_in(
        next((code for code, script in _LANGUAGE_OF_SCRIPT.items() if script.match(word)), "en"), word
    )


def stem_in(language: str, word: str) -> str:
    """`word` itself in a language that Snowball lacks."""
    with _lock:
        return stemmer.stemWord(word) if (stemmer := _stemmer(language)) else word


@cache
def _stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language, 0)
    except KeyError:
        return None
