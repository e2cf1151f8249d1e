"""Invented catalogues and accounts, from which the ranker learns that a row can beat the prose about it."""

from vera_retriever.heads.facts import Inventor

COLUMNS = "price", "weight", "length", "stock", "voltage", "capacity", "lead time", "torque"
LOOKUPS = "What is the {} of {}?", "{1} {0}", "Which {} does {} have?", "Tell me the {} for {}."
# Each line of the accounts, and what else a reader may call it.
LINES = {
    "Net freight revenue": "freight revenue", "Total operating costs": "operating costs",
    "Staff costs": "", "Fuel and power": "", "Gross operating margin": "operating margin",
    "Average interest rate": "interest rate", "Trade receivables, net": "trade receivables",
    "Warranty provision": "", "Lease liabilities": "", "Dividends paid": "dividends",
    "Order backlog": "backlog", "Deferred revenue": "", "Customer retention rate": "retention rate",
    "Restructuring charges": "", "Pension contributions": "", "Advertising expense": "",
}  # fmt: skip
MENTIONS = [
    "As of December 31, {year}, claims of ${n} million were pending that would affect the {line} if upheld.",
    "In {year} the board changed how the {line} is reviewed, and {n} sites now report it monthly.",
    "The {line} for {year} and {before} is discussed in Note {n}.",
    "A move of {n} points in exchange rates would not have had a material effect on the {line} in {year}.",
    "During {year}, ${n} million was reclassified that had been included in the {line} of earlier periods.",
]
CAUSES = "a strike at the ports", "higher volumes in the north", "the sale of a depot", "new long contracts"
AMOUNTS = "What was the {} in {}?", "How much was {} in {}?", "{} {}", "What {} was reported for {}?"


def with_table(seed):
    """A Markdown text, and questions with their evidence."""
    return (accounts if seed % 2 else catalogue)(Inventor(f"tables {seed}"))


def catalogue(inventor):
    rng = inventor.rng
    columns, code = (
        rng.sample(COLUMNS, rng.randint(1, 3)),
        rng.choice(["KT-{}", "unit{}", "Model {}", "B{}x"]),
    )
    names = [code.format(n) for n in sorted(rng.sample(range(100, 999), rng.randint(40, 200)))]
    rows = {name: [f"{rng.uniform(1, 400):.1f}" for _ in columns] for name in names}
    notes = " ".join(f"The {column} of each item is checked every year." for column in columns)
    text = f"{notes * rng.randint(0, 1)}\n\n{table(['Item', *map(str.title, columns)], rows)}"
    return text, [
        (rng.choice(LOOKUPS).format(rng.choice(columns), name), " ".join([name, *rows[name]]))
        for name in rng.sample(names, 6)
    ]


def accounts(inventor):
    rng = inventor.rng
    year, lines = rng.randint(2012, 2026), rng.sample(list(LINES), 12)
    rows = {line: [f"{rng.randint(20, 9000):,}" for _ in range(3)] for line in lines}
    parts, asked = inventor.prose(4000)[0], []
    for place, line in enumerate(lines[:8]):
        name = LINES[line] or line.lower()
        reason = f"The {name} rose in {year} mainly because of {rng.choice(CAUSES)}."
        mention = rng.choice(MENTIONS).format(year=year, before=year - 1, line=name, n=rng.randint(3, 90))
        parts += [reason, mention]
        if place % 4:
            question = rng.choice(AMOUNTS).format(name, year - rng.choice([0, 0, 1]))
            asked.append((question, " ".join([line, *rows[line]])))
        else:
            asked.append((f"Why did the {name} go up in {year}?", reason))
    parts += [table(["", *(str(year - n) for n in range(3))], {k: rows[k] for k in sorted(lines)})]
    rng.shuffle(parts)
    return "\n\n".join(parts), asked


def table(header, rows):
    lines = [header, ["---"] * len(header), *([name, *cells] for name, cells in rows.items())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
