"""Reading what a caller passes to `Run.tell`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.batches import Batch, Scores
from gamete.evaluation.answers import Score, constraints_of
from gamete.evaluation.functions import Functions


class ToldScores:
    """`functions` has the constraints that the `Run` calls by itself, and no fitness. `constrained`
    says whether `tell` must bring constraint values; None leaves it open. `dropped` has the
    keywords for constraints that a saved search had and this one lacks, and `saved_count` the
    number of constraints that it had, if that is known."""

    def __init__(
        self,
        functions: Functions,
        constrained: bool | None,
        dropped: Sequence[str] = (),
        saved_count: int = 0,
    ) -> None:
        self._dropped, self._saved_count = dropped, saved_count
        self._functions, self._reading, self._constrained = (
            functions,
            functions.reading,
            constrained,
        )
        self._plain = not (constrained or dropped or functions.has_constraints)

    def __call__(self, batch: Batch, answer: Any, constraints: Any) -> Scores:
        if self._plain and constraints is None and type(answer) is np.ndarray:
            return self._reading.of_batch(answer, batch.count, "tell() got")
        if isinstance(answer, (list, tuple)) and any(
            isinstance(one, (Score, dict)) for one in answer
        ):
            if len(answer) != batch.count:
                raise ValueError(f"tell() got {len(answer)} scores; expected {batch.count}")
            scores = self._reading.of_each(answer)
        else:
            scores = self._reading.of_batch(answer, batch.count, "tell() got")
        lacking = (
            constraints is None and scores.violations is None and not np.isnan(scores.values).all()
        )
        if (self._constrained is False and constraints is not None) or (
            self._constrained and lacking
        ):
            raise ValueError(
                "tell() takes constraint values exactly when the Run has constrained=True"
            )
        others = [self._functions(batch).constraints] if self._functions.has_constraints else []
        if constraints is not None:
            source = "tell() got, as constraints,"
            constraints = self._reading.lists.oriented(constraints, batch.count, source)
            others.append(constraints_of(constraints, batch.count, source))
        if others:
            columns = [np.empty((batch.count, 0)), scores.constraints, *others]
            self._reading.constrain(scores, [some for some in columns if some is not None], [])
        if self._dropped and (lacking or self._has_too_few(scores)):
            keywords = " and ".join(
                "constrained=True" if name == "constrained" else f"{name}="
                for name in self._dropped
            )
            raise ValueError(
                f"the checkpoint was saved with {keywords}, and these scores lack those "
                f"constraints; open it with {keywords} again, or give tell() their values"
            )
        return scores

    def _has_too_few(self, scores: Scores) -> bool:
        count = 0 if scores.constraints is None else scores.constraints.shape[1]
        return count < self._saved_count and not np.isnan(scores.values).all()
