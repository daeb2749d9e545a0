"""A compiled function gives what calling it from Python gives, failures included."""

import ctypes
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gamete as gm

numba = pytest.importorskip("numba")
BOX = gm.Reals([(-2, 2)] * 4)
QUICK = {"seed": 1, "evaluations": 600}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, fork and cc")


@gm.compiled
def scribbling(x):
    """Lowest where the genes ascend by 1. It wipes its genome."""
    total = 0.0
    for k in range(len(x)):
        total += (x[k] - k) ** 2
        x[k] = 0
    return total


@gm.compiled
def fussy(x):
    if x[0] > 1:
        raise ValueError("too far right", x[0] > 1.5)
    return x[0] * x[0] + x[1]


@gm.compiled
def limits(x):
    return x[:2]


@gm.compiled
def beam(x):
    return gm.Score(x[0] + x[1], constraints=[1 - x[0], -x[1]], equalities=x[2] - 1)


@gm.compiled
def counting(x, calls, fatal):
    calls[0] += 1
    if calls[0] == fatal:
        raise KeyError("once")
    return x[0]


def from_python(given):
    return (lambda *inputs: given(*inputs)) if hasattr(given, "machine_code") else given


def assert_same(first, second):
    for name in ("x", "fun", "nfev", "violation", "failures", "extras"):
        np.testing.assert_equal(getattr(first, name), getattr(second, name), err_msg=name)
    trials = (
        {name: column.tolist() for name, column in (result.trials or {}).items()}
        for result in (first, second)
    )
    same_trials = repr(next(trials)) == repr(next(trials))  # A float's repr has all its bits.
    assert same_trials


def as_from_python(fitness, space, search=gm.minimize, **given):
    """Searches both ways, and gives the result once they agree on every evaluation."""
    given = QUICK | {"keep_trials": True} | given
    result = search(fitness, space, **given)
    plain = {name: from_python(value) for name, value in given.items()}
    assert_same(result, search(from_python(fitness), space, **plain))
    return result


@pytest.mark.parametrize(
    "space",
    [
        gm.Bits(70),
        gm.Bits(5),
        gm.Subset(30, 4),
        gm.BinaryReals([(0, 3)] * 3, gray=True),
        BOX,
        gm.Reals([(0.1, 10)] * 3, log=True),
        gm.Integers([(-50, 50)] * 6),
        gm.Symbols(12, 5),
        gm.Permutation(20),
    ],
    ids=lambda space: type(space).__name__,
)
def test_every_space(space):
    result = as_from_python(scribbling, space)
    assert result.fun == pytest.approx(((result.x - np.arange(len(result.x))) ** 2).sum())


@pytest.mark.parametrize(
    "given",
    [
        {"search": gm.maximize},
        {"backend": "numpy", "algorithm": gm.GA(100)},
        {"runs": 3},
        {"islands": 2},
        {"noisy": True},
        {"algorithm": gm.GA(), "cache": True},
        {"constraints": limits},
        {"constraints": scribbling, "equalities": limits, "tolerance": 0.5},
        {"constraints": lambda x: x[0] + 1, "equalities": limits},
        {"preconditions": limits},
        {"constraints": fussy, "on_error": "nan"},
    ],
    ids=lambda given: "-".join(given),
)
def test_other_settings(given):
    assert np.all(as_from_python(scribbling, BOX, **given).nfev > 300)


def test_a_known_answer():
    result = gm.minimize(scribbling, gm.Permutation(12), target=0, seed=0)
    assert result.x.tolist() == list(range(12))
    assert scribbling([1.0, 1.0, 4.0]) == 5


def test_mixed_is_a_record(backend):
    @gm.compiled
    def cost(x):
        return abs(x["size"] - 3) + x["rate"] + (x["kind"] != "oak") + x["order"][0]

    space = gm.Mixed(
        size=gm.Integer(0, 5),
        rate=gm.Real(0, 1, step=0.5),
        kind=gm.Choice(["ash", "oak"]),
        order=gm.Permutation(2),
    )
    best = as_from_python(cost, space, backend=backend, target=0).x
    assert (best["size"], best["rate"], best["kind"], best["order"][0]) == (3, 0, "oak", 0)


def test_a_score_holds_constraints():
    result = as_from_python(beam, BOX, constraints=scribbling, evaluations=300)
    assert result.violation > 0
    assert gm.minimize(beam, BOX, **QUICK).x[:3] == pytest.approx([1, 0, 1], abs=1e-3)
    assert beam(np.arange(4.0)).constraints == [1, -1]


def test_extras_are_copies():
    result = as_from_python(gm.compiled(lambda x: gm.Score(x[0], tail=x[2:], count=2)), BOX)
    np.testing.assert_equal(result.extras, {"tail": result.x[2:], "count": 2})


def test_ragged_constraints():
    ragged = gm.compiled(lambda x: x[: int(x[3] + 2)])
    assert as_from_python(scribbling, BOX, constraints=ragged).violation == 0


@pytest.mark.parametrize("fitness", [limits, gm.compiled(lambda x: (x[0], int(x[1])))])
def test_several_objectives(fitness):
    result = as_from_python(fitness, BOX, objectives={"a": "minimize", "b": "maximize"})
    assert result.fun[:, 0].tolist() == result.x[:, 0].tolist()


def test_args_and_defaults():
    weigh = gm.compiled(lambda x, weights, unit, bias=7: x[0] * weights[1] * len(unit) + bias)
    assert as_from_python(weigh, BOX, args=(np.array([0.0, 3.0]), "kg")).fun == -5


def test_threads_change_nothing():
    results = [
        gm.minimize(fussy, BOX, on_error="nan", keep_trials=True, threads=n, runs=30, **QUICK)
        for n in (1, 3)
    ]
    assert_same(*results)


def test_threads_never_share_an_argument_that_is_written():
    calls = np.zeros(1, np.int64)
    options = {"algorithm": gm.GA(20_000), "generations": 3, "threads": 4}
    assert gm.minimize(counting, BOX, args=(calls, 0), **options).nfev == calls[0]


def test_threads_of_an_executor():
    with ThreadPoolExecutor(2) as executor:
        result = gm.minimize(beam, BOX, executor=executor, **QUICK)
    assert_same(result, gm.minimize(beam, BOX, **QUICK))


def test_an_exception_names_its_genome():
    errors = []
    for fitness in (fussy, from_python(fussy)):
        with pytest.raises(ValueError, match="too far right") as caught:
            gm.minimize(fitness, BOX, threads=3, **QUICK)
        errors.append((caught.value.args, caught.value.__notes__))
    assert errors[0] == errors[1]
    assert "while evaluating the genome" in errors[0][1][0]


def test_an_exception_as_nan():
    trials = as_from_python(fussy, BOX, on_error="nan").trials
    failed = trials["x_0"] > 1
    assert failed.any()
    assert np.isnan(trials["fun"]).tolist() == failed.tolist()
    assert all(text.startswith("ValueError: ('too far") for text in trials["error"][failed])


def test_resuming_after_an_exception_pays_for_nothing_twice(tmp_path):
    calls = np.zeros(1, np.int64)
    options = QUICK | {"checkpoint": tmp_path / "search.npz", "algorithm": gm.GA(50)}
    with pytest.raises(KeyError, match="once") as caught:
        gm.minimize(counting, BOX, args=(calls, 130), **options)
    assert calls[0] == 130
    assert 0 < caught.value.result.nfev < 130
    resumed = gm.minimize(counting, BOX, args=(calls, 0), resume=True, **options)
    assert_same(resumed, gm.minimize(lambda x: x[0], BOX, algorithm=gm.GA(50), **QUICK))


@pytest.mark.parametrize(
    ("fitness", "given", "error", "text"),
    [
        (lambda x: x[9], {}, IndexError, "out of bounds"),
        (lambda x: x[0] if x[0] < 0 else None, {}, TypeError, "returned None"),
        (lambda x: 2**60 + 1, {}, ValueError, "cannot hold exactly"),
        (limits, {}, ValueError, "pass objectives="),
        (scribbling, {"objectives": 2}, ValueError, "expected 2 numbers"),
        (scribbling, {"constraints": gm.compiled(lambda x: x[0] < 0)}, TypeError, "a boolean"),
        (scribbling, {"constraints": beam}, TypeError, "constraints returned Score"),
        (scribbling, {"vectorized": True}, ValueError, "takes one genome"),
        (scribbling, {"args": (1,)}, TypeError, "must take a genome and the 1 in args="),
        (lambda x, table: 0.0, {"args": (object(),)}, TypeError, "cannot take the args"),
        (lambda x: x.missing, {}, TypeError, "Numba cannot compile"),
        (scribbling, {"space": gm.Mixed(a=gm.Choice([1, None]))}, TypeError, "options of a Choice"),
        (
            scribbling,
            {"space": gm.Mixed(a=gm.Integer(0, 1), b=gm.Real(0, 1, when={"a": 1}))},
            TypeError,
            "'b', a variable with when=",
        ),
    ],
)
def test_refusals(fitness, given, error, text):
    with pytest.raises(error, match=text):
        gm.minimize(gm.compiled(fitness), **{"space": BOX} | QUICK | given)


def test_a_signature_of_its_own():
    first = gm.compiled(numba.njit("float64(float64[:])")(lambda x: x[0]))
    assert gm.minimize(first, BOX, **QUICK).fun == -2
    with pytest.raises(TypeError, match="takes only"):
        gm.minimize(first, gm.Bits(3))


def test_without_numba(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    with pytest.raises(ImportError, match=r"gamete\[numba\]"):
        gm.compiled(lambda x: 0)


def pointing(genes, count):
    if genes[count - 1] > 1:
        raise ValueError("too high")
    return genes[0]


@pytest.mark.parametrize(
    "wrap",
    [
        ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(ctypes.c_double), ctypes.c_int64),
        numba.cfunc("float64(CPointer(float64), int64)"),
    ],
    ids=["ctypes", "numba"],
)
def test_a_callback_keeps_its_exceptions(wrap):
    result = gm.minimize(gm.compiled(wrap(pointing)), BOX, on_error="nan", **QUICK)
    assert result.failures > 0
    assert result.fun == -2


C_SOURCE = """
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>
#define SUM(T) double sum_##T(T *x, int64_t n) { double s = 0; while (n--) s += x[n]; return s; }
SUM(double) SUM(int64_t) SUM(uint8_t)
_Atomic int calls;
double slow(const double *x, int64_t n) {
  if (++calls == 3) kill(getpid(), SIGINT);
  usleep(20000);
  return x[0];
}
int count_calls(void) { int before = calls; calls = 0; return before; }
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if sys.platform == "win32" or not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    path = tmp_path_factory.mktemp("c") / "fitness.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path]
    subprocess.run(command, input=C_SOURCE, text=True, check=True, env={"PATH": os.environ["PATH"]})
    return ctypes.CDLL(str(path))


def declared(function, gene, count=ctypes.c_int64):
    function.restype, function.argtypes = ctypes.c_double, (ctypes.POINTER(gene), count)
    return gm.compiled(function)


@pytest.mark.parametrize(
    ("name", "gene", "space", "best"),
    [
        ("sum_double", ctypes.c_double, BOX, 8),
        ("sum_int64_t", ctypes.c_int64, gm.Integers([(-3, 4)] * 3), 12),
        ("sum_uint8_t", ctypes.c_bool, gm.Bits(21), 21),
        ("sum_uint8_t", ctypes.c_uint8, gm.Subset(70, 9), 9),
    ],
)
def test_c_on_threads(library, name, gene, space, best):
    fitness = declared(library[name], gene)
    assert as_from_python(fitness, space, gm.maximize, threads=3).fun == best


def test_wrong_c_signatures(library):
    with pytest.raises(TypeError, match="its restype is"):
        gm.compiled(library["sum_double"])
    with pytest.raises(TypeError, match="its argtypes are"):
        declared(library["sum_double"], ctypes.c_double, ctypes.c_int32)
    with pytest.raises(ValueError, match="null pointer"):
        gm.compiled(ctypes.CFUNCTYPE(ctypes.c_double)())
    total = declared(library["sum_double"], ctypes.c_double)
    assert total([1, 2]) == 3
    for given, text in [
        ({"space": gm.Permutation(4)}, r"double f\(const int64_t \*genes"),
        ({"space": BOX, "args": (1,)}, "takes no args="),
        ({"space": gm.Mixed(a=gm.Real(0, 1))}, "cannot search Mixed"),
    ]:
        with pytest.raises(TypeError, match=text):
            gm.minimize(total, **given)


@posix
@pytest.mark.parametrize("threads", [1, 3])
def test_ctrl_c_stops_all_threads_within_a_batch(library, threads):
    slow = declared(library["slow"], ctypes.c_double)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            gm.minimize(slow, BOX, algorithm=gm.GA(1000), threads=threads)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert 3 <= library.count_calls() < 500


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_right_after_a_search(library):
    total = declared(library["sum_double"], ctypes.c_double)

    def search():
        assert gm.minimize(total, BOX, threads=3, **QUICK).fun == -8

    search()
    child = multiprocessing.get_context("fork").Process(target=search, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_workers(library):
    given = QUICK | {"constraints": declared(library["sum_double"], ctypes.c_double)}
    given |= {"on_error": "nan", "evaluations": 100, "keep_trials": True}
    assert_same(gm.minimize(fussy, BOX, timeout=60, **given), gm.minimize(fussy, BOX, **given))


def test_a_search_sees_changed_variables_and_a_dict_of_objectives():
    centre, space = np.array([2.0]), gm.Integers([(0, 9)])
    fitness = gm.compiled(lambda x: {"far": abs(x[0] - centre[0]), "small": 1 / x[0]})
    options = {"objectives": {"small": "minimize", "far": "minimize"}, "seed": 0}
    assert gm.minimize(fitness, space, **options).x.min() == 2
    centre[0] = 7
    assert gm.minimize(pickle.loads(pickle.dumps(fitness)), space, **options).x.min() == 7
    assert gm.minimize(fitness, space, **options).x.min() == 7
