"""Takes out of a loader's text what its PDF stores but does not show: white, covered or redacted words."""

import re
from collections import Counter

from vera_retriever.units.quoting import letters_of, words_of


def without_unseen(text: str, stored: str, shown: str) -> str:
    """`text`, less the words of `stored` that are missing from `shown`. Lines of other origin are kept."""
    unseen = Counter(words_of(stored)) - Counter(words_of(shown))
    if not unseen:
        return text
    stored, shown = letters_of(stored), letters_of(shown)

    def cleaned(line: str) -> str:
        letters = letters_of(line)
        if letters in shown or letters not in stored:
            return line
        words = re.findall(r"\s*\S+", line)
        start = max(n for n in range(len(words)) if letters_of("".join(words[:n])) in shown)
        # The words that open the line in plain view are kept even if they also occur out of sight.
        start = start if start > 2 else 0
        return "".join([*words[:start], *(w for w in words[start:] if unseen.keys().isdisjoint(words_of(w)))])

    return "\n".join(map(cleaned, text.split("\n")))
