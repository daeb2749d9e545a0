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
from gamete.backends.layout import Layout
from gamete.backends.state import Brood, Plan, Recipe, State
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
            ["bits", "permutation", "opaque", "sbx", "order", "swap", "pareto", "external", ""]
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
        codec = core.Codec(layout, 2)
        codec.cross(crossover, first, second, key)
        codec.mutate(mutation, first, key)
        codec.unpack(codec.pack(first), chosen)

    operators = [data.draw(st.sampled_from(some)) for some in (case.crossovers, case.mutations)]
    rows = rows_of(case, count)
    drive(data, use, [case.space.layout, *operators, rows, rows[::-1].copy(), np.arange(count), 1])


@given(st.integers(1, 70), st.sampled_from([8, 16, 32, 64]), st.data())
def test_opaque_genes(core, genes, bits, data):
    def use(layout, crossover, rows):
        core.Codec(layout, 1).cross(crossover, rows, rows, 1)

    crossover = data.draw(st.sampled_from(CASES["bits"].crossovers))
    drive(
        data, use, [Layout("opaque", genes, bits), crossover, np.ones((5, genes), f"u{bits // 8}")]
    )


@given(st.sampled_from(SELECTIONS), st.integers(1, 40), st.data())
def test_select(core, selection, members, data):
    drive(data, core.select, [selection, np.arange(members) - 3.0, True, 19, 1])


@given(st.integers(1, 64), st.integers(1, 20), st.data())
def test_bit_kernels(core, length, count, data):
    def decode(lengths, low, high, genomes, scores):
        decoder = core.Decoder(lengths, low, high, True, 1)
        decoder.decode(genomes)
        decoder.sines(genomes, scores)

    genomes, scores = np.ones((count, (2 * length + 63) // 64), np.uint64), np.zeros((count, 1))
    drive(data, decode, [np.full(2, length), np.zeros(2), np.ones(2), genomes, scores])
    drive(data, core.matches, [genomes, 2 * length, genomes, np.arange(count), scores, 2])
    drive(data, core.hamming, [np.ones((count, 3 * length), bool), np.ones(3 * length, bool), 2])


@given(st.integers(1, 40), st.integers(1, 4), st.data())
def test_pareto_kernels(core, count, objectives, data):
    costs = np.random.default_rng(count).random((count, objectives)).round(1)
    drive(data, core.fronts, [costs, np.arange(count) % 3.0])
    drive(data, core.crowding, [costs, np.arange(count) // 4])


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
        draw(st.sampled_from(["generational", "one_to_one", "best", "pareto"])),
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
        draw(st.integers(2, 3)) if survival == "pareto" else 1,
        *(draw(st.booleans()) for _ in range(3)),
        not replaces and draw(st.booleans()),
        True,
        True,
    )


@given(plans(), st.data())
def test_engine(core, plan, data):
    def use(given_plan, state, brood, runs, scores, violations, stages, history):
        engine = core.Engine(given_plan, state, brood, 2)
        engine.record_in(history)
        engine.activate(runs)
        for staged in (False, True):
            if staged:
                engine.breed(stages)
            count = engine.screen() if staged else engine.ask()
            engine.tell(scores[:count], violations[:count])
        engine.reassess()

    state, brood = State.start(np.arange(3, dtype=np.uint64), plan, 2), Brood(plan, 3)
    scores = np.random.default_rng(0).random((3 * plan.width, plan.objectives)).round(1)
    told = [np.arange(3), scores if plan.objectives > 1 else scores[:, 0], scores[:, 0] // 0.6, 7]
    told.append(np.zeros((4, *state.summary.shape)))
    use(plan, state, brood, *told)
    drive(data, use, [plan, state, brood, *told])


@given(st.integers(1, 24), st.integers(1, 70), st.data())
def test_swarm(core, bits, runs, data):
    def use(plan, state, targets, enough, totals):
        swarm = core.Swarm(plan, state, targets, enough, 2)
        for _ in range(3):
            swarm.settle()
            swarm.step(totals)

    recipes = (Recipe(gm.Uniform(), gm.BitFlip(per_child=1)),)
    plan = Plan(
        Layout("bits", bits, 1),
        gm.Tournament(),
        recipes,
        "generational",
        16,
        1,
        1,
        True,
        *[False] * 5,
    )
    state = State.start(np.arange(runs, dtype=np.uint64), plan, 0)
    drive(data, use, [plan, state, np.ones((runs, 1), np.uint64), float(bits), np.zeros(5)])


def test_offsets_past_2_to_the_31(core):
    """Untouched zeros take no memory."""
    genomes = np.zeros((2**15 + 3, 2**16), bool)
    genomes[-1, -5:] = True
    assert core.hamming(genomes, genomes[0], 2)[-2:].tolist() == [0, 5]
    codec = core.Codec(Layout("bits", 2**16, 1), 2)
    assert codec.unpack(codec.pack(genomes), np.array([2**15 + 2])).sum() == 5
