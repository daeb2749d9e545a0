"""A wrong setting raises before any evaluation, and names itself."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import Bounds

import gamete as gm

SPACE = gm.Reals([(0, 1)] * 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"popsize": 10}, "popsize.*algorithm="),
        ({"generation": 10}, "did you mean 'generations'"),
        ({"generations": -1}, "generations"),
        ({"generations": 2.5}, "generations"),
        ({"evaluations": 0}, "evaluations"),
        ({"evaluations": 50, "algorithm": gm.GA(100)}, "evaluations=50"),
        ({"seconds": np.nan}, "seconds"),
        ({"target": "0"}, "target"),
        ({"patience": 0}, "patience"),
        ({"seed": -1}, "seed"),
        ({"seed": 1.5}, "seed"),
        ({"runs": 0}, "runs"),
        ({"threads": 0}, "threads"),
        ({"workers": 0}, "workers"),
        ({"executor": 3}, "executor"),
        ({"islands": 0}, "islands"),
        ({"backend": "gpu"}, "backend"),
        ({"vectorized": "no"}, "vectorized"),
        ({"constraints": [len]}, "constraints"),
        ({"callback": 3}, "callback"),
        ({"repair": 3}, "repair"),
        ({"resume": True}, "checkpoint"),
        ({"algorithm": gm.GA}, "algorithm"),
        ({"algorithm": gm.NSGA2()}, "objectives"),
        ({"algorithm": gm.GA(), "objectives": 2}, "NSGA2"),
        ({"objectives": 2, "target": 0}, "target"),
        ({"initial": [[0, 0], [0, 1.5]]}, "initial has 1.5 at row 1, column 1"),
        ({"initial": [0, 0, 0]}, "2 values per genome"),
        ({"algorithm": gm.GA(10**13)}, "GB of memory"),
        ({"runs": 10**15}, "GB of memory"),
    ],
)
def test_wrong_options(backend, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        gm.minimize(pytest.fail, SPACE, **{"backend": backend} | options)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gm.BitFlip(1.5), "rate"),
        (lambda: gm.BitFlip(0.1, per_child=1), "only one of"),
        (lambda: gm.Uniform(rate=-0.1), "rate"),
        (lambda: gm.SBX(eta=-1), "eta"),
        (lambda: gm.Tournament(0), "size"),
        (lambda: gm.GA(1), "population"),
        (lambda: gm.GA(10, elites=10), "elites"),
        (lambda: gm.GA(crossover=gm.Uniform), r"write Uniform\(\)"),
        (lambda: gm.GA(crossover=gm.BitFlip()), "crossover"),
        (lambda: gm.Reals([(0, 1), (2, 1)]), r"low <= high, but bounds\[1\]"),
        (lambda: gm.Reals([(0, np.inf)]), "finite"),
        (lambda: gm.Reals([(np.nan, 1)]), "finite"),
        (lambda: gm.Reals([]), "empty"),
        (lambda: gm.Reals((0, 1)), "pair per variable"),
        (lambda: gm.Integers([(0, 1.5)]), "integers"),
        (lambda: gm.BinaryReals([(0, 1)], digits=30), "digits=30"),
        (lambda: gm.Bits(0), "length"),
        (lambda: gm.Symbols(3, 0), "alphabet"),
        (lambda: gm.Permutation(0), "length"),
        (lambda: gm.Mixed(), "empty"),
        (lambda: gm.Mixed(rate=(0, 1)), "rate"),
        (lambda: gm.Real(0, 1, log=True), "log"),
        (lambda: gm.Choice([]), "empty"),
        (lambda: gm.Choice("abc"), "options"),
        (lambda: gm.Islands(topology="star"), "topology"),
        (lambda: gm.minimize(len, [(0, 1)]), "space"),
        (lambda: gm.minimize(None, SPACE), "fitness"),
        (lambda: gm.Run(SPACE, direction="max"), "direction"),
    ],
)
def test_wrong_values(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()


@pytest.mark.parametrize("variable", ["GAMETE_ISA", "GAMETE_THREADS"])
def test_wrong_environment(monkeypatch, variable):
    monkeypatch.setenv(variable, "many")
    with pytest.raises(ValueError, match=variable):
        gm.minimize(pytest.fail, SPACE)


def test_scipys_bounds_are_taken():
    assert gm.Reals(Bounds([0, 0], 1)) == SPACE


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
@pytest.mark.parametrize("population", [10**8, 10**10])
def test_an_absurd_size_is_refused_under_a_cap(population):
    process = python(
        "import resource, gamete as gm; resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32));"
        f"gm.minimize(sum, gm.Bits(100), algorithm=gm.GA({population}))"
    )
    assert f"population {population:,}" in process.stderr
    assert "can have 4.3 GB" in process.stderr


def test_the_import_loads_no_optional_library():
    loaded = python("import gamete, sys; print(*sys.modules)").stdout.split()
    assert "gamete" in loaded
    assert not {"tqdm", "PIL", "loky", "matplotlib", "cloudpickle", "dask"} & set(loaded)


def test_a_missing_extension_is_an_error():
    process = python("import sys; sys.modules['gamete._core.cpu'] = None; import gamete")
    assert "ModuleNotFoundError" in process.stderr
