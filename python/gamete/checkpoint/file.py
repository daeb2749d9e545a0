"""The file: NumPy arrays and a JSON header in a zip, written by one process at a time."""

import contextlib
import json
import os
import time
import zipfile
from typing import Any

import filelock
import numpy as np

from gamete.batches import Columns
from gamete.checkpoint import format_1
from gamete.checkpoint.tables import arrays_of, as_json
from gamete.evaluation.ledger import Entries
from gamete.evaluation.objectives import Objectives
from gamete.loop import Search
from gamete.options import Setup
from gamete.support.descriptions import describe
from gamete.support.files import check_writable, replacing

FORMAT = 2
_HEADER = (
    "space",
    "algorithm",
    "seed",
    "direction",
    "runs",
    "islands",
    "objectives",
    "noisy",
    "constrained",
)


def identity(setup: Setup) -> dict[str, Any]:
    """What must be the same for a saved search to go on."""
    objectives = setup.objectives
    named = objectives.names and dict(zip(objectives.names, objectives.directions))
    return {
        "space": describe(setup.space),
        "problem": describe(setup.identity),
        "algorithm": describe(setup.method),
        "seed": setup.seed,
        "objectives": describe(named or objectives.count),
        "direction": "minimize" if named else objectives.direction,
        "runs": setup.runs,
        "islands": describe(setup.islands),
        "noisy": setup.noisy,
        "batch": setup.batch,
        "repair": setup.options["repair"] is not None,
    }


def flip_signs(arrays: Columns, objectives: Objectives) -> Columns:
    """Between the minimised scores of a search and the user's own, which the file holds."""
    summary_signs = np.array([*objectives.signs.repeat(3), 1, 1])
    signs = {
        "record.best_score": objectives.signs[0],
        "record.summary": summary_signs,
        "history": summary_signs,
        "population.scores": objectives.signs,
    }
    signs |= dict.fromkeys(
        ("front_tables.snapshots", "front_tables.milestones"), np.r_[1, 1, objectives.signs]
    )
    flipped = signs.keys() & arrays.keys() if objectives.negated else ()
    return arrays | {name: arrays[name] * signs[name] for name in flipped}


def _contents(search: Search) -> Columns:
    setup, record = search.setup, search.up_to_date_record()
    cached = search.cache and search.cache.entries()
    front = record.front and record.front.archive.entries()
    sections: dict[str, Any] = {
        "record": record.arrays | {"extras": as_json(list(record.extras.items()))},
        "population": search.optimizer.population(np.arange(search.task.runs)).arrays,
        "state": search.optimizer.save(),
        "history": record.history[: record.generation.max()],
        "front": front and Entries(*front, 0 * front[0].runs),
        "front_tables": record.front and record.front.tables(),
        "initial": setup.initial,
        "cache": cached and Entries(*cached, 0 * cached[0].runs),
        "failed_once": search.cache and search.cache.first_failures(),
        "finished": search.finished.drop_before(record.generation),
        "trials": record.trials and record.trials.entries(),
        **{name: attachment() for name, attachment in search.attachments.items()},
    }

    def flattened(name: str, value: Any) -> Columns:
        if isinstance(value, Entries):
            value = arrays_of(value, setup.objectives)
        if isinstance(value, dict):
            parts = (flattened(f"{name}.{key}", item) for key, item in value.items())
            return {key: array for part in parts for key, array in part.items()}
        if value is not None and not (isinstance(value, np.ndarray) and value.dtype != object):
            raise TypeError(
                f"a checkpoint holds only arrays of numbers or text, which {name} is not"
            )
        return {} if value is None else {name: value}

    arrays = {key: array for item in sections.items() for key, array in flattened(*item).items()}
    return flip_signs(arrays, setup.objectives)


class Saved:
    """A file, read whole and brought up to the current format. Nothing in it is trusted."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = path
        with open(path, "rb") as file, self.reading():
            with zipfile.ZipFile(file) as archive:
                # NumPy may stop reading short of an entry's end, where its checksum is tested.
                if (damaged := archive.testzip()) is not None:
                    raise ValueError(f"the checksum of {damaged} is wrong")
            file.seek(0)
            with np.load(file, allow_pickle=False) as stored:
                self.arrays: Columns = dict(stored)
            self.header: dict[str, Any] = json.loads(self.arrays["header"].tobytes())
            self.format = int(self.header["gamete_checkpoint"])
        if self.format > FORMAT:
            raise ValueError(
                f"the checkpoint {path} has the newer format version {self.format}; "
                f"this gamete reads up to {FORMAT}"
            )
        with self.reading():
            if missing := set(_HEADER) - set(self.header):
                raise ValueError(f"its header lacks {sorted(missing)}")
            if self.format == 1:
                self.header, self.arrays = format_1.converted(self.header, self.arrays)
            if missing := set(self.header["arrays"]) - set(self.arrays):
                raise ValueError(f"it lacks {sorted(missing)}")

    @contextlib.contextmanager
    def reading(self) -> Any:
        """Within the block, any error is the file's fault."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{self.path} is damaged, or is not a gamete checkpoint: {cause}"
            ) from error

    def section(self, name: str) -> Columns:
        start = f"{name}."
        return {
            key[len(start) :]: array for key, array in self.arrays.items() if key.startswith(start)
        }


class CheckpointFile:
    """Holds the file's lock until it is closed. As an observer it saves once a second, or less
    often to keep saving under 5% of the time."""

    def __init__(self, path: str) -> None:
        self.path = path
        folder, name = os.path.split(os.path.realpath(path))
        self._lock = filelock.FileLock(os.path.join(folder, f".{name}.lock"), thread_local=False)
        if not os.path.isdir(folder):
            check_writable(path)
        try:
            self._lock.acquire(timeout=0)
            if not os.path.exists(self._lock.lock_file):  # Its last holder removed it just now.
                self._lock.release()
                self._lock.acquire(timeout=0)
        except filelock.Timeout:
            raise BlockingIOError(f"the checkpoint {path} is in use by another search") from None
        except OSError as error:
            raise type(error)(f"cannot write {path}: {error.strerror}") from None
        self._due = time.monotonic() + 1
        self._identity: dict[str, Any] = {}

    def open(self, resume: bool) -> Saved | None:
        exists = os.path.exists(self.path)
        if exists and not resume:
            raise FileExistsError(
                f"the checkpoint {self.path} exists: resume from it, or remove it"
            )
        check_writable(self.path)
        return Saved(self.path) if exists else None

    def __call__(self, search: Search) -> None:
        if time.monotonic() >= self._due:
            self.save(search)

    def save(self, search: Search) -> None:
        began, arrays = time.monotonic(), _contents(search)
        self._identity = self._identity or identity(search.setup)
        header = {
            "gamete_checkpoint": FORMAT,
            **self._identity,
            "constrained": search.constrained or search.setup.declares_constraints,
            "declares_constraints": search.setup.declares_constraints,
            "constraint_keywords": search.setup.constraint_keywords,
            "tolerance": search.setup.options["tolerance"],
            "constraints": search.constraints,
            "preconditions": search.setup.preconditions is not None,
            "keep_trials": search.record.trials is not None,
            "design": search.optimizer.describe(),
            "arrays": list(arrays),
        }
        with replacing(self.path) as file:
            np.savez(file, allow_pickle=False, header=as_json(header), **arrays)
        ended = time.monotonic()
        self._due = ended + max(1, 20 * (ended - began))

    def close(self) -> None:
        if self._lock.is_locked:
            # While it is still held, so that no other process can have it just then.
            with contextlib.suppress(OSError):
                os.unlink(self._lock.lock_file)
            self._lock.release()
