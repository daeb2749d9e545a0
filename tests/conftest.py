import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cases import CASES
from gamete._core.cpu import instruction_sets

INSTRUCTION_SETS = os.environ.get("GAMETE_ISA", "").split() or instruction_sets()
os.environ["MPLBACKEND"] = "Agg"
# A shell's background job starts with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("GAMETE_EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(params=["native", "numpy"])
def backend(request):
    return request.param


@pytest.fixture(params=INSTRUCTION_SETS)
def isa(request, monkeypatch):
    monkeypatch.setenv("GAMETE_ISA", request.param)
    return request.param


@pytest.fixture(params=[*INSTRUCTION_SETS, "numpy"])
def build(request, monkeypatch):
    """The name of a backend, once for each build of the kernels."""
    if request.param == "numpy":
        return "numpy"
    monkeypatch.setenv("GAMETE_ISA", request.param)
    return "native"


@pytest.fixture(params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture
def data():
    if not os.environ.get("GAMETE_DATA"):
        pytest.skip("GAMETE_DATA does not name the folder of public data")
    return Path(os.environ["GAMETE_DATA"])
