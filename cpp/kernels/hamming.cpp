#include "kernels/hamming.hpp"

#include "support/math.hpp"

namespace gamete {

void count_matches(const u64* genomes, size_t groups, size_t size, size_t bits, const u64* targets,
                   const i64* target_of, double* scores) {
  const size_t words = divide_up(bits, 64);
  for (size_t group = 0; group < groups; ++group, genomes += size * words, scores += size) {
    const u64* target = targets + size_t(target_of[group]) * words;
    if (words == 1) {
      const U64 wanted = splat(*target);
      for (size_t row = 0; row < size; row += kLanes) {
        const U64 distances = popcount(load_first(genomes + row, size - row) ^ wanted);
        store_first(scores + row, to_real(bits - distances), size - row);
      }
      continue;
    }
    // Rows share the sums across lanes, which would cost more than their counts.
    for (size_t first = 0; first < size; first += 2 * kLanes) {
      const size_t rows = std::min(2 * kLanes, size - first);
      U32 counts[2 * kLanes];
      for (size_t row = 0; row < 2 * kLanes; ++row) {
        const u64* const genome = genomes + (first + std::min(row, rows - 1)) * words;
        U64 count{};
        by_vectors(words, [&](size_t word, size_t lanes) GAMETE_INLINE_LAMBDA {
          count += popcount(load_first(genome + word, lanes) ^ load_first(target + word, lanes));
        });
        counts[row] = (U32)count;
      }
      const U32 distances = fold_each(counts, [](U32 a, U32 b) { return a + b; });
      for (size_t row = 0; row < rows; ++row) scores[first + row] = int(bits - distances[row]);
    }
  }
}

size_t hamming_distance(const u8* row, const u8* target, size_t length) {
  constexpr size_t kMostVectors = 255;  // That a byte can count.
  const auto truths = [](const u8* bytes) GAMETE_INLINE_LAMBDA {
    const U8 values = load<U8>(bytes), ones = U8{} + 1;
    return values < ones ? values : ones;
  };
  size_t distance = 0, done = 0;
  while (length - done >= sizeof(U8)) {
    U8 counts{};
    for (size_t left = std::min(kMostVectors, (length - done) / sizeof(U8)); left--;
         done += sizeof(U8)) {
      counts += truths(row + done) ^ truths(target + done);
    }
    const U64 pairs = (U64)(((U16)counts & 255) + ((U16)counts >> 8));
    distance += sum(pairs) * 0x0001000100010001 >> 48;
  }
  const size_t rest = length - done;
  return distance + size_t(std::popcount(bytes_to_bits(row + done, rest) ^
                                         bytes_to_bits(target + done, rest)));
}

}  // namespace gamete
