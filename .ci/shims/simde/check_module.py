"""A pytest plugin that fails the tests unless they get the module built beside it."""

import importlib
from pathlib import Path

import pytest

from gamete.backends.native import instruction_set


@pytest.fixture(autouse=True, scope="session")
def _the_module_is_the_one_on_simde() -> None:
    module = importlib.import_module(f"gamete._core.{instruction_set()}")
    assert module.__name__ == "gamete._core.avx512"
    assert Path(str(module.__file__)).is_relative_to(Path(__file__).parent)
