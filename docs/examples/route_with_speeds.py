"""A delivery round with deadlines: the order of the stops, each leg's speed, and when to leave."""

import numpy as np

import gamete as gm

STOPS = 15
rng = np.random.default_rng(0)
places = rng.uniform(0, 100, (STOPS + 1, 2))  # The last is the depot.
distances = np.linalg.norm(places[:, None] - places, axis=2)
deadlines = rng.uniform(9, 16, STOPS)
SPEEDS, LITRES_PER_KM, WAGE = np.array([50, 70, 90]), np.array([0.10, 0.13, 0.19]), 9

space = gm.Mixed(order=gm.Permutation(STOPS), speed=gm.Symbols(STOPS + 1, 3), leave=gm.Real(6, 10))


def cost(plan):
    route = np.array([STOPS, *plan["order"], STOPS])
    legs = distances[route[:-1], route[1:]]
    hours = (legs / SPEEDS[plan["speed"]]).cumsum()
    arrivals = np.empty(STOPS)
    arrivals[plan["order"]] = plan["leave"] + hours[:-1]
    early_start = 4 * max(0, 8 - plan["leave"])
    total = 1.8 * legs @ LITRES_PER_KM[plan["speed"]] + WAGE * hours[-1] + early_start
    return gm.Score(total, constraints=arrivals - deadlines, kilometres=legs.sum())


result = gm.minimize(cost, space, evaluations=40_000, seed=0)
assert result.success, result.message
leave, kilometres = result.x["leave"], result.extras["kilometres"]
print(f"leave at {leave:.2f}, for {kilometres:.0f} km at a cost of {result.fun:.2f}")
print("stops: ", result.x["order"])
print("speeds:", SPEEDS[result.x["speed"]])
