"""Whatever reaches the extension is either handled or refused. Best run under sanitizers."""

import contextlib
import copy
import importlib
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gamete as gm
from cases import CASES, SELECTIONS
from gamete import backends
from gamete.backends.ga_arrays import Offspring, Plan, Recipe, State
from gamete.backends.layout import Layout
from gamete.problems import Robby

REFUSALS = (ValueError, TypeError, IndexError, OverflowError, MemoryError, AttributeError)
NUMBERS = [-1, 0, 1, 2, 63, 65, 2**31, 2**32 + 1, 2**63, 2**64, 0.5, np.nan, np.inf, None, "1"]
cases = st.sampled_from(list(CASES.values()))


def with_value(array, value):
    changed = array.copy()
    with np.errstate(all="ignore"):
        changed.flat[-1:] = np.array(value).astype(array.dtype)
    return changed


def unaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(
        array.shape
    )


ARRAY_FAULTS = [
    *(lambda a, kind=kind: np.zeros(a.shape, kind) for kind in ("?", "u1", "i4", ">i8", "f4", "O")),
    *(
        lambda a, value=value: with_value(a, value)
        for value in (-1, 200, 2**31, 2**62, np.nan, np.inf)
    ),
    lambda a: np.full(a.nbytes, 255, np.uint8).view(a.dtype).reshape(a.shape),
    lambda a: a[:0],
    lambda a: a[:1],
    lambda a: a[::-1],
    lambda a: a[..., :-1].copy(),
    lambda a: a[None],
    lambda a: np.zeros((), a.dtype),
    lambda a: np.broadcast_to(np.zeros((), a.dtype), (2**33, *a.shape[1:])),
    lambda a: np.broadcast_to(a, a.shape),
    unaligned,
    lambda a: None,
]


def spoiled(data, value):
    """The value with one fault, at any depth."""

    def pick(options):
        return data.draw(st.sampled_from(options))

    if isinstance(value, np.ndarray):
        return pick(ARRAY_FAULTS)(value)
    if type(value) in (list, tuple) and not value:
        return [None]
    if type(value) in (list, tuple):
        place = pick(range(len(value)))
        return [spoiled(data, item) if i == place else item for i, item in enumerate(value)]
    if isinstance(value, tuple):
        name = pick(value._fields)
        return value._replace(**{name: spoiled(data, getattr(value, name))})
    if hasattr(value, "__dict__"):
        fields = {"kind": getattr(value, "kind", None)} | vars(value)
        name = pick([name for name in fields if not name.startswith("_")])
        return SimpleNamespace(**fields | {name: spoiled(data, fields[name])})
    if isinstance(value, str):
        return pick(
            [
                "bits",
                "permutation",
                "opaque",
                "sbx",
                "order",
                "swap",
                "pareto",
                "coverage",
                "given_order",
                "",
            ]
        )
    return not value if isinstance(value, bool) else pick(NUMBERS)


def drive(data, use, arguments):
    """The good call must work, and each spoiled one return or raise."""
    use(*copy.deepcopy(arguments))
    for _ in range(12):
        faulty = spoiled(data, copy.deepcopy(arguments))
        with contextlib.suppress(*REFUSALS):
            use(*faulty)


@pytest.fixture
def core(isa):
    return importlib.import_module(f"gamete._core.{isa}")


def rows_of(case, count):
    codec = backends.load("numpy").codec(case.space.layout)
    drawn = gm.Run(case.space, gm.GA(max(2, count), elites=0), seed=0).ask()
    return codec.unpack(case.space.store(backends.load("numpy"), drawn, "rows"), None)[:count]


@given(cases, st.sampled_from([0, 2, 9, 33]), st.data())
def test_codec(core, case, count, data):
    def use(layout, crossover, mutation, first, second, chosen, key):
        codec = core.codec(layout, 2)
        codec.cross(crossover, first, second, key)
        codec.mutate(mutation, first, key)
        codec.unpack(codec.pack(first), chosen)

    operators = [data.draw(st.sampled_from(some)) for some in (case.crossovers, case.mutations)]
    rows = rows_of(case, count)
    drive(data, use, [case.space.layout, *operators, rows, rows[::-1].copy(), np.arange(count), 1])


@given(st.integers(1, 70), st.sampled_from([8, 16, 32, 64]), st.data())
def test_opaque_genes(core, genes, bits, data):
    def use(layout, crossover, rows):
        core.codec(layout, 1).cross(crossover, rows, rows, 1)

    crossover = data.draw(st.sampled_from(CASES["bits"].crossovers))
    drive(
        data, use, [Layout("opaque", genes, bits), crossover, np.ones((5, genes), f"u{bits // 8}")]
    )


@given(st.sampled_from(SELECTIONS), st.integers(1, 40), st.data())
def test_select(core, selection, members, data):
    drive(data, core.select, [selection, np.arange(members) - 3.0, True, 19, 1, 1])


@given(st.integers(1, 64), st.integers(1, 20), st.data())
def test_bit_kernels(core, length, count, data):
    def decode(lengths, low, high, genomes, rows):
        decoder = core.decoder(lengths, low, high, True, 1)
        decoder.decode(genomes, rows)
        decoder.sines(genomes, rows)

    genomes, rows = np.ones((count, (2 * length + 63) // 64), np.uint64), np.arange(count)
    drive(data, decode, [np.full(2, length), np.zeros(2), np.ones(2), genomes, rows])
    drive(data, core.matches, [genomes, rows, rows, 2 * length, genomes, 2])
    drive(data, core.hamming, [np.ones((count, 3 * length), bool), np.ones(3 * length, bool), 2])


@given(st.integers(1, 40), st.integers(1, 4), st.data())
def test_pareto_kernels(core, count, objectives, data):
    costs = np.random.default_rng(count).random((count, objectives)).round(1)
    drive(data, core.fronts, [costs, np.arange(count) % 3.0, 1])
    drive(data, core.crowding, [costs, np.arange(count) // 4, 1])
    drive(data, core.first_front, [costs, 1])
    rays = np.ones((objectives, 8)).cumsum(axis=1)
    drive(data, core.nearest_rays, [costs, rays, 1])
    drive(data, core.pick_by_gaps, [costs, np.arange(1), count // 2 + 1, 1])
    drive(data, core.pick_by_volume, [costs, rays, 1, count // 2 + 1, 1])


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 600), st.booleans(), st.data())
def test_robby(core, rows, columns, sessions, per_session, data):
    def use(strategies, rules, key, first, threads):
        core.robby(strategies, rules, key, first, sessions, per_session, threads)

    rules = Robby(rows=rows, columns=columns, steps=9).rules
    drive(data, use, [np.full((3, 243), 4, np.uint8), rules, 1, 64, 2])
    for absurd in (0, 2**41, 2**64 - 1):
        with pytest.raises(ValueError, match="sessions"):
            core.robby(np.zeros((3, 243), np.uint8), rules, 1, 0, absurd, per_session, 1)


@st.composite
def plans(draw):
    case, survival = (
        draw(cases),
        draw(st.sampled_from(["generational", "one_to_one", "best", "pareto", "coverage"])),
    )
    replaces, size = survival == "generational", draw(st.integers(2, 20))
    recipe = st.builds(
        Recipe, st.sampled_from(case.crossovers), st.sampled_from(case.mutations[:3])
    )
    return Plan(
        case.space.layout,
        draw(st.sampled_from(SELECTIONS)),
        tuple(draw(st.lists(recipe, min_size=1, max_size=1 if replaces else 2))),
        survival,
        size,
        draw(st.integers(0, size - 1)) if replaces else 0,
        draw(st.integers(2, 3)) if survival in ("pareto", "coverage") else 1,
        *(draw(st.booleans()) for _ in range(3)),
        not replaces and draw(st.booleans()),
        draw(st.booleans()) or not replaces,
        draw(st.sampled_from([0, 1])),
    )


@given(plans(), st.data())
def test_engine(core, plan, data):
    def use(given_plan, state, offspring, runs, scores, violations, steps):
        engine = core.ga_engine(given_plan, state, offspring, 2)
        engine.activate(runs)
        for stepwise in (False, True) * 4:
            if stepwise:
                engine.breed(steps, 1)
            count = engine.list_pending() if stepwise else engine.ask()
            engine.tell(scores[:count], violations[:count])
        engine.reassess(True)

    state, offspring = State(np.arange(3, dtype=np.uint64), plan), Offspring(plan, 3)
    scores = np.random.default_rng(0).random((3 * plan.width, plan.objectives)).round(1)
    told = [np.arange(3), scores if plan.objectives > 1 else scores[:, 0], scores[:, 0] // 0.6, 7]
    use(plan, state, offspring, *told)
    drive(data, use, [plan, state, offspring, *told])


def record_of(space, runs, objectives=1):
    record = gm.Run(space, runs=runs, objectives=objectives)._search.record
    return SimpleNamespace(**record.arrays, best_row=record.best_row)


@given(cases, st.integers(1, 20), st.integers(1, 2), st.booleans(), st.data())
def test_recorder(core, case, count, objectives, by_run, data):
    def use(record, layout, history, genomes, rows, runs, parts, scores, violations, sources, last):
        recorder = core.recorder(record, layout, 0.5, 1)
        recorder.keep_history(history, by_run)
        recorder.add(genomes, rows, runs, parts, scores, violations, sources)
        recorder.close(*last)

    layout, rows = case.space.layout, np.arange(count)
    genomes, scores = np.ones((count, layout.words), np.uint64), np.ones((count, objectives))
    history = np.zeros((1, *[2] * by_run, 3 * objectives + 2))
    batch = [genomes, rows, rows % 2, rows, scores if objectives > 1 else scores[:, 0], rows % 3.0]
    last = [np.arange(1), genomes[None], scores[None], np.zeros((1, count))]
    record = record_of(case.space, 2, objectives)
    drive(data, use, [record, layout, history, *batch, (rows % 3).astype(np.uint8), last])


def spoiled_arrays(data, arrays):
    name = data.draw(st.sampled_from(sorted(arrays)))
    return copy.deepcopy(arrays) | {name: spoiled(data, arrays[name].copy())}


@given(st.integers(1, 10), st.integers(0, 3), st.integers(0, 9), st.data())
def test_kernels_on_reals(core, genes, constraints, generations, data):
    run = gm.Run(gm.Reals([(-1, 2)] * genes), runs=2, seed=0)
    for _ in range(generations):
        x = run.ask()
        run.tell(gm.Score((x**4).sum(axis=1), np.cos(x[:, :1] + range(constraints))))
    *_, cmaes, local = run._search.optimizer.inner.values()
    layout, runs = run._search.task.space.layout, np.arange(2)

    def adapt(state, samples):
        kernel = core.cmaes(layout, state, samples, 1)
        kernel.ask(runs, 0)
        kernel.tell(runs, np.arange(2.0 * cmaes.state["size"][0]), None, None)

    def descend(state, batch):
        kernel = core.descents(layout, state, batch, 8, 1)
        for _ in range(3):
            scores = np.sin(np.arange(kernel.ask(runs)))
            kernel.tell(runs, scores, None, scores[:, None].repeat(constraints, 1))

    for use, state, more in (
        (adapt, cmaes.state, cmaes._samples),
        (descend, local.state, local._batch),
    ):
        for _ in range(8):
            with contextlib.suppress(*REFUSALS):
                use(spoiled_arrays(data, state), more)
                use(copy.deepcopy(state), spoiled_arrays(data, more))


@given(st.sampled_from([gm.Bits(70), gm.Symbols(9, 3)]), st.integers(0, 2), st.data())
def test_kernels_on_strings(core, space, constraints, data):
    run = gm.Run(space, runs=2, seed=0)
    for _ in range(data.draw(st.integers(0, 25))):
        x = run.ask()
        run.tell(gm.Score(np.sin(x.cumsum(axis=1)).sum(axis=1), x[:, :constraints] - 0.5))
    _, annealing, pyramid = run._search.optimizer.inner.values()
    layout, runs, known = space.layout, np.arange(2), annealing._constraints

    def anneal(state, arrays):
        kernel = core.annealer(layout, annealing._moves, state, arrays, known, 1)
        for _ in range(3):
            kernel.ask(runs)
            scores = np.sin(np.arange(32.0))
            kernel.tell(runs, scores, None, scores[:, None].repeat(known, 1) if known else None)

    def mix(state, told):
        kernel = core.pyramids(layout, state, 1)
        for _ in range(3):
            kernel.climb(told["runs"], told["scores"], None)

    for use, state, more in (
        (anneal, annealing.state, annealing._arrays),
        (mix, pyramid.state, {"runs": runs, "scores": np.sin(np.arange(16))}),
    ):
        use(*copy.deepcopy((state, more)))
        for _ in range(6):
            with contextlib.suppress(*REFUSALS):
                use(spoiled_arrays(data, state), more)
                use(copy.deepcopy(state), spoiled_arrays(data, more))


@given(st.data())
def test_turns(core, data):
    portfolio = gm.Run(gm.Bits(9), runs=2)._search.optimizer
    others = [np.arange(2), np.ones(2, bool), np.ones(3, bool), np.ones((2, 3)), np.full(3, 6), 1]
    drive(data, lambda *given: core.pass_turns(copy.deepcopy(portfolio.state), *given), others)
    with contextlib.suppress(*REFUSALS):
        core.pass_turns(spoiled_arrays(data, portfolio.state), *others)


@given(st.integers(1, 20), st.integers(1, 9), st.data())
def test_promise(core, count, genes, data):
    points = np.random.default_rng(count).random((count, genes))
    drive(data, core.promise, [points, points[::-1].copy(), points[:, 0].copy(), 1])


@given(st.integers(1, 70), st.sampled_from([gm.Tournament(), gm.Roulette()]), st.data())
def test_pixels(core, count, selection, data):
    def use(plan, state, record, targets, close_enough, totals, colours):
        kernel = core.pixel_ga(plan, state, record, targets, 1, 0, close_enough, 2)
        for _ in range(3):
            kernel.update_record()
            kernel.step(totals)
            kernel.paint(colours)

    recipes = (Recipe(gm.Uniform(), data.draw(st.sampled_from(CASES["bits"].mutations[1:3]))),)
    plan = Plan(
        Layout("bits", 24, 1), selection, recipes, "generational", 16, 1, 1, *[False] * 5, 0
    )
    cells = np.zeros((-(-count // 16), 16, 16), np.uint32)
    state = SimpleNamespace(cells=cells, pixels=np.arange(count, dtype=np.uint32))
    record = record_of(gm.Bits(24), count) if data.draw(st.booleans()) else None
    outputs = [np.zeros(5), np.zeros((count, 3), np.uint8)]
    drive(data, use, [plan, state, record, np.ones(count, np.uint32), 5, *outputs])


def test_offsets_past_2_to_the_31(core):
    """Untouched zeros take no memory."""
    genomes = np.zeros((2**15 + 3, 2**16), bool)
    genomes[-1, -5:] = True
    assert core.hamming(genomes, genomes[0], 2)[-2:].tolist() == [0, 5]
    codec = core.codec(Layout("bits", 2**16, 1), 2)
    assert codec.unpack(codec.pack(genomes), np.array([2**15 + 2])).sum() == 5
