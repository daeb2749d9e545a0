"""The checkpoint file: NumPy arrays and a JSON header in a zip. See docs/checkpoint-format.md."""

from __future__ import annotations

import json
import os
import zipfile
from typing import Any

import numpy as np

from gamete.backends.layout import misfits
from gamete.backends.state import State
from gamete.descriptions import describe, spell
from gamete.engine.search import Search
from gamete.engine.setup import Setup
from gamete.evaluation.memo import Memo
from gamete.files import replacing

FORMAT = 1
Path = str | os.PathLike[str]


def _identity(setup: Setup) -> dict[str, Any]:
    """What must be the same for a saved search to go on."""
    return {
        "space": describe(setup.space),
        "algorithm": describe(setup.algorithm),
        "seed": setup.seed,
        "direction": "maximize" if setup.maximize else "minimize",
        "runs": setup.runs,
        "parts": setup.parts,
        "islands": describe(setup.islands),
        "objectives": setup.objectives,
        "noisy": setup.noisy,
        "constrained": setup.constrained,
    }


def save(path: Path, search: Search, memo: Memo | None = None) -> None:
    header = {"gamete_checkpoint": FORMAT, **_identity(search.setup)}
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "history": search.history[: search.state.generation.max()],
        **{f"state_{name}": array for name, array in search.state.arrays.items()},
        **{f"memo_{name}": array for name, array in (memo.arrays() if memo else {}).items()},
    }
    with replacing(path) as file:
        np.savez(file, **arrays)


class Checkpoint:
    """A file, read whole. Nothing in it is trusted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with open(path, "rb") as file:
            try:
                with zipfile.ZipFile(file) as archive:
                    # NumPy may stop reading short of an entry's end, where its checksum is tested.
                    if (damaged := archive.testzip()) is not None:
                        raise ValueError(f"the checksum of {damaged} is wrong")
                file.seek(0)
                with np.load(file, allow_pickle=False) as stored:
                    self._arrays = dict(stored)
                self.header: dict[str, Any] = json.loads(self._arrays["header"].tobytes())
                version = int(self.header["gamete_checkpoint"])
            except Exception as error:
                raise self._damaged(str(error)) from error
        if version > FORMAT:
            raise ValueError(
                f"the checkpoint {path} has the newer format version {version}; "
                f"this gamete reads up to {FORMAT}"
            )
        if missing := {
            "space",
            "algorithm",
            "seed",
            "direction",
            "runs",
            "islands",
            "objectives",
            "noisy",
            "constrained",
        } - set(self.header):
            raise self._damaged(f"its header lacks {sorted(missing)}")

    def _damaged(self, cause: str) -> ValueError:
        return ValueError(f"{self._path} is damaged, or is not a gamete checkpoint: {cause}")

    def _take(self, name: str, like: np.ndarray, free_axis: int | None = None) -> np.ndarray:
        array = self._arrays.get(name)
        if (
            not isinstance(array, np.ndarray)
            or (array.dtype, array.ndim) != (like.dtype, like.ndim)
            or any(
                axis != free_axis and have != want
                for axis, (have, want) in enumerate(zip(array.shape, like.shape))
            )
        ):
            raise self._damaged(f"{name} is missing or has the wrong form")
        return np.ascontiguousarray(array)

    def restore(self, search: Search, memo: Memo | None = None) -> None:
        """Puts the saved state in place of a new search's."""
        for name, wanted in _identity(search.setup).items():
            saved = self.header.get(name)
            if json.dumps(saved) != json.dumps(wanted):
                raise ValueError(
                    f"the checkpoint {self._path} was saved with a different {name}: "
                    f"{spell(saved)}, not {spell(wanted)}"
                )
        sized = ("genomes", "scores", "violations", "costs")
        state = State(
            {
                name: self._take(f"state_{name}", like, 1 if name in sized else None)
                for name, like in search.state.arrays.items()
            }
        )
        history = self._take("history", search.history, 0)
        self._check(search, state, len(history))
        search.state, search.history, search.in_step = state, history, False
        if memo and "memo_rows" in self._arrays:
            memo.restore(
                {name: self._take(f"memo_{name}", like, 0) for name, like in memo.arrays().items()}
            )

    def _check(self, search: Search, state: State, generations: int) -> None:
        layout, capacity = search.setup.space.layout, state.genomes.shape[1]
        if not (
            state.scores.shape[1] == state.costs.shape[1] == capacity
            and state.violations.shape[1] == capacity * search.setup.constrained
            and (
                (state.size >= 2)
                & (state.size <= capacity)
                & (state.leader >= 0)
                & (state.leader < state.size)
            ).all()
            and 0 <= state.generation.min() <= state.generation.max() == generations
            and not np.isnan(state.costs).any()
        ):
            raise self._damaged("its arrays contradict each other")
        kept = [
            state.genomes[state.generation > 0].reshape(-1, layout.words),
            state.best_genome[~np.isnan(state.best_score)],
        ]
        unpack = search.backend.codec(layout).unpack
        if layout.family != "bits" and any(
            misfits(layout, unpack(words, None)).any() for words in kept
        ):
            raise self._damaged("a genome lies outside the space")
