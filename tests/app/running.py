"""The real command in a process of its own."""

import subprocess
import sys
import time
from contextlib import contextmanager

from tests.answering.recording import Reply

VERA = [sys.executable, "-c", "from vera_retriever.cli.main import main; main()"]
TAX = "What was the tax rate in 2024?"
PATIENCE = 120
ENDLESS = Reply("and ", endless=True, pause=0.1)


@contextmanager
def running(*arguments, **options):
    """Gives the process, with its `url`."""
    command = [*VERA, *map(str, arguments), "--set", "attention=false"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            process.url = process.stdout.readline().split()[3]
            yield process
        finally:
            process.terminate()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value
