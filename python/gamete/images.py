"""Pictures in and out, through Pillow."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from gamete.support.files import replacing

MAX_PIXELS = 250_000_000
# Formats that hold 8-bit RGB exactly, with the options that make them do so.
_LOSSLESS: dict[str, dict[str, object]] = {
    "PNG": {"compress_level": 3},
    "BMP": {},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "PPM": {},
    "TGA": {},
}

PathLike = str | os.PathLike[str]


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep values, where a viewer scales them."""
    levels = np.asarray(image)
    # Floating-point pictures run from 0 to 1.
    white = 1 if image.mode == "F" else 65535
    grey = Image.fromarray(
        np.rint(np.nan_to_num(levels).clip(0, white) * np.float32(255 / white)).astype(np.uint8)
    )
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(levels != clear))
    return grey


def _scale_transparent_colour(image: Image.Image) -> None:
    """Pillow brings a PNG's pixels to 8 bits, but leaves its transparent colour as stored."""
    clear = image.info.get("transparency")
    stored_as = getattr(image, "tile", None) and image.tile[0][3]  # type: ignore[attr-defined]
    if clear is None or image.format != "PNG":
        return
    if stored_as in ("L;2", "L;4"):
        image.info["transparency"] = clear * (85 if stored_as == "L;2" else 17)
    elif stored_as == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in clear)


def _as_seen(image: Image.Image) -> np.ndarray:
    _scale_transparent_colour(image)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = _eight_bit_grey(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_image(path: PathLike) -> np.ndarray:
    """What a viewer shows: upright, 8-bit RGB, over white, and the first frame of an animation."""
    with open(path, "rb") as file:
        # Pillow's own limit would warn about a modern phone's photograph.
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                warnings.simplefilter("error", Image.DecompressionBombWarning)
                with Image.open(file) as image:
                    return _as_seen(image)
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise ValueError(
                f"{path} is above the limit of {MAX_PIXELS // 10**6} megapixels"
            ) from None
        except UnidentifiedImageError:
            raise ValueError(f"{path} is not an image that Pillow can read") from None
        except (OSError, SyntaxError, ValueError, EOFError) as error:
            raise ValueError(f"{path} is truncated or damaged: {error}") from error
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def lossless_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    name = Image.registered_extensions().get(suffix, "")
    if name not in _LOSSLESS or (name == "PPM" and suffix not in (".ppm", ".pnm")):
        cause = "may not hold the copy exactly" if name else "is not an image format"
        raise ValueError(
            f"cannot write {path}: {suffix or 'a name with no suffix'} {cause}; use PNG (.png)"
        )
    return name


def write_image(path: PathLike, pixels: np.ndarray) -> None:
    name = lossless_format(path)
    with replacing(path) as file:
        Image.fromarray(pixels).save(file, name, **_LOSSLESS[name])


def write_gif(path: PathLike, frames: Sequence[Image.Image], milliseconds: int) -> None:
    """A loop that rests on its last frame."""
    durations = [milliseconds] * (len(frames) - 1) + [2000]
    with replacing(path) as file:
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
        )
