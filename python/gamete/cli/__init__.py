"""The `gamete` command."""

import os
import sys
from collections.abc import Sequence

from gamete import __version__
from gamete.cli import image, info, robby, sines
from gamete.cli.common import Parser


def _parser() -> Parser:
    parser = Parser(prog="gamete", description="Fast genetic algorithms that need no tuning.")
    parser.add_argument("--version", action="version", version=f"gamete {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (robby, sines, image, info):
        command.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as after `| head`; Python would complain again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        print("gamete: interrupted", file=sys.stderr)
        return 130
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        named = (
            isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
        )
        print("gamete: error:", *(named or str(error) or "out of memory").split(), file=sys.stderr)
        return 1
    return 0
