"""`gamete robby evolve`, `score` and `replay`."""

import argparse
import math
import os
import time
from pathlib import Path
from typing import Any

import numpy as np

from gamete import plots
from gamete.api import solve
from gamete.cli import common
from gamete.evaluation.kernel import FIRST_CHECK
from gamete.problems.robby import Robby
from gamete.problems.robby_presets import PRESETS
from gamete.problems.strategies import ENCODINGS, parse_strategy, strategy_text
from gamete.result import Result
from gamete.support.checks import seed_or_fresh
lazy from gamete.cli import replay

FRESH_WORLDS = 1_000_000
_LONGEST_FILE = 2**20
_FAR_HIGHER = 50


def register(commands: Any) -> None:
    summary = "Robby, the robot that collects cans."
    actions = commands.add_parser("robby", help=summary, description=summary).add_subparsers(
        required=True, metavar="ACTION"
    )
    evolve = common.add_command(
        actions, "evolve", "Evolve a strategy, and score it on fresh worlds.", _evolve
    )
    evolve.add_argument("--preset", choices=list(PRESETS), default="default")
    evolve.add_argument("--generations", type=int, metavar="N")
    evolve.add_argument("--plot", metavar="FILE", help="draw best and mean by generation")
    evolve.add_argument("--checkpoint", metavar="FILE", help="save the search as it goes")
    evolve.add_argument("--resume", action="store_true", help="go on from the checkpoint, if any")

    score = common.add_command(actions, "score", "Score a strategy on fresh worlds.", _score)
    score.add_argument("--sessions", type=int, default=FRESH_WORLDS, metavar="N")
    replay = common.add_command(actions, "replay", "Play one session.", _replay, computes=False)
    replay.add_argument("--seed", type=int, metavar="N", help="drawn and reported if absent")
    replay.add_argument("--gif", metavar="FILE", help="record it, in place of the terminal")
    for parser in (score, replay):
        parser.add_argument(
            "strategy",
            nargs="+",
            metavar="STRATEGY",
            help="243 digits, or a file of them or of evolve's output",
        )
        parser.add_argument("--encoding", choices=ENCODINGS, default="ours")


def _steps(problem: Robby, result: Result) -> int:
    """The robot steps of a search, with those of the play-off at its end."""
    evaluations = np.diff([0, *result.history["evaluations"], result.nfev])
    sessions = list(map(problem.sessions_in, [*range(len(evaluations) - 1), FIRST_CHECK]))
    return int(evaluations @ sessions) * problem.rules.steps


def _evolve(arguments: argparse.Namespace) -> None:
    common.check_outputs(arguments.plot, arguments.checkpoint)
    figure = arguments.plot and common.new_figure(arguments.plot, 7)
    began = time.perf_counter()
    problem = Robby(preset=arguments.preset)
    result = solve(
        problem,
        generations=arguments.generations,
        checkpoint=arguments.checkpoint,
        resume=arguments.resume,
        progress=common.wants_progress(),
        **common.compute_options(arguments),
    )
    seconds = time.perf_counter() - began
    score, stderr = Robby(FRESH_WORLDS).measure(
        result.x, result.seed, arguments.backend, arguments.threads
    )
    strategy, steps = strategy_text(result.x), _steps(problem, result)
    common.report(
        arguments,
        {
            "strategy": strategy,
            "score": score,
            "stderr": stderr,
            "seconds": seconds,
            "steps": steps,
            "seed": result.seed,
        },
        f"{strategy}\nscore {score:.2f} +/- {stderr:.2f} on {FRESH_WORLDS:,} fresh worlds\n"
        f"{result.nit:,} generations, {steps:.2g} robot steps, {seconds:.1f} s, seed {result.seed}",
    )
    if figure:
        plots.convergence(result, figure.subplots()).set_title(
            f"Robby: {score:.1f} on fresh worlds"
        )
        common.save_figure(figure, arguments.plot)


def _source(arguments: argparse.Namespace) -> str | None:
    """The file that the strategy is in, if it is not given as digits."""
    given = " ".join(arguments.strategy)
    mostly_digits = sum(map(str.isdigit, given)) > 100 or "".join(given.split()).isdigit()
    return given if os.path.exists(given) or (given.strip() and not mostly_digits) else None


def _digits(arguments: argparse.Namespace) -> str:
    if (source := _source(arguments)) is None:
        return " ".join(arguments.strategy)
    try:
        with Path(source).open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST_FILE)
    except UnicodeDecodeError:
        raise ValueError(f"{source} is not UTF-8 text: save it as UTF-8") from None
    if len(text) == _LONGEST_FILE:
        raise ValueError(f"{source} is too long to be a strategy of 243 digits")
    return text


def _read(arguments: argparse.Namespace) -> tuple[np.ndarray, str | None]:
    """The strategy, and a warning if its digits do far better in the other encoding."""
    digits = _digits(arguments)
    other = ENCODINGS[1 - ENCODINGS.index(arguments.encoding)]
    readings = [parse_strategy(digits, encoding) for encoding in (arguments.encoding, other)]
    own, rival = Robby(2048).evaluate(readings, seed=0)
    hint = f"these digits score about {rival:.0f} in the {other!r} encoding: try --encoding {other}"
    return readings[0], hint if rival > max(own, 0) + _FAR_HIGHER else None


def _score(arguments: argparse.Namespace) -> None:
    problem, seed = Robby(arguments.sessions), seed_or_fresh(arguments.seed)
    strategy, hint = _read(arguments)
    score, stderr = problem.measure(strategy, seed, arguments.backend, arguments.threads)
    known = not math.isnan(stderr)
    common.report(
        arguments,
        {
            "score": score,
            "stderr": stderr if known else None,
            "encoding": arguments.encoding,
            "sessions": problem.sessions,
            "seed": seed,
            "note": hint,
        },
        f"score {score:.2f}{f' +/- {stderr:.2f}' * known} over {problem.sessions:,} sessions, "
        f"encoding {arguments.encoding}, seed {seed}" + (f"\nnote: {hint}" if hint else ""),
    )


def _replay(arguments: argparse.Namespace) -> None:
    seed = seed_or_fresh(arguments.seed)
    strategy, hint = _read(arguments)
    common.check_outputs(arguments.gif, source=_source(arguments))
    frames = list(Robby().replay(strategy, seed))
    if arguments.gif:
        replay.record(frames, arguments.gif)
    else:
        replay.play(frames)
    print(f"score {frames[-1].score:g}, encoding {arguments.encoding}, seed {seed}")
    if hint:
        print(f"note: {hint}")
