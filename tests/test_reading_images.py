"""A picture is read as a viewer shows it."""

import struct
import subprocess
import sys
import threading
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import png
import pytest
from PIL import ExifTags, Image

import gamete as gm
import profiles
from gamete.images import read_image
from gamete.problems import ImageCopy

PICTURE = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)


def decoded_by_pypng(path):
    width, height, rows, info = png.Reader(bytes=path.read_bytes()).read()
    samples = np.array([list(row) for row in rows]).reshape(height, width, -1)
    values, alpha = samples / (2 ** info["bitdepth"] - 1), 1
    if "palette" in info and not info["greyscale"] and info["planes"] == 1:
        values = np.array([(*colour, 255)[:4] for colour in info["palette"]])[samples[..., 0]] / 255
    if values.shape[2] in (2, 4):
        values, alpha = values[..., :-1], values[..., -1:]
    elif "transparent" in info:
        alpha = (samples != info["transparent"]).any(axis=2, keepdims=True)
    return np.broadcast_to(255 * (values * alpha + 1 - alpha), (height, width, 3)), info["bitdepth"]


def test_every_kind_of_png_is_copied_as_seen(data):
    paths = sorted((data / "pngsuite").glob("*.png"))
    assert len(paths) == 161
    for path in paths:
        expected, depth = decoded_by_pypng(path)
        copy = gm.solve(ImageCopy(read_image(path)), seed=0).x
        assert np.abs(copy - expected).max() <= (2 if depth == 16 else 0.51), path.name


def test_photographs_come_upright(data):
    upright, *others = (read_image(data / f"exif/Portrait_{k}.jpg") for k in range(1, 9))
    for picture in others:
        assert picture.shape == (1800, 1200, 3)
        assert np.abs(picture.astype(np.int16) - upright).mean() < 3


@pytest.mark.parametrize(
    ("name", "mode", "colour", "seen"),
    [
        ("a.png", "RGBA", (0, 0, 200, 0), (255, 255, 255)),
        ("a.png", "LA", (0, 51), (204, 204, 204)),
        ("a.png", "I;16", 257 * 100, (100, 100, 100)),
        ("a.png", "1", 1, (255, 255, 255)),
        ("a.gif", "P", (10, 20, 30), (10, 20, 30)),
        ("a.tif", "CMYK", (255, 0, 0, 0), (0, 255, 255)),
    ],
)
def test_modes(tmp_path, name, mode, colour, seen):
    Image.new(mode, (3, 2), colour).save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name), np.full((2, 3, 3), seen))


def test_an_animation_gives_its_first_frame(tmp_path):
    red, blue = (Image.new("RGB", (2, 2), colour) for colour in ("red", "blue"))
    red.save(tmp_path / "a.gif", save_all=True, append_images=[blue])
    assert read_image(tmp_path / "a.gif")[0, 0].tolist() == [255, 0, 0]


def write_header_only(path, width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDATx"))


@pytest.mark.parametrize(
    ("height", "cause"),
    [(10_000, "truncated"), (12_600, "250 megapixels"), (90_000, "250 megapixels")],
)
def test_the_size_limit_is_read_from_the_header(tmp_path, height, cause):
    write_header_only(tmp_path / "a.png", 20_000, height)
    with pytest.raises(ValueError, match=cause):
        read_image(tmp_path / "a.png")


def test_the_size_limit_holds_where_pillow_has_none(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", None)
    write_header_only(tmp_path / "a.png", 20_000, 12_600)
    with pytest.raises(ValueError, match="250 megapixels"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("limit", [10, 40], ids=["error", "warning"])
def test_a_picture_above_pillows_limit_is_read(tmp_path, monkeypatch, limit):
    Image.fromarray(PICTURE).save(tmp_path / "a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
    before = list(warnings.filters)
    assert np.array_equal(read_image(tmp_path / "a.png"), PICTURE)
    assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == (limit, before)


def test_no_global_setting_changes_during_or_after_reads_in_threads(tmp_path, monkeypatch):
    def settings():
        return Image.MAX_IMAGE_PIXELS, list(warnings.filters)

    def open_together(file, usual=Image.open):
        both_are_reading.wait(timeout=30)
        during.append(settings())
        return usual(file)

    Image.fromarray(PICTURE).save(tmp_path / "a.png")
    before, during, both_are_reading = settings(), [], threading.Barrier(2)
    monkeypatch.setattr(Image, "open", open_together)
    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(list(pool.map(read_image, [tmp_path / "a.png"] * 2)), [PICTURE] * 2)
    assert [*during, settings()] == [before] * 3


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.jpg"])
def test_a_wide_gamut_is_brought_to_srgb(tmp_path, name):
    Image.fromarray(PICTURE).save(tmp_path / name, icc_profile=profiles.DISPLAY_P3)
    with Image.open(tmp_path / name) as stored:
        expected = profiles.p3_as_srgb(np.asarray(stored))
        assert np.abs(expected - stored).max() > 20
    assert np.abs(read_image(tmp_path / name) - expected).max() < 2


@pytest.mark.parametrize("mode", ["P", "RGBA"])
def test_a_profile_applies_to_a_palette_and_under_transparency(tmp_path, mode):
    image, opacity = Image.fromarray(PICTURE).convert(mode), 1
    expected = profiles.p3_as_srgb(np.asarray(image.convert("RGB")))
    if mode == "RGBA":
        image.putalpha(153)
        opacity = 0.6
    image.save(tmp_path / "a.png", icc_profile=profiles.DISPLAY_P3)
    seen = read_image(tmp_path / "a.png")
    assert np.abs(seen - (opacity * expected + (1 - opacity) * 255)).max() < 2


@pytest.mark.parametrize(("mode", "colour"), [("L", 51), ("LA", (51, 255)), ("I;16", 51 * 257)])
def test_a_grey_profile_is_applied(tmp_path, mode, colour):
    Image.new(mode, (3, 2), colour).save(tmp_path / "a.png", icc_profile=profiles.LINEAR_GREY)
    assert np.abs(read_image(tmp_path / "a.png") - profiles.encoded(0.2)).max() < 2


def test_a_printers_profile_is_applied(tmp_path):
    image = Image.new("CMYK", (3, 2), (255, 0, 0, 0))
    image.save(tmp_path / "a.tif", icc_profile=profiles.GREY_INKS)
    assert np.abs(read_image(tmp_path / "a.tif") - profiles.encoded(0.184)).max() < 2


@pytest.mark.parametrize(
    "profile",
    [
        b"nonsense",
        profiles.DISPLAY_P3[:200],
        profiles.DISPLAY_P3.replace(b"RGB ", b"\xff" * 4),
        profiles.LINEAR_GREY,
        profiles.GREY_INKS,
    ],
    ids=["nonsense", "cut", "unknown space", "grey", "inks"],
)
def test_a_profile_that_is_damaged_or_does_not_fit_is_ignored(tmp_path, profile):
    Image.fromarray(PICTURE).save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read_image(tmp_path / "a.png"), PICTURE)


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_any_grey_level_may_be_the_transparent_one(tmp_path, depth):
    white = 2**depth - 1
    levels = np.unique(np.linspace(0, white, 16).astype(int))
    for clear in levels.tolist():
        writer = png.Writer(len(levels), 1, greyscale=True, bitdepth=depth, transparent=clear)
        with open(tmp_path / "a.png", "wb") as file:
            writer.write(file, [levels.tolist()])
        expected = np.where(levels == clear, 255, levels * 255 // white)
        assert np.array_equal(read_image(tmp_path / "a.png")[0].T, [expected] * 3)


ASCII, SHORT, RATIONAL, UNDEFINED = 2, 3, 5, 7
QUARTER_TURN = (ExifTags.Base.Orientation, SHORT, 1, 6)


def directory(*tags):
    """A little-endian TIFF header and its tags, each as number, type, count and value."""
    entries = b"".join(struct.pack("<HHII", *tag) for tag in sorted(tags))
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation(tmp_path, name, orientation):
    stored = PICTURE[:: -1 if orientation in (3, 4, 7, 8) else 1]
    stored = stored[:, :: -1 if orientation in (2, 3, 6, 7) else 1]
    image = Image.fromarray(stored.swapaxes(0, 1) if orientation > 4 else stored)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image.save(tmp_path / name, exif=exif, lossless=True)
    assert np.array_equal(read_image(tmp_path / name), PICTURE)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
@pytest.mark.parametrize(
    "mistyped",
    [
        (ExifTags.Base.ResolutionUnit, ASCII, 2, ord("2")),
        (ExifTags.Base.XResolution, UNDEFINED, 4, 72),
        (ExifTags.Base.Software, RATIONAL, 1, 8),
        (ExifTags.IFD.GPSInfo, ASCII, 2, ord("x")),
    ],
    ids=lambda tag: tag[0].name,
)
def test_a_mistyped_tag_does_not_hide_the_orientation(tmp_path, name, mistyped):
    exif = b"Exif\0\0" + directory(QUARTER_TURN, mistyped)
    Image.new("RGB", (1, 2)).save(tmp_path / name, exif=exif)
    assert read_image(tmp_path / name).shape == (1, 2, 3)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
@pytest.mark.parametrize(
    "tags",
    [b"nonsense", b"II*\0", directory((ExifTags.Base.Orientation, SHORT, 1, 9))],
    ids=["nonsense", "cut", "no such turn"],
)
def test_unreadable_metadata_leaves_the_picture_as_stored(tmp_path, name, tags):
    Image.new("RGB", (1, 2)).save(tmp_path / name, exif=b"Exif\0\0" + tags)
    assert read_image(tmp_path / name).shape == (2, 1, 3)


def test_metadata_that_pillow_warns_about_stops_nothing_and_the_command_is_quiet(tmp_path):
    turn_given_twice = (ExifTags.Base.Orientation, SHORT, 2, 0x00060006)
    exif = b"Exif\0\0" + directory(turn_given_twice)
    Image.new("RGB", (1, 2)).save(tmp_path / "a.jpg", exif=exif)
    assert read_image(tmp_path / "a.jpg").shape == (1, 2, 3)
    command = [sys.executable, "-m", "gamete", "image", "a.jpg", "b.png"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stderr == b""


UNSIGNED, SIGNED, FLOAT = 1, 2, 3


def write_grey_tiff(path, pixels, bits, kind, white_is_zero=False):
    """One row, from its bytes."""
    values = {
        "ImageWidth": 8 * len(pixels) // bits,
        "ImageLength": 1,
        "BitsPerSample": bits,
        "PhotometricInterpretation": int(not white_is_zero),
        "StripOffsets": 256,
        "StripByteCounts": len(pixels),
        "SampleFormat": kind,
    }
    tags = [(ExifTags.Base[name], SHORT, 1, value) for name, value in values.items()]
    path.write_bytes(directory(*tags).ljust(256, b"\0") + pixels)


@pytest.mark.parametrize(
    ("pixels", "bits", "kind", "white_is_zero"),
    [
        (bytes.fromhex("333fff"), 12, UNSIGNED, False),
        (struct.pack("<2H", 0x3333, 0xFFFF), 16, UNSIGNED, False),
        (struct.pack("<2H", 0xCCCC, 0), 16, UNSIGNED, True),
        (struct.pack("<2f", 0.2, 1), 32, FLOAT, False),
        (struct.pack("<2f", 0.8, 0), 32, FLOAT, True),
    ],
)
def test_a_deep_tiff_is_scaled_to_its_white(tmp_path, pixels, bits, kind, white_is_zero):
    write_grey_tiff(tmp_path / "a.tif", pixels, bits, kind, white_is_zero)
    assert read_image(tmp_path / "a.tif").tolist() == [[[51] * 3, [255] * 3]]


def test_a_deep_pgm_is_scaled_to_its_white(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 2 1 1000\n" + struct.pack(">2H", 200, 1000))
    assert read_image(tmp_path / "a.pgm").tolist() == [[[51] * 3, [255] * 3]]


@pytest.mark.parametrize(
    ("layout", "kind", "mode"),
    [("<f", FLOAT, "F"), ("<I", UNSIGNED, "I"), ("<i", SIGNED, "I"), ("<h", SIGNED, "I")],
)
def test_a_tiff_with_no_agreed_white_is_refused_by_its_mode(tmp_path, layout, kind, mode):
    write_grey_tiff(tmp_path / "a.tif", struct.pack(layout, 200), 8 * struct.calcsize(layout), kind)
    with pytest.raises(ValueError, match=rf"a\.tif has .*\(mode {mode}\)"):
        read_image(tmp_path / "a.tif")


def test_awkward_pictures_from_elsewhere(data):
    assert read_image(data / "pictures/grey2-key.png")[0, :, 0].tolist() == [0, 255, 170, 255]
    assert read_image(data / "pictures/odd-exif.jpg").shape == (1, 2, 3)
    with Image.open(data / "pictures/wide-gamut.png") as stored:
        expected = profiles.p3_as_srgb(np.asarray(stored))
    assert np.abs(read_image(data / "pictures/wide-gamut.png") - expected).max() < 2
