"""Points against rays: which ray is nearest, and which points enclose the most volume."""

import numpy as np

from gamete.backends.numpy.linear import multiply, total


def nearest_rays(points: np.ndarray, rays: np.ndarray) -> np.ndarray:
    blocks = np.array_split(points, len(points) // 256 + 1)
    return np.concatenate([multiply(block, rays).argmax(axis=1) for block in blocks])


def pick_by_volume(points: np.ndarray, rays: np.ndarray, given: int, count: int) -> np.ndarray:
    def volumes(point: int) -> np.ndarray:
        length, volume = (points[point, :, None] * rays).min(axis=0), np.ones(rays.shape[1])
        for _ in rays:
            volume *= length
        return np.maximum(volume, enclosed)

    enclosed, gains, chosen = np.zeros(rays.shape[1]), np.full(len(points), np.inf), []
    for pick in range(count):
        point, measured = pick, set()
        # Gains only shrink, so one is measured again only when it seems to be the largest.
        while pick >= given and (point := int(gains.argmax())) not in measured:
            gains[point] = total(volumes(point) - enclosed)
            measured.add(point)
        enclosed, gains[point] = volumes(point), -1
        chosen.append(point)
    return np.array(chosen, np.int64)
