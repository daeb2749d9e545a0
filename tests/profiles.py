"""Small ICC colour profiles, and the colours that they should give."""

import struct

import numpy as np

D50 = (0.9642, 1, 0.8249)
# Red, green and blue in XYZ, adapted to D50.
P3 = np.array([[0.5151, 0.2412, -0.0011], [0.2920, 0.6922, 0.0419], [0.1571, 0.0666, 0.7841]])
SRGB = np.array([[0.4361, 0.2225, 0.0139], [0.3851, 0.7169, 0.0971], [0.1431, 0.0606, 0.7141]])


def encoded(light):
    """Linear light as sRGB levels."""
    light = np.clip(light, 0, 1)
    return 255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def p3_as_srgb(levels):
    shares = levels / 255
    light = np.where(shares < 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return encoded(light @ P3 @ np.linalg.inv(SRGB))


def _fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def _profile(device, space, connection, **tags):
    start, table, bodies = 132 + 12 * len(tags), b"", b""
    for name, (kind, content) in tags.items():
        body = kind + bytes(4) + content
        table += name.encode() + struct.pack(">II", start + len(bodies), len(body))
        bodies += body
    header = struct.pack(">I4xI", start + len(bodies), 0x04000000) + device + space + connection
    header = (header + bytes(12) + b"acsp").ljust(68, b"\0") + _fixed(*D50)
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + bodies


_SRGB_CURVE = (b"para", b"\0\3\0\0" + _fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045))
DISPLAY_P3 = _profile(
    b"mntr",
    b"RGB ",
    b"XYZ ",
    **{f"{name}XYZ": (b"XYZ ", _fixed(*primary)) for name, primary in zip("rgb", P3)},
    **{f"{name}TRC": _SRGB_CURVE for name in "rgb"},
)
LINEAR_GREY = _profile(b"mntr", b"GRAY", b"XYZ ", kTRC=(b"curv", bytes(4)))

# A table over the 16 mixtures of four inks: paper is white, any ink is mid grey, and all are black.
_RAMP = bytes(range(256))
_MIXTURES = bytes([255, 128, 128] + [128, 128, 128] * 14 + [0, 128, 128])
_TABLE = bytes([4, 3, 2, 0]) + _fixed(*np.eye(3).flat) + 4 * _RAMP + _MIXTURES + 3 * _RAMP
GREY_INKS = _profile(b"prtr", b"CMYK", b"Lab ", A2B0=(b"mft1", _TABLE))
