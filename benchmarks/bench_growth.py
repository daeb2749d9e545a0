"""Ten times the work against once, in time and memory; the import; a whole photograph."""

import functools
import os
import subprocess
import sys
import tempfile
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import gamete as gm

OPTIONS = {"generations": 20, "seed": 0, "threads": 1}


def _search(space, population, objectives=1, **options):
    algorithm = gm.GA(population, elites=1) if objectives == 1 else gm.NSGA2(population)
    fitness = (lambda x: x[:, 0]) if objectives == 1 else lambda x: x[:, :2] * x[:, 2:3]
    options |= {"algorithm": algorithm, "objectives": objectives, "vectorized": True}
    return lambda: gm.minimize(fitness, space, **options, **OPTIONS)


def _default(space, evaluations, **options):
    def bowl(x):
        return np.abs(x - 0.3).sum(axis=1)

    options |= {"evaluations": evaluations, "vectorized": True, "seed": 0, "threads": 1}
    return lambda: gm.minimize(bowl, space, **options)


def _copy(pixels):
    picture = np.random.default_rng(0).integers(256, size=(pixels, 1, 3), dtype=np.uint8)
    return lambda: gm.solve(gm.problems.ImageCopy(picture), **OPTIONS)


SIZED = {
    "population": lambda k: _search(gm.Reals([(0, 1)] * 30), 5000 * k),
    "genes": lambda k: _search(gm.Bits(10_000 * k), 100),
    "runs": lambda k: _search(gm.Bits(40), 10, runs=5000 * k),
    "default-genes": lambda k: _default(gm.Reals([(0, 1)] * 1000 * k), 2000),
    "trials": lambda k: _default(gm.Reals([(0, 1)] * 10), 20_000 * k, keep_trials=True),
    "pixels": lambda k: _copy(100_000 * k),
    "nsga2": lambda k: _search(gm.Reals([(0, 1)] * 10), 5000 * k, 2),
}
sizes = pytest.mark.parametrize(("contender", "times"), [("native", 10), ("a tenth", 1)])


@sizes
@pytest.mark.parametrize("name", SIZED)
def test_time(clock, name, contender, times):
    clock(f"growth/{name}", contender, SIZED[name](times))


@sizes
@pytest.mark.parametrize("name", SIZED)
def test_memory(record, name, contender, times):
    """Of arrays; the kernels' scratch space is not traced."""

    def peak():
        tracemalloc.start()
        SIZED[name](times)()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most / 1e6

    record(f"growth/{name}-memory", contender, peak, "MB")


def test_import(record, tmp_path):
    code = (
        "import numpy, time; t = time.perf_counter(); import gamete; print(time.perf_counter() - t)"
    )
    compiled = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(tmp_path)}

    def seconds():
        return float(subprocess.check_output([sys.executable, "-c", code], env=compiled))

    record("cost/import", "native", lambda: min(seconds() for _ in range(6)), "s")


@functools.cache
def _copy_a_photograph():
    coarse = np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8)
    code = (
        "import time; t = time.perf_counter(); from gamete.cli import main;"
        "main(['image', 'in.jpg', 'out.png', '--seed', '0']); t = time.perf_counter() - t;"
        "print(t, int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 / 1e6)"
    )
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(coarse).resize((4000, 3000)).save(f"{folder}/in.jpg")
        printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    assert "an exact copy" in printed
    return dict(zip(["s", "MB"], printed.split()[-2:]))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("unit", ["s", "MB"])
def test_a_photograph(record, unit):
    """`gamete image` on 12 megapixels, from JPEG to PNG, on all threads."""
    row = "cost/photograph" + "-memory" * (unit == "MB")
    record(row, "native", lambda: _copy_a_photograph()[unit], unit)
