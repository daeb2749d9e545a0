"""The search of a part of one picture, when nothing looks at it before it ends.

It keeps sums over its pixels. A record for each would cost more than their first ten generations.
"""

import math
import time

import numpy as np

from gamete.algorithms.ga.phase import Phase
from gamete.options import Setup
from gamete.problems.image.canvas import Canvas
from gamete.problems.image.fused import empty_lanes, last_generation, start_kernel
from gamete.stopping import Reason
from gamete.support.interrupts import Uninterrupted


def search_tile(
    setup: Setup, runs: range, phase: Phase, targets: np.ndarray, deadline: float, canvas: Canvas
) -> None:
    """Paints what it has found, even if it is interrupted."""
    task, rules = setup.task(runs), setup.rules
    plan = phase.plan(task)
    kernel = start_kernel(task, plan, empty_lanes(len(runs)), None, targets, rules)
    last, limit = last_generation(plan, rules)
    history: list[np.ndarray] = []
    left, reason = len(runs), Reason.INTERRUPTED
    try:
        while reason == Reason.INTERRUPTED:
            with Uninterrupted():
                left = kernel.step(totals := np.empty(5))
                history.append(totals)
            if not left:
                reason = Reason.TARGET
            elif time.monotonic() >= deadline:
                reason = Reason.SECONDS
            elif len(history) > last:
                reason = limit
    finally:
        if history:
            with Uninterrupted():
                score = kernel.paint(canvas.colours[runs.start : runs.stop])
                missed = bool(left) and not math.isnan(rules.target)
                canvas.count_tile(runs, score, np.array(history), reason, missed)
