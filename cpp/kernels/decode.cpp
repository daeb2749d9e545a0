#include "kernels/decode.hpp"

#include "support/math.hpp"

namespace gamete {
namespace {

GAMETE_INLINE U64 reversed(U64 x) {
  const auto swap = [&](u64 evens, int width) { x = choose(splat(evens), x >> width, x << width); };
  swap(0x5555555555555555, 1);
  swap(0x3333333333333333, 2);
  swap(0x0F0F0F0F0F0F0F0F, 4);
  swap(0x00FF00FF00FF00FF, 8);
  swap(0x0000FFFF0000FFFF, 16);
  return x >> 32 | x << 32;
}

}  // namespace

Decoder::Decoder(std::span<const i64> lengths, std::span<const double> low,
                 std::span<const double> high, bool gray)
    : gray_(gray) {
  for (const i64 length : lengths) {
    offsets_.push_back(bits_);
    bits_ += size_t(length);
  }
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

void Decoder::decode(const u64* genomes, size_t count, double* values) const {
  const size_t width = variables(), last = words() - 1, total = count * width;
  for (size_t row = 0; row < count; ++row) {
    const u64* genome = genomes + row * words();
    for (size_t variable = 0; variable < width; ++variable) {
      const size_t word = offsets_[variable] / 64, shift = offsets_[variable] % 64;
      store(values + row * width + variable,
            genome[word] >> shift | genome[std::min(word + 1, last)] << 1 << (63 - shift));
    }
  }
  const size_t advance = kLanes % width;
  for (size_t i = 0, at = 0; i < total; i += kLanes) {
    U64 whole = reversed(load_first(values + i, total - i)) >> load(&unused_[at]);
    for (int shift = 1; gray_ && shift < 64; shift *= 2) whole ^= whole >> shift;
    const F64 level = to_real(whole >> 32) * 0x1p32 + to_real(whole & low_bits(32));
    const F64 low = load<F64>(&low_[at]), high = load<F64>(&high_[at]);
    const F64 steps = load<F64>(&steps_[at]);
    const F64 value = min(low + level * (high - low) / steps, high);
    store_first(values + i, level == steps ? high : value, total - i);
    at += advance;
    if (at >= width) at -= width;
  }
}

}  // namespace gamete
