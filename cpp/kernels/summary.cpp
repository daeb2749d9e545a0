#include "kernels/summary.hpp"

#include <cmath>

namespace gamete {
namespace {

template <class Gene>
size_t differing(const u64* a, const u64* b, size_t genes) {
  u32 count = 0;
  for (size_t i = 0; i < genes * sizeof(Gene); i += sizeof(Gene)) {
    count += load<Gene>(reinterpret_cast<const u8*>(a) + i) !=
             load<Gene>(reinterpret_cast<const u8*>(b) + i);
  }
  return count;
}

// In fixed point, which sums to the same in any order.
double distance(const Layout& layout, const u64* a, const u64* b) {
  double parts = 0;
  for (const Layout& part : layout.parts)
    parts += distance(part, a, b), a += part.words(), b += part.words();
  if (layout.family == Family::parts) return parts;
  if (layout.family == Family::symbols) return double(differing<u16>(a, b, layout.genes));
  if (layout.family == Family::permutation) return double(differing<u32>(a, b, layout.genes));
  const size_t words = layout.words();
  const bool numbers = layout.family == Family::numbers;
  U64 total{};
  for (size_t i = 0; i < words; i += kLanes) {
    const U64 x = load_first(a + i, words - i), y = load_first(b + i, words - i);
    if (!numbers) {
      total += popcount(x ^ y);
      continue;
    }
    const F64 range = load<F64>(&layout.home_high[i]) - load<F64>(&layout.home_low[i]);
    const F64 gap = load(&layout.kinds[i]) == kChoice ? range : abs((F64)x - (F64)y);
    total += (F64)x == (F64)y ? U64{} : to_whole(min(gap / range, splat(1.0)) * 0x1p36);
  }
  return double(sum(total)) * (numbers ? 0x1p-36 : 1);
}

}  // namespace

double diversity_of(const Layout& layout, const u64* genomes, size_t count) {
  const size_t half = count / 2, pairs = std::min<size_t>(half, 8), words = layout.words();
  if (!pairs) return 0;
  double total = 0;
  if (layout.fits_lane()) {
    int differing = 0;
    for (size_t i = 0; i < pairs; ++i)
      differing += std::popcount(genomes[i] ^ genomes[half + (i + 1 < half ? i + 1 : 0)]);
    return differing / double(int(pairs * layout.genes));
  }
  for (size_t i = 0; i < pairs; ++i) {
    // A step along, since individuals exactly half a population apart may be siblings.
    total += distance(layout, genomes + i * words,
                      genomes + (half + (i + 1 < half ? i + 1 : 0)) * words);
  }
  return total / double(pairs * layout.genes);
}

}  // namespace gamete
