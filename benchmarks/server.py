"""The server under load, and what it adds to a search: `python benchmarks/server.py [--seconds 120]`.

Clients on loopback search a real `vera serve` without pause, while one more uploads and deletes. The vision
model is left out, which makes the most requests. The added time is measured on a server that repeats the
results of a real search, so that all the time left is the server's. Exits with 1 if a limit is passed.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import httpx
import psutil
from corpus import make_pdf

from vera_retriever import VERAIndex
from vera_retriever.serving import server
from vera_retriever.serving.guard import LOOPBACK, Access
from vera_retriever.serving.service import Service

DOCUMENTS, PAGES, REPEATS = 10, 5, 300
MOST_ADDED_MS, MOST_GROWTH_MB, FEWEST_CHANGES = 20, 10, 30
EXPECTED = {"search 200", "search 503", "upload 201", "delete 200"}
VERA = [sys.executable, "-c", "from vera_retriever.cli.main import main; main()"]


def added_time(index, question):
    """Milliseconds for each request: processor time of client and server together, and elapsed times."""
    with (
        patch.object(index, "search", lambda *_, found=index.search(question), **__: found),  # noqa: B008
        server.listen(LOOPBACK, [0]) as listener,
        httpx.Client(base_url=server.address_of(listener), timeout=60) as client,
    ):
        app = server.build_app(Service(index), Access(), server.Limits(False, 1, 1))
        threading.Thread(target=server.run, args=(app, listener.dup()), daemon=True).start()
        client.post("search", json={"question": question}).raise_for_status()
        elapsed, start = [], time.process_time()
        for _ in range(REPEATS):
            elapsed.append(client.post("search", json={"question": question}).raise_for_status().elapsed)
        processor = (time.process_time() - start) / REPEATS
    return 1000 * processor, sorted(1000 * each.total_seconds() for each in elapsed)


def under_load(url, process, questions, clients, seconds):
    """The count of each outcome, and the server's memory in MB, once a second."""
    end = time.monotonic() + seconds

    def send(client, outcomes, kind, method, path, **content):
        try:
            reply = client.request(method, path, **content)
        except httpx.HTTPError as error:
            outcomes[f"{kind} {error!r}"] += 1
            return None
        outcomes[f"{kind} {reply.status_code}"] += 1
        time.sleep(float(reply.headers.get("Retry-After", 0)))
        return reply.json() if reply.is_success else None

    def search(client, outcomes, number):
        question = questions[number % len(questions)]
        if send(client, outcomes, "search", "POST", "search", json={"question": question}) == []:
            outcomes["search found nothing"] += 1

    def change(client, outcomes, number):
        files = {"file": (f"{number}.pdf", make_pdf(2, seed=1000 + number)[0])}
        if added := send(client, outcomes, "upload", "POST", "documents", files=files):
            send(client, outcomes, "delete", "DELETE", f"documents/{added['id']}")

    def repeat(step, first):
        outcomes = Counter()
        with httpx.Client(base_url=url, timeout=120) as client:
            for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(first)):
                step(client, outcomes, number)
        return outcomes

    with ThreadPoolExecutor(clients + 1) as pool:
        work = [pool.submit(repeat, change, 0), *(pool.submit(repeat, search, 7 * n) for n in range(clients))]
        memory = []
        while time.monotonic() < end:
            time.sleep(1)
            memory.append(process.memory_info().rss / 1e6)
    return sum((each.result() for each in work), Counter()), memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--clients", type=int, default=16)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        index, questions = VERAIndex(folder, attention=False), []
        for seed in range(DOCUMENTS):
            pdf, asked = make_pdf(PAGES, seed)
            index.add(pdf, source=f"report-{seed}.pdf")
            questions += asked
        processor, elapsed = added_time(index, questions[0])
        print(f"Added to a search: {processor:.1f} ms of processor time;", end=" ")
        print(f"elapsed, least {elapsed[0]:.1f} ms and median {statistics.median(elapsed):.1f} ms")

        command = [*VERA, "serve", "--index", folder, "--port", "0", "--set", "attention=false"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                url, watched = process.stdout.readline().split()[3], psutil.Process(process.pid)
                outcomes, memory = under_load(url, watched, questions, given.clients, given.seconds)
            finally:
                process.terminate()
    sixth = max(len(memory) // 6, 1)
    levels = [statistics.median(memory[start : start + sixth]) for start in range(0, 6 * sixth, sixth)]
    print(f"{given.clients} clients for {given.seconds} s:", dict(sorted(outcomes.items())))
    print("Memory in each sixth of the run, MB:", *(f"{level:.0f}" for level in levels))
    growth = max(levels[3:]) - levels[2]  # Models load and caches fill in the first third.
    checks = {
        f"memory grew by {growth:.0f} MB after the third sixth": growth <= MOST_GROWTH_MB,
        "too few documents came and went to show a leak": outcomes["delete 200"] >= FEWEST_CHANGES,
        "a request failed": EXPECTED - {"search 503"} <= outcomes.keys() <= EXPECTED,
        "too much time is added to a search": max(processor, statistics.median(elapsed)) < MOST_ADDED_MS,
    }
    return "; ".join(fault for fault, passed in checks.items() if not passed) or 0


if __name__ == "__main__":
    sys.exit(main())
