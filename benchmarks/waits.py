"""Everything else that a user waits for, on a short and a long PDF: `python benchmarks/waits.py [PAGES]`."""

import asyncio
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import langchain_vera
from baseline import seconds
from corpus import make_pdf
from llama_index.retrievers import vera as llama_vera

from vera_retriever import VERAIndex


def command(*arguments: object) -> None:
    subprocess.run(
        [Path(sys.executable).with_name("vera"), *map(str, arguments)], check=True, capture_output=True
    )


def waits(folder: Path, pages: int) -> dict[str, float]:
    pdf, questions = make_pdf(pages, seed=pages)
    path, index = folder / f"{pages}.pdf", VERAIndex(folder / f"{pages}.vera")
    path.write_bytes(pdf)
    question, two = questions[0], [questions[0]] * 2
    chain, llama = langchain_vera.VERARetriever(index=index), llama_vera.VERARetriever(index)

    async def together() -> None:
        await asyncio.gather(*map(llama.aretrieve, two))

    work = {
        "`vera read`": partial(command, "read", path),
        "`add`": partial(index.add, path),
        "`add` again, unchanged": partial(index.add, path),
        "First `search`": partial(index.search, question),
        "`search`, pages seen": partial(index.search, question),
        "`ask`, pages seen": partial(index.ask, question),
        "LangChain `batch` of two": partial(chain.batch, two),
        "LangChain `abatch` of two": lambda: asyncio.run(chain.abatch(two)),
        "LlamaIndex, two `aretrieve` at once": lambda: asyncio.run(together()),
        "`vera search --index`, whole process": partial(command, "search", question, "--index", index.path),
        "`vera ask --index`, whole process": partial(command, "ask", question, "--index", index.path),
        "`vera list`": partial(command, "list", index.path),
    }
    times = {}
    for name, job in work.items():
        times[name] = seconds(job)
        print(f"{pages} pages, {name}: {times[name]:.2f} s", file=sys.stderr)
    return times


def main() -> None:
    pages = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    with tempfile.TemporaryDirectory() as folder:
        os.environ["VERA_CACHE"] = str(Path(folder, "cache"))
        with VERAIndex() as index:
            index.add_text("The models load before the clock starts.")
            index.ask("When do the models load?")
            single = {
                "`import vera_retriever`": partial(
                    subprocess.check_call, [sys.executable, "-c", "import vera_retriever"]
                ),
                "`vera --help`": partial(command, "--help"),
            }
            print("| Work | Seconds |\n|---|--:|")
            for name, job in single.items():
                print(f"| {name} | {seconds(job):.2f} |", flush=True)
        short, long = waits(Path(folder), 1), waits(Path(folder), pages)
    print(f"\n| Seconds | 1 page | {pages:,} pages |\n|---|--:|--:|")
    for name in short:
        print(f"| {name} | {short[name]:.2f} | {long[name]:.2f} |")


if __name__ == "__main__":
    main()
