#include "kernels/sines.hpp"

#include "support/math.hpp"

namespace gamete {

void score_sines(const Decoder& decoder, const u64* genomes, const i64* chosen, size_t count,
                 double* scores) {
  constexpr size_t kBatch = 128;
  double values[2 * kBatch];
  for (size_t first = 0; first < count; first += kBatch) {
    const size_t rows = std::min(kBatch, count - first);
    decoder.decode(genomes, chosen + first, rows, values);
    for (size_t i = 0; i < 2 * rows; i += kLanes) {
      const F64 value = load_first<F64>(values + i, 2 * rows - i);
      store(values + i, sine_squared(value * (2 / std::numbers::pi)));
    }
    for (size_t i = 0; i < rows; ++i) scores[first + i] = 3 - values[2 * i] - values[2 * i + 1];
  }
}

}  // namespace gamete
