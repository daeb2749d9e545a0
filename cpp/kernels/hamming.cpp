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
    for (size_t row = 0; row < size; ++row) {
      U64 distance{};
      for (size_t word = 0; word < words; word += kLanes) {
        distance += popcount(load_first(genomes + row * words + word, words - word) ^
                             load_first(target + word, words - word));
      }
      scores[row] = double(i64(bits - sum(distance)));
    }
  }
}

size_t hamming_distance(const u8* row, const u8* target, size_t length) {
  const auto differing = [&](size_t first, size_t count) {
    return size_t(
        std::popcount(bytes_to_bits(row + first, count) ^ bytes_to_bits(target + first, count)));
  };
  size_t distance = 0, done = 0;
  for (; done + 64 <= length; done += 64) distance += differing(done, 64);
  return distance + differing(done, length - done);
}

}  // namespace gamete
