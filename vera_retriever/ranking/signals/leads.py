"""How a unit is tied to the best paragraphs so far: a question may need a second place."""

import numpy as np

from vera_retriever.ranking.clues import Clues, Columns
from vera_retriever.ranking.groups import chance, group_max
from vera_retriever.text.words import names

LEADS = 4
"""How many of the best paragraphs are followed."""


def leads(clues: Clues) -> Columns:
    scores = chance(clues.logits)
    pool, words = clues.pool, clues.words
    strength = group_max(scores, pool.paragraph) / (scores.max() + 1e-9)
    ties = {name: np.zeros(len(scores)) for name in ("named_by_lead", "names_lead", "shares_names", "rest")}
    unit_names = [names(text) - clues.asked for text in clues.texts]
    leads = list(dict.fromkeys(pool.paragraph[np.argsort(-scores, kind="stable")]))[:LEADS]
    for lead in leads:
        members = np.flatnonzero(pool.paragraph == lead)
        heading, said = clues.headings[members[0]], clues.paragraph_terms[lead]
        its_names = frozenset().union(*(unit_names[n] for n in members))
        elsewhere = np.array([terms != heading or not terms for terms in clues.headings])
        weight = strength[members[0]] * (elsewhere & (pool.paragraph != lead))
        rarest = [max((words.weight([name]) for name in its_names & own), default=0.0) for own in unit_names]
        found = {
            "named_by_lead": words.containment(clues.headings, said) ** 2,
            "names_lead": words.coverage(heading, words.terms) ** 2,
            "shares_names": np.array(rarest) / words.weight([""]),
            "rest": words.coverage(clues.asked - said, words.terms),
        }
        ties = {name: np.maximum(ties[name], weight * found[name]) for name in ties}
    ties |= {f"{name}_in_paragraph": group_max(ties[name], pool.paragraph) for name in list(ties)[1:]}
    return ties | {
        "first_of_best": scores / (scores.max() + 1e-9),
        "paragraph_strength": strength,
    }
