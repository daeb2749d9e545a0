#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace gamete {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
// On macOS, uint64_t and size_t are different types, so overloads and templates that mix them would
// compile everywhere but there. With these definitions they are one type on every system.
using u64 = std::size_t;
using i64 = std::ptrdiff_t;
using std::size_t;

static_assert(std::endian::native == std::endian::little && sizeof(size_t) == 8,
              "gamete needs a 64-bit little-endian processor");

// Words in the widest vector of any instruction set: the unit of padding.
inline constexpr size_t kWidestVector = 8;

constexpr size_t divide_up(size_t count, size_t unit) { return (count + unit - 1) / unit; }
constexpr size_t round_up(size_t count, size_t unit) { return divide_up(count, unit) * unit; }
constexpr u64 low_bits(size_t count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

}  // namespace gamete
