#include "support/indices.hpp"

#include "support/simd_rows.hpp"

namespace gamete {

bool all_below(const i64* indices, size_t count, size_t limit) {
  U64 outside{};
  by_vectors(count, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    const U64 some = load_first(indices + i, lanes);
    outside |= some | (limit - 1 - some);
  });
  return !any(outside >> 63);
}

size_t end_of_run(const i64* runs, size_t begin, size_t end) {
  const U64 own = splat(u64(runs[begin]));
  for (size_t i = begin; i < end; i += kLanes) {
    if (const unsigned other = bits_of(load_first(runs + i, end - i, own) != own))
      return i + size_t(std::countr_zero(other));
  }
  return end;
}

}  // namespace gamete
