"""What the commands share: options, printing, and checking outputs before any work."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import Any, NoReturn

lazy from matplotlib.figure import Figure

from gamete import backends, plots
from gamete.support.files import check_writable, replacing


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def add_command(commands: Any, name: str, summary: str, run: Any, computes: bool = True) -> Parser:
    parser: Parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    if computes:
        parser.add_argument("--seed", type=int, metavar="N", help="drawn and reported if absent")
        parser.add_argument("--backend", choices=backends.NAMES, default="native")
        parser.add_argument(
            "--threads", type=int, metavar="N", help="default: all that are allowed"
        )
        parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def compute_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"seed": arguments.seed, "backend": arguments.backend, "threads": arguments.threads}


def wants_progress() -> bool:
    return sys.stderr.isatty()


def report(arguments: argparse.Namespace, fields: dict[str, Any], text: str) -> None:
    # One write: a reader such as `head -1` may then leave without ending the command early.
    sys.stdout.write((json.dumps(fields, allow_nan=False) if arguments.json else text) + "\n")


def check_outputs(*outputs: str | None, source: str | None = None) -> None:
    """Each can be written, and is neither the source nor another output."""
    taken = [source] if source else []
    for path in filter(None, outputs):
        for other in taken:
            if Path(path).resolve() == Path(other).resolve() or (
                os.path.exists(path) and os.path.exists(other) and os.path.samefile(path, other)
            ):
                role = "the input" if other is source else "given twice"
                raise ValueError(f"cannot write {path}: it is {role}")
        check_writable(path)
        taken.append(path)


def new_figure(path: str, width: float) -> Figure:
    """Made before the work, so that a missing library or a bad name costs nothing."""
    plots.require_matplotlib()
    figure = Figure((width, 4.2), layout="constrained")
    if _format(path) not in ("png", "svg", "pdf", "jpg", "jpeg", "eps", "webp"):
        raise ValueError(f"cannot write {path}: a plot's name must end in .png, .svg or .pdf")
    return figure


def _format(path: str) -> str:
    return Path(path).suffix[1:].lower()


def save_figure(figure: Figure, path: str) -> None:
    with replacing(path) as file:
        figure.savefig(file, format=_format(path), dpi=110)
