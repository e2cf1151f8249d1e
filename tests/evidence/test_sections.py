import random
from dataclasses import replace

import pymupdf
import pytest

from vera_retriever.documents import ReadOptions, Source, read_again, read_document, text_source
from vera_retriever.store.encoding import decode_page, encode_page
from vera_retriever.text.labels import units_in
from vera_retriever.text.numbering import leading_number
from vera_retriever.units.splitting import split_units

FILLER = (
    "The parties have read these words with care and have taken such advice on them as each thought fit, and "
    "neither relies on any promise that is not written here."
)


def bold(text, size=10, centred=False):
    return {"text": text, "fontname": "hebo", "fontsize": size, "align": int(centred)}


def centred(text):
    return {"text": text, "align": 1}


def pdf_of(*pages, outline=(), size=(612, 792)):
    document = pymupdf.open()
    for paragraphs in pages:
        page, top = document.new_page(width=size[0], height=size[1]), 110
        for paragraph in paragraphs:
            style = {"fontsize": 10} | ({"text": paragraph} if isinstance(paragraph, str) else paragraph)
            room = pymupdf.Rect(60, top, size[0] - 60, size[1])
            top += room.height - page.insert_textbox(room, style.pop("text"), **style) + 10
    document.set_toc(list(outline))
    return read_document(Source("made.pdf", "made.pdf", document.tobytes()), ReadOptions())


def text_of(text):
    return read_document(text_source(text, "text"), ReadOptions())


def section_of(document, words):
    """Each page is read alone, as it comes from the store."""
    units = (unit for page in document.pages for unit in split_units([decode_page(encode_page(page))]))
    return next(unit.section for unit in units if words in unit.text)


@pytest.fixture(scope="module")
def contract():
    return pdf_of(
        [
            bold("Exhibit 10.1"),
            bold("CONFIDENTIAL TREATMENT REQUESTED", centred=True),
            bold("MOORING SERVICES AGREEMENT", centred=True),
            f"This agreement is made in May. {FILLER}",
            bold("RECITALS", centred=True),
            f"The owner has a quay. {FILLER}",
            bold("ARTICLE 1", centred=True),
            bold("SERVICES", centred=True),
            f"1.1 Berths. The owner keeps two berths free. {FILLER}",
            f"1.2 The owner lights the quay at night, as Section 1.1 requires. {FILLER}",
            bold("ARTICLE 2 - GENERAL", centred=True),
            f"2.1 Governing Law. This Agreement is governed by the law of Norway. {FILLER}",
        ],
        [
            f"Disputes go to Bergen. {FILLER}",
            f"2.2 Notices. Notices are written. {FILLER}",
            f"(a) By Post. Letters take three days. {FILLER}",
            f"(b) By Hand. Couriers take one. {FILLER}",
            f"3.1 Term. It lasts five years. {FILLER}",
            f"IN WITNESS WHEREOF the parties have signed. {FILLER}",
        ],
        [bold("EXHIBIT A", centred=True), bold("FEES", centred=True), f"A berth costs ten crowns. {FILLER}"],
    )


def test_a_contract_is_named_by_its_agreement(contract):
    assert contract.title == "MOORING SERVICES AGREEMENT"


@pytest.mark.parametrize(
    ("words", "section"),
    [
        ("made in May", ()),
        ("has a quay", ("RECITALS",)),
        ("two berths", ("ARTICLE 1 SERVICES", "1.1 Berths")),
        ("lights the quay", ("ARTICLE 1 SERVICES",)),
        ("Norway", ("ARTICLE 2 - GENERAL", "2.1 Governing Law")),
        ("Bergen", ("ARTICLE 2 - GENERAL", "2.1 Governing Law")),
        ("Couriers", ("ARTICLE 2 - GENERAL", "2.2 Notices", "(b) By Hand")),
        ("five years", ("3.1 Term",)),
        ("have signed", ()),
        ("ten crowns", ("EXHIBIT A FEES",)),
    ],
)
def test_clauses_stand_under_their_own_headings(contract, words, section):
    assert section_of(contract, words) == section


def test_clauses_are_found_without_gaps_between_them():
    lines = (
        "9. Law and notices.",
        "9.1 Notices. Write to the owner at",
        "2 Quay Street",
        "9.2 Law. That of Norway applies.",
    )
    typed = pdf_of([FILLER, "\n".join(lines), FILLER])
    assert section_of(typed, "Norway") == ("9. Law and notices", "9.2 Law")


LEGEND = "SOME WORDS OF THIS PAPER WERE LEFT OUT, AND SECRECY HAS BEEN ASKED FOR AS TO"


@pytest.mark.parametrize(
    "misleading",
    [
        ["THE WORDS LEFT OUT.", f"Dues are paid in June. {FILLER}"],
        [f"THE QUAY IS SOUND. {FILLER.upper()} Dues are paid in June."],
        ["PARTIES HAVE AGREED. Dues are paid in June, and not before."],
        [FILLER, "P. O. Box 12\nBergen", f"Dues are paid in June. {FILLER}"],
        [FILLER, f"Attention: Harbour Master. Dues are paid in June. {FILLER}"],
        [FILLER, bold("The yearly dues include:"), f"Dues are paid in June. {FILLER}"],
        [FILLER, bold("THIS SPACE IS INTENTIONALLY LEFT BLANK"), f"Dues are paid in June. {FILLER}"],
    ],
)
def test_legends_addresses_and_parts_of_sentences_head_nothing(misleading):
    deed = pdf_of([FILLER, bold("4. Dues"), FILLER, LEGEND, "7"], misleading)
    assert section_of(deed, "June") == ("4. Dues",)


def test_a_signatory_heads_nothing_and_ends_the_last_clause():
    deed = pdf_of(
        [FILLER, bold("4. Dues"), FILLER, bold("THE OWNER"), "By: /s/", f"It was sealed in June. {FILLER}"]
    )
    assert section_of(deed, "June") == ()


def test_a_long_bold_sentence_ends_the_heading_before_it():
    risk = "Storms may close the quay for weeks on end, " * 4 + "and that would cost us dearly."
    report = pdf_of([FILLER, FILLER, bold("Fuel costs"), FILLER, bold(risk), f"Gales come in June. {FILLER}"])
    assert section_of(report, "June") == (risk[:-1],)


def test_a_heading_does_not_take_in_the_first_clause_under_it():
    deed = pdf_of([FILLER, FILLER, bold("5. DUES\n5.1 Time of Payment"), f"They fall in June. {FILLER}"])
    assert section_of(deed, "June") == ("5. DUES", "5.1 Time of Payment")


def test_a_filing_names_its_company_and_period_and_its_contents_open_nothing():
    filing = pdf_of(
        [
            bold("SECURITIES AND EXCHANGE COMMISSION", 16, True),
            bold("FORM 10-K", 16, True),
            centred("For the fiscal year ended June 30, 2024"),
            bold("Harbour Lines Inc.", 12, True),
            centred("(Exact name of registrant as specified in its charter)"),
        ],
        [
            bold("TABLE OF CONTENTS"),
            "Item 1. Business 3",
            "Item 2. Properties 4",
            "Item 3. Legal Proceedings 4",
        ],
        [f"Some statements look forward. {FILLER}"],
        [bold("Item 1. Business"), FILLER, bold("Routes"), f"We sail north. {FILLER}"],
        [
            bold("Fleet"),
            f"We own six ships. {FILLER}",
            bold("Item 2. Properties"),
            f"We rent a quay. {FILLER}",
        ],
    )
    assert filing.title == "Harbour Lines Inc., Form 10-K, fiscal year ended June 30, 2024"
    assert section_of(filing, "look forward") == ()
    assert section_of(filing, "six ships") == ("Item 1. Business", "Fleet")
    assert section_of(filing, "rent a quay") == ("Item 2. Properties",)


def test_larger_type_is_the_outer_heading():
    manual = pdf_of(
        [bold("Winch Manual", 24), FILLER, bold("Care", 15), FILLER, bold("Oiling"), f"Oil weekly. {FILLER}"],
        [f"Use light oil. {FILLER}", bold("Faults", 15), f"1. Stop the drum. {FILLER}"],
    )
    assert manual.title == "Winch Manual"
    assert section_of(manual, "light oil") == ("Care", "Oiling")
    assert section_of(manual, "Stop the drum") == ("Faults",)


@pytest.mark.parametrize("printed", [True, False])
def test_bookmarks_give_the_levels_if_they_are_printed(printed):
    names = ["Care", "Oiling", "Faults"]
    marks = [
        [level, name if printed else f"scan{n}", n]
        for n, level, name in zip((2, 3, 4), (1, 2, 1), names, strict=True)
    ]
    manual = pdf_of(
        [FILLER], *([bold(name), f"This is about {name}. {FILLER}"] for name in names), outline=marks
    )
    assert section_of(manual, "about Oiling") == (("Care", "Oiling") if printed else ("Oiling",))


def test_a_slide_is_not_under_the_title_of_the_one_before():
    deck = pdf_of(
        [bold("Plans", 30)], [bold("Costs", 24), FILLER], [f"Thanks to all of you. {FILLER}"], size=(720, 405)
    )
    assert (section_of(deck, "Costs"), section_of(deck, "Thanks")) == (("Costs",), ())


MARKDOWN = (
    "# Ferry handbook\n\nRead it.\n\n## Tickets\n\n### Refunds\n\nAsk in a week.\n\n"
    "## Pets\n\nDogs ride free."
)


def test_markdown_has_its_levels_and_title():
    handbook = text_of(MARKDOWN)
    assert handbook.title == "Ferry handbook"
    assert section_of(handbook, "in a week") == ("Ferry handbook", "Tickets", "Refunds")
    assert section_of(handbook, "Dogs") == ("Ferry handbook", "Pets")


def test_the_first_of_several_equal_headings_is_no_title():
    assert text_of("# Tickets\n\nBuy one.\n\n# Pets\n\nDogs ride free.").title == ""


@pytest.mark.parametrize("typeset", [True, False])
def test_a_document_stored_without_sections_gains_them(contract, typeset):
    fresh = text_of(MARKDOWN) if typeset else contract
    pages = (replace(page, rows=tuple(replace(row, section=()) for row in page.rows)) for page in fresh.pages)
    assert read_again(replace(fresh, pages=tuple(pages), title=""), ReadOptions()) == fresh


@pytest.mark.parametrize(
    "text",
    [
        "Section 4 of this deed applies",
        "3.5 million shares",
        "2024 Results",
        "Schedule Index",
        "12,000 Units",
    ],
)
def test_references_and_amounts_are_not_numbering(text):
    assert leading_number(text) is None


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("Balance Sheets (in millions, except per share data)", "in millions, except per share data"),
        ("$ and shares in millions", "$ and shares in millions"),
        ("December 31 (Millions) 2022 2021", "Millions"),
        ("Revenue (£'000)", "£'000"),
        ("We have invested in millions of homes.", ""),
        ("Sales rose (by $5 million).", ""),
    ],
)
def test_units_are_told_from_amounts(text, units):
    assert units_in(text) == units


@pytest.mark.parametrize("seed", range(6))
def test_any_jumble_of_numbers_and_headings_keeps_every_word_and_stays_shallow(seed):
    rng = random.Random(seed)
    starts = [
        "1.",
        "2.",
        "1.1",
        "2.3.4",
        "(a)",
        "(i)",
        "IV.",
        "Item 1",
        "Exhibit",
        "Exhibit X",
        "#",
        "###",
        "第三条",
        "",
    ]
    ends = ["", "Terms", "Fees. They fall due in May.", "| 1 | 2", "(in millions)", "---", "Total | 3", "**"]
    text = "".join(f"{rng.choice(starts)} {rng.choice(ends)}" + "\n" * rng.randint(1, 2) for _ in range(300))
    units = split_units(text_of(text).pages)
    assert "".join("".join(unit.text.split()) for unit in units) == "".join(text.split())
    assert max(len(unit.section) for unit in units) <= 10
