"""`gamete image`."""

import argparse
import time
import warnings
from typing import Any

from gamete.api import solve
from gamete.cli import common
from gamete.problems.image import ImageCopy
from gamete.problems.image.fused import PIXEL_BITS
from gamete.result import Result
lazy from gamete import images
lazy from gamete.cli.viewers import Recorder, Window


def register(commands: Any) -> None:
    parser = common.add_command(
        commands, "image", "Copy a picture, with a GA for every pixel.", _run
    )
    parser.add_argument("source", metavar="IN")
    parser.add_argument("copy", metavar="OUT", help="a lossless format, such as .png")
    parser.add_argument("--preset", choices=("default", "classic"), default="default")
    parser.add_argument("--generations", type=int, metavar="N")
    parser.add_argument("--gif", metavar="FILE", help="record the picture emerging")
    parser.add_argument("--show", action="store_true", help="watch it in a window")


def _run(arguments: argparse.Namespace) -> None:
    images.lossless_format(arguments.copy)
    common.check_outputs(arguments.copy, arguments.gif, source=arguments.source)
    # Pillow's remarks on a picture's size or metadata are no use to someone who only copies it.
    with warnings.catch_warnings(action="ignore"):
        picture = images.read_image(arguments.source)
    problem = ImageCopy(picture, arguments.preset)
    window = Window() if arguments.show else None
    recorder = Recorder() if arguments.gif else None

    def watch(result: Result) -> None:
        if recorder:
            recorder.add(result.nit, result.x)
        if window:
            window.show(result.x, f"generation {result.nit}, {problem.describe(result.fun)}")

    began = time.perf_counter()
    result = solve(
        problem,
        generations=arguments.generations,
        callback=watch if window or recorder else None,
        progress=common.wants_progress(),
        **common.compute_options(arguments),
    )
    seconds = time.perf_counter() - began
    images.write_image(arguments.copy, result.x)
    if recorder:
        recorder.save(arguments.gif, result.x)
    accuracy = "an exact copy" if result.success else problem.describe(result.fun)
    common.report(
        arguments,
        {
            "accuracy": result.fun / PIXEL_BITS,
            "generations": result.nit,
            "seconds": seconds,
            "seed": result.seed,
        },
        f"{arguments.copy}: {accuracy} after {result.nit:,} generations, "
        f"{seconds:.1f} s, seed {result.seed}",
    )
    if window:
        window.close()
