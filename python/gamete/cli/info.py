"""`gamete info`."""

import argparse
import platform
from typing import Any

import numpy as np

from gamete import __version__
from gamete.backends.native import instruction_set
from gamete.cli.common import add_command
from gamete.support.machine import thread_count


def register(commands: Any) -> None:
    add_command(
        commands, "info", "Show the version, instruction set and threads.", _run, computes=False
    )


def _run(arguments: argparse.Namespace) -> None:
    print(
        f"gamete {__version__} (Python {platform.python_version()}, NumPy {np.__version__})\n"
        f"instruction set: {instruction_set()}\n"
        f"threads: {thread_count(None)}"
    )
