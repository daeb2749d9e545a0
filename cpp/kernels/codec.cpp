#include "kernels/codec.hpp"

#include "kernels/numbers.hpp"

namespace gamete {
namespace {

bool numbers_fit(const Layout& layout, const u64* words) {
  Mask wrong{};
  for (size_t gene = 0; gene < layout.genes; gene += kLanes) {
    const F64 value = load_first<F64>(words + gene, layout.genes - gene);
    wrong |= NumberGenes(layout, gene).settle(value) != value;
  }
  return !bits_of(wrong);
}

bool each_item_once(const Item* items, size_t length, Scratch& scratch) {
  Frame frame(scratch);
  u8* seen = frame.zeros<u8>(length + 1);
  for (size_t i = 0; i < length; ++i) seen[std::min<size_t>(items[i], length)] = 1;
  return std::memchr(seen, 0, length) == nullptr;
}

template <class Narrow>
bool narrow(const u8* row, size_t count, u64 limit, u64* words) {
  u64 wrong = 0;
  for (size_t i = 0; i < count; ++i) {
    const u64 value = load<u64>(row + 8 * i);
    wrong |= value | (limit - 1 - value);
    store(reinterpret_cast<u8*>(words) + i * sizeof(Narrow), Narrow(value));
  }
  return !(wrong >> 63);
}

template <class Narrow>
void widen(const u64* words, size_t count, u8* __restrict row) {
  typedef Narrow Narrows __attribute__((vector_size(sizeof(Narrow) * kLanes)));
  if (count >= kLanes) {
    // The last vector overlaps the one before, in place of a scalar tail.
    for (size_t next = 0; next < count; next += kLanes) {
      const size_t i = std::min(next, count - kLanes);
      store(row + 8 * i,
            __builtin_convertvector(
                load<Narrows>(reinterpret_cast<const u8*>(words) + i * sizeof(Narrow)), U64));
    }
    return;
  }
  for (size_t i = 0; i < count; ++i) {
    store(row + 8 * i, u64{load<Narrow>(reinterpret_cast<const u8*>(words) + i * sizeof(Narrow))});
  }
}

}  // namespace

size_t row_bytes(const Layout& layout) {
  if (layout.family == Family::bits) return layout.genes;
  return layout.genes * (layout.family == Family::opaque ? layout.gene_bits / 8 : 8);
}

bool well_formed(const Layout& layout, const u64* words, Scratch& scratch) {
  if (layout.family == Family::numbers) return numbers_fit(layout, words);
  if (layout.family != Family::permutation) return true;
  return each_item_once(reinterpret_cast<const u32*>(words), layout.genes, scratch);
}

bool pack(const Layout& layout, const u8* row, u64* words, Scratch& scratch) {
  const size_t genes = layout.genes;
  words[layout.words() - 1] = 0;
  switch (layout.family) {
    case Family::bits:
      for (size_t word = 0; word < genes / 64; ++word)
        words[word] = bytes_to_bits(row + 64 * word, 64);
      if (genes % 64) words[genes / 64] = bytes_to_bits(row + genes / 64 * 64, genes % 64);
      return true;
    case Family::symbols: return narrow<u16>(row, genes, layout.alphabet, words);
    case Family::permutation:
      return narrow<u32>(row, genes, genes, words) && well_formed(layout, words, scratch);
    default: std::memcpy(words, row, row_bytes(layout)); return well_formed(layout, words, scratch);
  }
}

void unpack(const Layout& layout, const u64* words, u8* row) {
  const size_t genes = layout.genes;
  switch (layout.family) {
    case Family::bits:
      for (size_t word = 0; word < genes / 64; ++word)
        bits_to_bytes(words[word], row + 64 * word, 64);
      if (genes % 64) bits_to_bytes(words[genes / 64], row + genes / 64 * 64, genes % 64);
      return;
    case Family::symbols: return widen<u16>(words, genes, row);
    case Family::permutation: return widen<u32>(words, genes, row);
    case Family::numbers: return copy_words(row, words, genes);
    case Family::opaque: std::memcpy(row, words, row_bytes(layout));
  }
}

}  // namespace gamete
