import pytest

from vera_retriever.text.scripts import TAKES_NO_SPACE
from vera_retriever.text.sentences import ends_sentence
from vera_retriever.text.words import stems


@pytest.mark.parametrize(
    "pair", ["employer employee", "internal international", "contract contractor", "provide province"]
)
def test_different_words_keep_different_stems(pair):
    assert len(stems(pair)) == 2


@pytest.mark.parametrize(
    "forms", ["terminate terminated termination", "policy policies", "договор договора договоров"]
)
def test_forms_of_one_word_share_a_stem(forms):
    assert len(stems(forms)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "It ended.",
        "He said “no.”",
        "It rose.¹²",
        "It rose.[3]",
        "It rose.12",
        "终止。",
        "as follows:",
        "समाप्त।",
    ],
)
def test_a_sentence_ends(text):
    assert ends_sentence(text)


@pytest.mark.parametrize("text", ["a rate of 21.5", "at 10:30", "first,", "Section 4.12", ""])
def test_a_sentence_goes_on(text):
    assert not ends_sentence(text)


def test_scripts_without_spaces():
    assert [bool(TAKES_NO_SPACE.match(letter)) for letter in "語かกລខ한aب"] == [True] * 5 + [False] * 3
