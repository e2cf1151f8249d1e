import csv
import datetime as dt
import io
import re

import pytest
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.styles import Font, PatternFill

from tests.documents.making import encoded, picture_of, read
from tests.formats.making import grid, lines, rezipped, saved, workbook
from vera_retriever.documents.formats.excel.number_formats import as_shown
from vera_retriever.units.splitting import split_units

MOMENT = dt.datetime(2024, 3, 5, 14, 7, 9)
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
SHOWN = [
    (0.215, "0.0%", "21.5%"),
    (0.1 + 0.2, "General", "0.3"),
    (1 / 3, "General", "0.333333333"),
    (123456789012345, "General", "123456789012345"),
    (1200, "General", "1200"),
    (1.005, "0.00", "1.01"),
    (2.5, "0", "3"),
    (-0.001, "0.00", "0.00"),
    (-1234.5, '"$"#,##0.00', "-$1,234.50"),
    (-1234.5, "#,##0;[Red](#,##0)", "(1,235)"),
    (-1234.5, ACCOUNTING, "$(1,234.50)"),
    (0, ACCOUNTING, "$-"),
    ("n/a", ACCOUNTING, "n/a"),
    (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
    (123456, "#,##0", "123,456"),
    (12_345_678, '0.0,,"M"', "12.3M"),
    (12_345_678, "#,##0,", "12,346"),
    (0.5, "#.0#", ".5"),
    (501, "00000", "00501"),
    (5551234567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
    (0.000123, "0.00E+00", "1.23E-04"),
    (12345, "##0.0E+0", "12.3E+3"),
    (2.75, "# ?/?", "2 3/4"),
    (2.5, "# ?/8", "2 4/8"),
    (5, '0" days"', "5 days"),
    (5, "General\\ \\k\\g", "5 kg"),
    (5, "@", "5"),
    (5, ";;;", ""),
    ("Secret", ";;;", ""),
    (True, "General", "TRUE"),
    (MOMENT, "mm-dd-yy", "2024-03-05"),
    (MOMENT, "DD/MM/YYYY\\ HH:MM", "05/03/2024 14:07"),
    (MOMENT, "[$-409]dddd, mmmm d, yyyy;@", "Tuesday, March 5, 2024"),
    (MOMENT, "mmm-yy", "Mar-24"),
    (MOMENT, 'yyyy"年"m"月"d"日"', "2024年3月5日"),
    (MOMENT.time(), "h:mm:ss AM/PM", "2:07:09 PM"),
    (dt.time(0, 1, 2, 500_000), "mm:ss.0", "01:02.5"),
    (dt.timedelta(hours=37, minutes=30), "[h]:mm", "37:30"),
]


@pytest.mark.parametrize(("value", "code", "shown"), SHOWN)
def test_values_read_as_the_sheet_shows_them(value, code, shown):
    assert as_shown(value, code) == shown


def budget():
    book = workbook(
        [
            ["Item", "Secret", "Cost", "Share"],
            ["Paper", "Secret", 1200, 0.25],
            ["Secret", 0, 1, 1],
            ["Ink", 0, "=C2*2", "=RAND()"],
        ]
    )
    sheet = book.active
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    for row in 2, 4:
        sheet.cell(row, 3).number_format, sheet.cell(row, 4).number_format = '"$"#,##0', "0.0%"
    sheet["A2"].comment = Comment("Secret", "A")
    for state in "hidden", "veryHidden":
        book.create_sheet(state).append(["Secret"])
        book[state].sheet_state = state

    def store(xml):
        return re.sub(
            r"(C2\*2</f>)<v ?(/>|></v>)",
            r"\1<v>77</v>",
            re.sub(r"(RAND\(\)</f>)<v ?(/>|></v>)", r"\1<v>0.5</v>", xml),
        )

    return rezipped(saved(book), {"xl/worksheets/sheet1.xml": store})


BUDGET = [
    "## Sheet: Budget",
    "| Item | Cost | Share |  |",
    "| Paper | $1,200 | 25.0% | Row 2 |",
    "| Ink | $77 | 50.0% | Row 4 |",
]


def test_a_workbook_gives_what_is_shown_and_stored():
    assert lines(budget()) == BUDGET


def test_a_formula_with_no_stored_value_says_so():
    assert grid(saved(workbook([["A", "B"], [1, "=A2+1"]])))[1] == [["1", "[not calculated: =A2+1]", "Row 2"]]


def test_white_words_count_only_on_a_fill():
    book = workbook([["Item", "Cost", "Secret"], ["Ink", 5]])
    book.active["A1"].font = book.active["C1"].font = Font(color="FFFFFFFF")
    book.active["A1"].fill = PatternFill("solid", "000080")
    assert grid(saved(book))[0] == [["Item", "Cost", ""]]


def test_titles_merged_cells_groups_and_a_second_table():
    rows = [
        ["Harvest"],
        ["in kilos"],
        [],
        ["Farm", "Year"],
        [None, 2023, 2024],
        ["North", 10, 20],
        [None, 30, 40],
        [],
    ]
    rows += [
        ["Leased"],
        ["South", 5, 6],
        [],
        ["Staff"],
        ["Name", "Role"],
        ["Ann", "Picker"],
        ["Bo", "Driver"],
        [],
        ["Unaudited."],
    ]
    book = workbook(rows)
    for cells in "A1:C1", "A4:A5", "B4:C4", "A6:A7":
        book.active.merge_cells(cells)
    assert lines(saved(book))[1:] == [
        *("### Harvest", "Row 2: in kilos", "| Farm | Year |  |  |", "|  | 2023 | 2024 |  |"),
        *(
            "| North | 10 | 20 | Row 6 |",
            "| North | 30 | 40 | Row 7 |",
            "| Leased |  |  |  |",
            "| South | 5 | 6 | Row 10 |",
        ),
        *(
            "### Staff",
            "| Name | Role |  |",
            "| Ann | Picker | Row 14 |",
            "| Bo | Driver | Row 15 |",
            "Row 17: Unaudited.",
        ),
    ]


def test_every_page_names_its_sheet_and_columns():
    document = read(saved(workbook([["Item", "Cost"], *([f"Part {n}", n] for n in range(100))])))
    assert len(document.pages) == 3
    assert all(
        [row.text for row in page.rows[:2]] == ["## Sheet: Budget", "| Item | Cost |  |"]
        for page in document.pages
    )
    assert [row.cells[1].text for page in document.pages for row in page.rows[2:]] == list(
        map(str, range(100))
    )


def test_a_sheets_picture_is_on_the_page():
    book = workbook([["A", "B"], [1, 2]])
    book.active.add_image(Image(io.BytesIO(encoded(picture_of()))), "D4")
    assert sum(len(page.unread) for page in read(saved(book)).pages) == 1


PRICES = [["Item", "Note", "Price"], ["Café", 'a "b", c; d', "1,5"], ["Größe", "", "007"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("mark", "first"), [(",", ""), (";", ""), ("\t", ""), ("|", ""), (";", "sep=;\r\n")])
def test_csv_as_people_save_it(mark, first, encoding):
    csv.writer(output := io.StringIO(), delimiter=mark).writerows(PRICES)
    body = [[*PRICES[1], "Row 2"], [*PRICES[2], "Row 3"]]
    assert grid((first + output.getvalue()).encode(encoding), "a.csv") == ([[*PRICES[0], ""]], body)


def test_a_banks_lines_above_the_table():
    text = b"Statement\nAccount:;1234\n\nDate;Payee;Amount\n01.02.2024;Ann, baker;-1,50\n02.02.2024;Bo;3,00\n"
    assert lines(text, "a.csv")[:4] == [
        "### Statement",
        "Row 2: Account: 1234",
        "| Date | Payee | Amount |  |",
        "| 01.02.2024 | Ann, baker | -1,50 | Row 5 |",
    ]


def test_padding_and_separate_accents_are_tidied():
    assert grid("Item,Cost\nCafe\u0301\0,3\n".encode(), "a.csv")[1] == [["Café", "3", "Row 2"]]


@pytest.mark.parametrize("row", ["Ink,Bo,", "Ink,Bo,n/a", "Ink,Bo,-", "Office\nInk,Bo,5"])
@pytest.mark.parametrize("cost", ["4", "low"])
def test_a_blank_row_does_not_make_the_next_a_header(row, cost):
    text = f"Item,Buyer,Cost\nPen,Ann,{cost}\n\n{row}\nPad,Cy,{cost}\n"
    assert grid(text.encode(), "a.csv")[0] == [["Item", "Buyer", "Cost", ""]]


def test_a_groups_name_reaches_over_its_columns():
    rows = read(b",2023,,2024,\nItem,In,Out,In,Out\nPen,1,2,3,4\n", "a.csv").pages[0].rows
    assert [cell.columns for cell in rows[0].cells] == [1, 2, 1, 2, 1, 1]


def test_a_row_keeps_its_title_units_and_group():
    rows = [
        ["Harvest"],
        ["($ in millions)"],
        ["Farm", 2023, 2024],
        ["Leased"],
        ["North", 1, 2],
        ["Total leased", 1, 2],
    ]
    units = split_units(read(saved(workbook(rows + [[f"Plot {n}", n, n] for n in range(60)]))).pages)
    north, first, last = (
        next(u for u in units if f"| {name} |" in u.text) for name in ("North", "Plot 0", "Plot 59")
    )
    assert (north.group, first.group, last.page) == ("Leased", "", 2)
    for unit in north, last:
        assert unit.section == ("Sheet: Budget", "Harvest") and "millions" in unit.table_units
