"""The cost of a generation, beside the peers. "Library" rows leave out the fitness's own time."""

import numpy as np
import pytest

import gamete as gm
from contenders import CONTENDERS, Timed, Workload, in_genoxide, textbook
from gamete._core.cpu import instruction_sets
from tasks import rastrigin, tour_through, zdt1

FAST = ("native", "numpy", "genoxide")
contenders = pytest.mark.parametrize("contender", CONTENDERS)
CITIES = tour_through(np.random.default_rng(0).uniform(0, 1000, (100, 2)))
LIBRARY = {
    "onemax": Workload(gm.Bits(1000), lambda x: -np.count_nonzero(x, axis=1) + 0.0, 1000),
    "rastrigin-200": Workload(gm.Reals([(-5.12, 5.12)] * 30), rastrigin, 200),
    "rastrigin-10000": Workload(gm.Reals([(-5.12, 5.12)] * 30), rastrigin, 10_000),
    "tour": Workload(CITIES.space, CITIES.fitness, 500),
    "zdt1-100": Workload(gm.Reals([(0, 1)] * 30), zdt1, 100, 2),
    "zdt1-2000": Workload(gm.Reals([(0, 1)] * 30), zdt1, 2000, 2),
}
PICTURE = np.random.default_rng(0).integers(256, size=(512, 512, 3), dtype=np.uint8)


@pytest.fixture
def generations_of(clock, quick):
    """100 generations, or 3 for a slow peer at a large size. The initial one counts too."""

    def measure(row, contender, work, timed=False, **options):
        slow = contender in ("pymoo", "pygad", "deap") and work.population * work.genes > 1000
        if (
            slow
            and work.population >= 1000
            and (quick or (contender, work.objectives) == ("pygad", 2))
        ):
            pytest.skip("takes too long")
        if contender == "plain NumPy" and work.objectives > 1:
            pytest.skip("has one objective")
        fitness = Timed(work.fitness) if timed else work.fitness
        generations = 3 if slow else 20 if quick and work.population > 5000 else 100
        run = CONTENDERS[contender](work._replace(fitness=fitness), generations, **options)
        clock(row, contender, run, generations + 1, fitness)

    return measure


@contenders
@pytest.mark.parametrize("name", LIBRARY)
def test_library_time(generations_of, name, contender):
    generations_of(f"library/{name}", contender, LIBRARY[name], timed=True)


@pytest.mark.parametrize("contender", ["native", "plain NumPy"])
@pytest.mark.parametrize("name", ["onemax", "rastrigin-200", "tour"])
def test_the_gain_over_plain_numpy(generations_of, name, contender):
    generations_of(f"whole/{name}", contender, LIBRARY[name])


@contenders
def test_sines(generations_of, contender):
    weights = np.kron(np.eye(2), 2.0 ** np.arange(22, -1, -1)).T * 12 / (2**23 - 1)

    def sines(bits):
        waves = np.sin(np.dot(bits, weights))
        return 3 - np.vecdot(waves, waves)

    work = Workload(gm.Bits(46), sines, 10, one_point=True, crossover_rate=0.6, flip_rate=0.01)
    generations_of("whole/sines", contender, work)


@pytest.mark.parametrize("contender", FAST)
def test_hamming(generations_of, contender):
    work, options = Workload(gm.Bits(1000), gm.problems.Hamming([1] * 1000), 1000), {}
    if contender == "genoxide":
        from genoxide.problems.binary import OneMax

        work, options = work._replace(fitness=OneMax(1000)), {"direction": "maximize"}
    generations_of("built-in/hamming", contender, work, **options)


@pytest.mark.parametrize("contender", FAST)
@pytest.mark.parametrize(
    "row", ["pixels", "pixels-textbook", "pixels-avx2", "pixels-textbook-avx2"]
)
def test_pixels(clock, monkeypatch, row, contender):
    """Per pixel and generation, set-up included: the default's operators, or the usual ones."""
    work, own = Workload(gm.Bits(24), None, 16), "textbook" not in row
    if row.endswith("avx2"):
        if "avx512" not in instruction_sets() or contender == "numpy":
            pytest.skip("the row without a suffix has this")
        monkeypatch.setenv("GAMETE_ISA", "avx2")
    if contender == "genoxide":
        from genoxide import BitFlip
        from genoxide.problems.binary import OneMax

        work = work._replace(fitness=OneMax(24), crossover_rate=1 if own else 0.9)
        run = in_genoxide(
            work, 50, mutation=BitFlip(count=1) if own else None, direction="maximize"
        )
        return clock(f"built-in/{row}", contender, run, 50)
    picture = PICTURE if contender == "native" else PICTURE[:40]
    options = {"algorithm": None if own else textbook(work), "backend": contender, "threads": 1}

    def copy():
        gm.solve(gm.problems.ImageCopy(picture), generations=10, seed=0, **options)

    clock(f"built-in/{row}", contender, copy, 10 * picture.size // 3)


@pytest.mark.parametrize("contender", ["native", "numpy", "bare loop"])
@pytest.mark.parametrize(
    ("row", "fitness"), [("sum", lambda x: x.sum()), ("first-gene", lambda x: x[0])]
)
def test_a_call_per_genome(clock, row, fitness, contender):
    """The whole time per evaluation, breeding included, against only calling the fitness."""
    work = Workload(gm.Reals([(-5, 5)] * 30), fitness, 200)
    rows = np.random.default_rng(0).random((200, 30))
    options = {"algorithm": textbook(work), "generations": 100, "seed": 0, "threads": 1}

    def bare():
        return sum(len(np.array([fitness(genome) for genome in rows])) for _ in range(100))

    def search():
        return gm.minimize(fitness, work.space, backend=contender, **options).nfev

    run = bare if contender == "bare loop" else search
    clock(f"per-genome/{row}", contender, run, run())
