"""Showing one of Robby's sessions, as text or as a GIF."""

import sys
import time
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gamete.images import write_gif
from gamete.problems.robby import Frame
from gamete.problems.strategies import ACTIONS

_MILLISECONDS = 80
_CELL, _WALL, _CAPTION = 32, 6, 28


def _caption(step: int, frame: Frame) -> str:
    action = "start" if frame.action is None else ACTIONS[frame.action]
    return f"step {step}   score {frame.score:g}   {action}"


def _text(step: int, frame: Frame) -> str:
    """A can is o; Robby is R, or @ over a can."""
    cells = np.where(frame.cans, "o", ".")
    cells[frame.position] = "@" if frame.cans[frame.position] else "R"
    wall = "+" + "-" * (2 * cells.shape[1] + 1) + "+"
    return "\n".join(
        [wall, *(f"| {' '.join(row)} |" for row in cells), wall, _caption(step, frame)]
    )


def play(frames: Sequence[Frame]) -> None:
    """Animated in a terminal; elsewhere, every frame in turn."""
    animated = sys.stdout.isatty()
    for step, frame in enumerate(frames):
        text = _text(step, frame)
        if animated and step:
            time.sleep(_MILLISECONDS / 1000)
            print(f"\x1b[{len(text.splitlines())}F\x1b[J", end="")
        print(text, flush=animated)


def _picture(step: int, frame: Frame) -> Image.Image:
    height, width = (_CELL * side + 2 * _WALL for side in frame.cans.shape)
    picture = Image.new("RGB", (width, height + _CAPTION), "#37404a")
    draw = ImageDraw.Draw(picture)

    def box(row: int, column: int, left: int, top: int, right: int, bottom: int) -> list[int]:
        x, y = _WALL + _CELL * column, _WALL + _CELL * row
        return [x + left, y + top, x + right, y + bottom]

    for row, column in np.ndindex(frame.cans.shape):
        draw.rectangle(box(row, column, 0, 0, _CELL - 1, _CELL - 1), "#f7f5ef", "#dedacf")
    draw.rounded_rectangle(box(*frame.position, 3, 3, 28, 28), 6, "#2b7bd6")
    for left in (8, 19):
        draw.rectangle(box(*frame.position, left, 7, left + 4, 11), "white")
    for row, column in np.argwhere(frame.cans).tolist():
        draw.rounded_rectangle(box(row, column, 11, 13, 20, 26), 2, "#d6452b")
    draw.text((_WALL, height + 2), _caption(step, frame), "white", ImageFont.load_default(16))
    return picture


def record(frames: Sequence[Frame], path: str) -> None:
    write_gif(path, [_picture(step, frame) for step, frame in enumerate(frames)], _MILLISECONDS)
