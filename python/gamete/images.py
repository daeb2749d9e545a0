"""Pictures in and out, through Pillow."""

import contextlib
import io
import os
import struct
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
lazy from loky import ProcessPoolExecutor

from gamete.support.files import replacing

MAX_PIXELS = 250_000_000
_TOO_LARGE = f"is above the limit of {MAX_PIXELS // 10**6} megapixels"
# By EXIF orientation.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SHALLOW_WHITES = {"1": 1, "L;2": 3, "L;4": 15}
_GREYS = ("1", "L", "LA")
# By a profile's colour space: the mode that it converts from, and the modes that it may describe.
_PROFILE_MODES = {
    "GRAY": ("L", _GREYS),
    "RGB ": ("RGB", (*_GREYS, "P", "RGB", "RGBA", "RGBX", "YCbCr")),
    "CMYK": ("CMYK", ("CMYK",)),
}
# Formats that hold 8-bit RGB exactly, with the options that make them do so.
_LOSSLESS: dict[str, dict[str, object]] = {
    "PNG": {"compress_level": 3},
    "BMP": {},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "PPM": {},
    "TGA": {},
}

PathLike = str | os.PathLike[str]


class _Refused(Exception):
    """A sound file that cannot be used. The message goes on from the file's name."""


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep values, where a viewer scales them."""
    levels, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode == "F":
        white = 1
        if ((levels < 0) | (levels > 1)).any():
            raise _Refused("has floating-point pixels (mode F) outside 0 to 1: use 8 or 16 bits")
    elif image.mode == "I" and image.format != "PPM":
        raise _Refused("has signed or 32-bit pixels (mode I): use 8 or 16 bits, unsigned")
    else:
        white = 2 ** tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 1
    shades = np.rint(np.nan_to_num(levels) * np.float32(255 / white)).astype(np.uint8)
    white_is_zero = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    grey = Image.fromarray(255 - shades if white_is_zero else shades)
    if (clear := image.info.get("transparency")) is not None:
        grey.putalpha(Image.fromarray(levels != clear))
    return grey


def _scale_transparent_colour(image: Image.Image) -> None:
    """Pillow brings a PNG's pixels to 8 bits, but may leave its transparent colour as stored."""
    clear = image.info.get("transparency")
    stored_as = getattr(image, "tile", None) and image.tile[0][3]  # type: ignore[attr-defined]
    if clear is None or image.format != "PNG":
        return
    if stored_as == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in clear)
    # Newer releases scale a grey level themselves, which puts any but 0 above the stored white.
    elif (white := _SHALLOW_WHITES.get(str(stored_as))) and clear <= white:
        image.info["transparency"] = clear * 255 // white


def _turn_to_upright(image: Image.Image) -> Image.Transpose | None:
    """Only the orientation is read: Pillow's own helper also rewrites, and trips on, other tags."""
    try:
        return _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except SyntaxError, ValueError, TypeError, OSError, struct.error:
        # A viewer shows a picture with unreadable metadata as it is stored.
        return None


def _in_srgb(image: Image.Image, embedded: bytes | None) -> Image.Image:
    """As in a viewer, a profile that is damaged, or for another kind of pixel, is ignored."""
    if embedded:
        with contextlib.suppress(OSError, UnicodeDecodeError, ImageCms.PyCMSError):
            profile = ImageCms.ImageCmsProfile(io.BytesIO(embedded))
            mode, fitting = _PROFILE_MODES.get(profile.profile.xcolor_space, ("", ()))
            if image.mode in fitting:
                transform = ImageCms.buildTransform(
                    profile, ImageCms.createProfile("sRGB"), mode, "RGB"
                )
                return transform.apply(image if image.mode == mode else image.convert(mode))
    return image if image.mode == "RGB" else image.convert("RGB")


def _as_seen(image: Image.Image) -> np.ndarray:
    if image.width * image.height > MAX_PIXELS:
        raise _Refused(_TOO_LARGE)
    _scale_transparent_colour(image)
    # Loading turns a TIFF upright, and finds the metadata that follows a PNG's pixels.
    image.load()
    turn, profile = _turn_to_upright(image), image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bit_grey(image)
    if image.has_transparency_data:
        image = image.convert("LA" if image.mode in _GREYS else "RGBA")
        seen = Image.new("RGB", image.size, "white")
        seen.paste(_in_srgb(image, profile), mask=image.getchannel("A"))
    else:
        seen = _in_srgb(image, profile)
    return np.asarray(seen if turn is None else seen.transpose(turn))


def _decode(path: PathLike) -> np.ndarray:
    with open(path, "rb") as file:
        try:
            with Image.open(file) as image:
                return _as_seen(image)
        except _Refused as refusal:
            raise ValueError(f"{path} {refusal}") from None
        except UnidentifiedImageError:
            raise ValueError(f"{path} is not an image that Pillow can read") from None
        except (OSError, SyntaxError, ValueError, EOFError) as error:
            raise ValueError(f"{path} is truncated or damaged: {error}") from error


def _decode_with_own_settings(path: PathLike) -> np.ndarray:
    """Only for a process of its own, since these settings are global."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    warnings.simplefilter("ignore")
    try:
        return _decode(path)
    except Image.DecompressionBombError:
        raise ValueError(f"{path} {_TOO_LARGE}") from None


def _decode_in_another_process(path: PathLike) -> np.ndarray:
    with ProcessPoolExecutor(1) as process:
        return np.asarray(process.submit(_decode_with_own_settings, path).result())


def read_image(path: PathLike) -> np.ndarray:
    """What a viewer shows: upright, 8-bit sRGB, over white, and the first frame of an animation."""
    try:
        return _decode(path)
    except Image.DecompressionBombError, Warning:
        # Pillow's limit is below a modern phone's photograph, and the caller may have made errors
        # of Pillow's warnings. Changing either setting here would change it for every thread.
        return _decode_in_another_process(path)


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
