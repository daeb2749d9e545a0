#include "kernels/decode.hpp"

#include "support/math.hpp"

namespace gamete {

Decoder::Decoder(std::span<const i64> lengths, std::span<const double> low,
                 std::span<const double> high, bool gray)
    : gray_(gray) {
  for (const i64 length : lengths) {
    offsets_.push_back(bits_);
    bits_ += size_t(length);
  }
  while (quick_ < variables() && lengths[quick_] <= 57 && offsets_[quick_] / 8 + 8 <= 8 * words())
    ++quick_;
  for (size_t i = 0; i < variables() + kWidestVector; ++i) {
    const size_t variable = i % variables();
    // Bits past the 64th are below a double's resolution.
    const size_t read = std::min<size_t>(size_t(lengths[variable]), 64);
    unused_.push_back(64 - read);
    low_.push_back(low[variable]);
    high_.push_back(high[variable]);
    steps_.push_back(double(low_bits(read)));
  }
}

void Decoder::decode(const u64* genomes, const i64* rows, size_t count, double* values) const {
  const size_t width = variables(), last = words() - 1, total = count * width;
  const size_t* const offsets = offsets_.data();
  for (size_t row = 0, quick = quick_; row < count; ++row) {
    const u64* genome = genomes + size_t(rows[row]) * (last + 1);
    double* const found = values + row * width;
    for (size_t variable = 0; variable < quick; ++variable) {
      const size_t offset = offsets[variable];
      store(found + variable,
            load<u64>(reinterpret_cast<const u8*>(genome) + offset / 8) >> offset % 8);
    }
    for (size_t variable = quick; variable < width; ++variable) {
      const size_t word = offsets[variable] / 64, shift = offsets[variable] % 64;
      store(found + variable,
            genome[word] >> shift | genome[std::min(word + 1, last)] << 1 << (63 - shift));
    }
  }
  const size_t advance = kLanes % width;
  const u64* const unused = unused_.data();
  const double *const lows = low_.data(), *const highs = high_.data(),
                      *const all_steps = steps_.data();
  for (size_t i = 0, at = 0; i < total; i += kLanes) {
    U64 whole = reverse_bits(load_first(values + i, total - i)) >> load(unused + at);
    for (int shift = 1; gray_ && shift < 64; shift *= 2) whole ^= whole >> shift;
    const F64 level = to_real(whole >> 32) * 0x1p32 + to_real(whole & low_bits(32));
    const F64 low = load<F64>(lows + at), high = load<F64>(highs + at);
    const F64 steps = load<F64>(all_steps + at);
    const F64 value = min(low + level * (high - low) / steps, high);
    store_first(values + i, level == steps ? high : value, total - i);
    at += advance;
    if (at >= width) at -= width;
  }
}

}  // namespace gamete
