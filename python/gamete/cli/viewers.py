"""Watching a picture emerge: in a window, or as a GIF."""

import contextlib
import time

import numpy as np
from PIL import Image
lazy from PIL import ImageTk

from gamete.images import write_gif

_LONGEST_SIDE = 640
_MOST_FRAMES = 100


def _preview(pixels: np.ndarray) -> Image.Image:
    """Thinned, not smoothed: an average would hide the pixels that are still wrong."""
    step = -(-max(pixels.shape) // _LONGEST_SIDE)
    return Image.fromarray(pixels[::step, ::step].copy())


class Recorder:
    """Keeps every generation at first, and fewer as they go by."""

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []
        self._every = 1

    def add(self, generation: int, pixels: np.ndarray) -> None:
        if generation % self._every == 0:
            self._frames.append(_preview(pixels))
        if len(self._frames) > _MOST_FRAMES:
            self._frames, self._every = self._frames[::2], 2 * self._every

    def save(self, path: str, last: np.ndarray) -> None:
        write_gif(path, [*self._frames, _preview(last)], 100)


class Window:
    """Closing it lets the copy go on unwatched."""

    _SECONDS_PER_FRAME = 0.04

    def __init__(self) -> None:
        try:
            import tkinter
        except ImportError:
            raise ImportError("--show needs Python's tkinter, which is not installed") from None
        self._closed = tkinter.TclError
        try:
            self._root = tkinter.Tk()
        except tkinter.TclError:
            raise OSError("--show needs a display, and there is none; try --gif") from None
        self._label = tkinter.Label(self._root)
        self._label.pack()

    def show(self, pixels: np.ndarray, title: str) -> None:
        picture = _preview(pixels)
        zoom = max(1, _LONGEST_SIDE // max(picture.size))
        picture = picture.resize(
            (zoom * picture.width, zoom * picture.height), Image.Resampling.NEAREST
        )
        with contextlib.suppress(self._closed):
            self._root.title(f"gamete: {title}")
            self._photo = ImageTk.PhotoImage(picture, master=self._root)
            self._label.configure(image=self._photo)
            self._root.update()
            time.sleep(self._SECONDS_PER_FRAME)

    def close(self) -> None:
        """After a last look."""
        with contextlib.suppress(self._closed):
            self._root.after(2000, self._root.destroy)
            self._root.mainloop()
