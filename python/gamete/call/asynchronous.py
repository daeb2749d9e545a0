"""Handing out genomes while others are still out, and taking their results in any order."""

from typing import Any

import numpy as np

from gamete.batches import Batch, Scores, places_in_runs
from gamete.evaluation.ledger import Entries
from gamete.evaluation.sheet import keys_of
from gamete.loop import Search
from gamete.stopping import Reason
from gamete.support.interrupts import Uninterrupted

# Generations in a row that hold only genomes which are out already, before `take` gives fewer.
_FRUITLESS = 20


class Dispatcher:
    """The record takes each result at once. The algorithm learns from them a generation at a time,
    whichever generations they were bred in."""

    def __init__(self, search: Search, first_id: int = 0) -> None:
        if not search.optimizer.any_order:
            raise ValueError(
                f"{search.setup.method!r} cannot take results out of order; "
                "leave out asynchronous=True, or use ask() in place of take()"
            )
        self._search = search
        self.out: dict[int, Batch] = {}  # By id, a genome each.
        self._waiting = self._nothing()
        self._arrived: list[tuple[Batch, Scores]] = []
        # By run: the genomes that are out, the results not yet learnt from, a generation's size.
        self._sent, self._unlearnt, self._sizes = np.zeros((3, search.task.runs), np.int64)
        self._serial, self.next_id = 0, first_id
        search.attachments["dispatcher"] = self.save

    def _nothing(self) -> Batch:
        words = self._search.task.space.layout.words
        return Batch.join([Batch(np.zeros((0, words), np.uint64), np.zeros(0, np.int64))])

    def take(self, count: int) -> tuple[np.ndarray, Batch]:
        """Up to `count` more genomes, with their ids. Fewer only near a limit of the search."""
        search, taken, fruitless = self._search, [self._nothing()], 0
        first_id, out = self.next_id, self._sent
        while count and fruitless < _FRUITLESS and len(runs := self._with_budget()):
            waiting = self._waiting.take(np.flatnonzero(np.isin(self._waiting.runs, runs)))
            left = search.stopper.rules.evaluations - search.record.evaluations - out
            waiting = waiting.take(
                np.flatnonzero(places_in_runs(waiting.runs) < left[waiting.runs])
            )
            if not waiting.count:
                fruitless += not self._refill(runs)
                continue
            with Uninterrupted():
                taken.append(Batch.join([waiting.take(slice(count))]))
                self._waiting, count = waiting.take(slice(count, None)), count - taken[-1].count
                self._send_out(taken[-1], np.arange(taken[-1].count) + self.next_id)
        self.has_ended()
        return np.arange(first_id, self.next_id), Batch.join(taken)

    def has_ended(self) -> bool:
        """Whether no genome is out, and none is to come."""
        if self.out or len(self._with_budget()):
            return False
        self.flush()
        self._search.stopper.review()
        self._search.stopper.stop(Reason.EVALUATIONS)
        return True

    def _send_out(self, batch: Batch, ids: np.ndarray) -> None:
        self.out.update({number: batch.take([k]) for k, number in enumerate(ids.tolist())})
        self.next_id = max(self.next_id, int(ids.max()) + 1)
        np.add.at(self._sent, batch.runs, 1)

    def _with_budget(self) -> np.ndarray:
        stopper, spent = self._search.stopper, self._search.record.evaluations + self._sent
        runs = stopper.running if stopper.safe_generations > 0 else stopper.review()
        affording: np.ndarray = runs[spent[runs] < stopper.rules.evaluations]
        return affording

    def _refill(self, runs: np.ndarray) -> bool:
        """Asks for another generation. Returns False if it is best to wait for results."""
        search = self._search
        batch = Batch.join([search.optimizer.ask_more(runs, self._serial)])
        self._serial += 1
        self._sizes[runs] = np.bincount(batch.runs, minlength=search.task.runs)[runs]
        sheet = search.look_up(batch)
        if finished := search.finished.drop_before(search.record.generation):
            sheet.fill_from(finished, search.record.generation)
            search.finished.chunks.clear()
        self._waiting = sheet.missing
        if search.cache and self.out:
            out = set(keys_of(Batch.join(list(self.out.values()))))
            new = [k for k, key in enumerate(keys_of(self._waiting)) if key not in out]
            self._waiting = self._waiting.take(np.array(new, np.int64))
        fruitful = self._waiting.count > 0 or not self.out
        for places, scores in sheet.known:
            self._enter(batch.take(places), scores)
            fruitful |= bool(search.record.rejections[runs].any())
        # Results that are still out may bring something new, so their runs are not idle.
        if fruitful:
            self._learn(runs[self._unlearnt[runs] >= self._sizes[runs]], keep_waiting=True)
        return fruitful

    def tell(self, ids: list[int], scores: Scores) -> None:
        batch = Batch.join([self.out[number] for number in ids])
        with Uninterrupted():
            self._enter(batch, scores)
            for number in ids:
                del self.out[number]
            np.subtract.at(self._sent, batch.runs, 1)
        runs = np.unique(batch.runs)
        runs = runs[self._search.stopper.reasons[runs] == 0]
        self._learn(runs[self._unlearnt[runs] >= self._sizes[runs]])

    def _enter(self, batch: Batch, scores: Scores) -> None:
        search = self._search
        if search.constrained or scores.violations is not None:
            scores = search.with_all_constraints(scores)
        with Uninterrupted():
            if search.record.add(batch, scores):
                search.stopper.safe_generations = 0
            search.remember(batch, scores)
            self._arrived.append((batch, scores))
            np.add.at(self._unlearnt, batch.runs, 1)

    def flush(self) -> None:
        """Makes a last, short generation of the results that have not been learnt from."""
        reasons = self._search.stopper.reasons
        self._learn(np.flatnonzero((self._unlearnt > 0) & (reasons != int(Reason.GENERATIONS))))

    def hand_back(self) -> None:
        """Leaves the search to whole generations again."""
        self.flush()
        del self._search.attachments["dispatcher"]

    def _learn(self, runs: np.ndarray, keep_waiting: bool = False) -> None:
        search = self._search
        if not len(runs):
            return
        with Uninterrupted():
            if self._arrived:
                batch, scores = self._joined_arrivals()
                theirs = np.isin(batch.runs, runs)
                if theirs.any():
                    search.optimizer.tell_late(batch.take(theirs), scores.take(theirs))
                self._arrived = (
                    [] if theirs.all() else [(batch.take(~theirs), scores.take(~theirs))]
                )
            self._unlearnt[runs] = 0
            if (
                not keep_waiting and self._serial > 1
            ):  # The first generation has the initial genomes.
                self._waiting = self._waiting.take(~np.isin(self._waiting.runs, runs))
            search.record.reserve(int(search.record.generation.max()) + 1)
            search.record.close(runs, search.optimizer.population(runs))
            search.stopper.safe_generations = 0
        for observe in search.observers:
            observe(search)

    def _joined_arrivals(self) -> tuple[Batch, Scores]:
        batches, scores = zip(*self._arrived)
        joined = Scores.join(scores)
        return Batch.join(batches), self._search.with_all_constraints(
            joined
        ) if self._search.constrained else joined

    def save(self) -> dict[str, Entries | np.ndarray]:
        """Where `Entries` have generations, these have ids."""
        objectives = self._search.task.objectives
        out = Batch.join([self._nothing(), *self.out.values()])
        saved: dict[str, Entries | np.ndarray] = {
            "numbers": np.array([self._serial, self.next_id]),
            "sizes": self._sizes,
            "out": Entries(
                out, Scores.failed(out.count, objectives), np.array([*self.out], np.int64)
            ),
        }
        waiting = self._waiting
        saved["waiting"] = Entries(waiting, Scores.failed(waiting.count, objectives), waiting.runs)
        if self._arrived:
            batch, scores = self._joined_arrivals()
            saved["arrived"] = Entries(batch, scores, batch.runs)
        return saved

    def restore(self, saved: dict[str, Any], still_out: bool) -> None:
        """With `still_out`, ids can be told as before. Otherwise their genomes go out anew."""
        self._serial, self.next_id = saved["numbers"].tolist()
        self._sizes, self._waiting = saved["sizes"], saved["waiting"].batch
        out = saved["out"]
        if still_out and out.batch.count:
            self._send_out(out.batch, out.generations)
        elif out.batch.count:
            self._waiting = Batch.join([out.batch, self._waiting])
        if "arrived" in saved:
            self._arrived = [saved["arrived"][:2]]
            np.add.at(self._unlearnt, saved["arrived"].batch.runs, 1)
