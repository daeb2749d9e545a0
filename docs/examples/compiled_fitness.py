"""Place 30 queens, with a fitness whose loops Numba compiles."""

import gamete as gm


@gm.compiled
def attacks(rows):
    count = 0
    for right in range(len(rows)):
        for left in range(right):
            count += abs(rows[right] - rows[left]) == right - left
    return count


result = gm.minimize(attacks, gm.Permutation(30), target=0, seed=0)
print(result.x)
assert result.success
