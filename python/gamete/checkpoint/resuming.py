"""Putting a saved search in place of a new one, if it is the same search."""

import json
from typing import Any

import numpy as np

from gamete.algorithms.auto import Auto
from gamete.batches import Columns, Population
from gamete.checkpoint import format_1
from gamete.checkpoint.file import Saved, flip_signs, identity
from gamete.checkpoint.tables import entries_of, from_json
from gamete.evaluation.ledger import Entries
from gamete.front.record import FrontRecord
from gamete.loop import Search
from gamete.options import Options, Setup
from gamete.support.descriptions import holds_code, rebuild, spell
from gamete.support.warning import warn_caller


def defaults_from(saved: Saved, options: Options) -> Options:
    """What the call leaves open is as the file has it. A built-in problem's preset may have been
    improved since, so the file's algorithm also comes before that."""
    header, algorithm = saved.header, options["algorithm"]
    taken = {name: header[name] for name in ("seed", "batch") if options[name] is None}
    from_preset = options.get("from_preset")
    once_default = saved.format == 1 and isinstance(algorithm, Auto)
    if algorithm is None or once_default or (from_preset and not holds_code(header["algorithm"])):
        taken["algorithm"] = rebuild(header["algorithm"])
    return options | taken | {"keep_trials": options["keep_trials"] or header["keep_trials"]}


def refuse(saved: Saved, name: str, was: Any, wanted: Any) -> ValueError:
    return ValueError(
        f"the checkpoint {saved.path} was saved with a different {name}: "
        f"{spell(was)}, not {spell(wanted)}"
    )


def check_identity(saved: Saved, setup: Setup) -> None:
    """It also tells the setup what the search has learnt of its constraints."""
    header = saved.header
    for name, wanted in identity(setup).items():
        # Format 1 did not note all that format 2 does.
        if name in header and json.dumps(header[name]) != json.dumps(wanted):
            raise refuse(saved, name, header[name], wanted)
    if header["preconditions"] != (setup.preconditions is not None):
        raise refuse(saved, "preconditions", header["preconditions"], not header["preconditions"])
    if setup.declares_constraints and not header["constrained"]:
        raise refuse(saved, "constrained", False, True)
    was, given = saved.arrays.get("initial"), setup.initial
    if saved.format > 1 and not np.array_equal(
        () if was is None else was, () if given is None else given
    ):
        counts = (0 if genomes is None else len(genomes) for genomes in (was, given))
        raise ValueError(
            f"the checkpoint {saved.path} was saved with a different initial: "
            f"{next(counts)} genomes, not these {next(counts)}"
        )
    with saved.reading():
        setup.constrained, setup.constraints = (
            bool(header["constrained"]),
            int(header["constraints"]),
        )


def entries_in(saved: Saved, search: Search, name: str) -> Entries | None:
    if not (arrays := saved.section(name)):
        return None
    with saved.reading():
        return entries_of(
            arrays, search.setup.objectives, search.task.space.layout.words, search.task.runs
        )


def attachment(saved: Saved, search: Search, name: str) -> dict[str, Any]:
    """What an attachment gave."""
    section = saved.section(name)
    tables = {key.split(".")[0] for key in section if "." in key}
    return section | {table: entries_in(saved, search, f"{name}.{table}") for table in tables}


def restore(saved: Saved, search: Search) -> None:
    record, layout = search.record, search.task.space.layout
    with saved.reading():
        arrays = flip_signs(saved.arrays, search.setup.objectives)
        for name, array in record.arrays.items():
            given = arrays[f"record.{name}"]
            if (given.dtype, given.shape) != (array.dtype, array.shape):
                raise ValueError(f"its {name} has the wrong form")
            array[...] = given
        history = np.ascontiguousarray(arrays["history"])
        if record.generation.min() < 0 or record.generation.max() != len(history):
            raise ValueError("its history does not fit its generations")
        record.use_history(history)
        record.extras = dict(from_json(arrays["record.extras"]))
        population = Population(*(arrays[f"population.{name}"] for name in Population.__slots__))
        scored = ~np.isnan(population.scores[..., 0])
        kept = [population.genomes[scored], record.best_genome[~np.isnan(record.best_score)]]
        if not search.task.space.holds(
            search.task.backend, np.concatenate(kept).reshape(-1, layout.words)
        ):
            raise ValueError("a genome lies outside the space")
        _restore_optimizer(saved, search, population)
    if search.cache and (cached := entries_in(saved, search, "cache")):
        search.cache.replace(cached[:2])
    if search.cache and search.cache.failed_once is not None:
        search.cache.failed_once.update(row.tobytes() for row in arrays.get("failed_once", ()))
    for ledger, name in ((search.finished, "finished"), (record.trials, "trials")):
        if ledger and (entries := entries_in(saved, search, name)):
            ledger.chunks = [entries]
    if record.front:
        _restore_front(saved, search, record.front, population, arrays)


def _restore_front(
    saved: Saved, search: Search, front: FrontRecord, population: Population, arrays: Columns
) -> None:
    """Format 1 has no front, so it is made from the cache and the population."""
    record, entries = search.record, entries_in(saved, search, "front")
    with saved.reading():
        if entries:
            if not search.task.space.holds(search.task.backend, entries.batch.genomes):
                raise ValueError("a genome lies outside the space")
            front.archive.add(entries.batch, entries.scores)
            front.restore({name: arrays[f"front_tables.{name}"] for name in front.tables()})
        else:
            if cached := entries_in(saved, search, "cache"):
                front.archive.add(cached.batch, cached.scores)
            front.archive.add(
                *population.pick(population.best_first(), np.arange(search.task.runs))
            )
    # The call that saved it may have had more patience, or none.
    for run in np.flatnonzero(record.generation).tolist():
        front.check_progress(run, int(record.generation[run]) - 1, record.last_improved)


def _restore_optimizer(saved: Saved, search: Search, population: Population) -> None:
    optimizer = search.optimizer
    if saved.format == 1:
        state = format_1.state_for(optimizer, saved.section("format_1"))
    else:
        state = saved.section("state") if saved.header["design"] == optimizer.describe() else None
    if state is not None:
        return optimizer.restore(state)
    if search.task.objectives == 1 and not search.task.noisy:
        record = search.record
        population = population.with_best(
            record.best_genome, record.best_score, record.best_violation
        )
    batch, scores = population.pick(population.best_first(), np.arange(search.task.runs))
    if batch.count:
        optimizer.adopt(
            batch, search.with_all_constraints(scores) if search.constrained else scores
        )


def warn_of_lost_state(saved: Saved, search: Search) -> None:
    if saved.format > 1 and saved.header["design"] != search.optimizer.describe():
        warn_caller(
            f"the checkpoint {saved.path} has the state of another version of the algorithm, "
            "so the search goes on from its last population"
        )
