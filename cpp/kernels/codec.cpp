#include "kernels/codec.hpp"

#include "kernels/numbers.hpp"

namespace gamete {
namespace {

// Calls keep(gene, values, lanes) on the way.
template <class Keep>
GAMETE_INLINE bool numbers_fit(const Layout& layout, const void* row, Keep keep) {
  U64 wrong{};
  const double *const low = layout.low.data(), *const high = layout.high.data();
  const bool all_real = layout.all_real;
  by_vectors(layout.genes, [&](size_t gene, size_t lanes) GAMETE_INLINE_LAMBDA {
    const F64 value = load_first<F64>(static_cast<const u64*>(row) + gene, lanes);
    const F64 fitted = all_real ? clamp(value, load<F64>(low + gene), load<F64>(high + gene))
                                : NumberGenes(layout, gene).nearest_allowed(value);
    wrong |= (U64)(fitted - value) << 1;
    keep(gene, value, lanes);
  });
  return !any(wrong);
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
  const auto widen_at = [&](size_t i) GAMETE_INLINE_LAMBDA {
    store(row + 8 * i,
          load_widened<Narrow>(reinterpret_cast<const u8*>(words) + i * sizeof(Narrow)));
  };
  if (count >= kLanes) {
    // The last vector overlaps the one before, in place of a scalar tail.
    for (size_t i = 0; i + kLanes < count; i += kLanes) widen_at(i);
    return widen_at(count - kLanes);
  }
  for (size_t i = 0; i < count; ++i) {
    store(row + 8 * i, u64{load<Narrow>(reinterpret_cast<const u8*>(words) + i * sizeof(Narrow))});
  }
}

}  // namespace

void exponentials(const double* values, size_t count, double* powers) {
  by_vectors(count, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    const F64 value = clamp(load_first<F64>(values + i, lanes), splat(-708.0), splat(708.0));
    store_first(powers + i, exp(value), lanes);
  });
}

size_t row_bytes(const Layout& layout) {
  if (layout.family == Family::bits) return layout.genes;
  return layout.genes * (layout.family == Family::opaque ? layout.gene_bits / 8 : 8);
}

bool well_formed(const Layout& layout, const u64* words, Scratch& scratch) {
  for (const Layout& part : layout.parts) {
    if (part.family == Family::permutation && !well_formed(part, words, scratch)) return false;
    words += part.words();
  }
  if (layout.family == Family::numbers)
    return numbers_fit(layout, words, [](size_t, F64, size_t) {});
  if (layout.family != Family::permutation) return true;
  return each_item_once(reinterpret_cast<const u32*>(words), layout.genes, scratch);
}

bool copy_row(const Layout& layout, const u8* __restrict row, u8* __restrict copy) {
  const size_t genes = layout.genes;
  const auto keep = [&](size_t gene, auto values, size_t lanes)
                        GAMETE_INLINE_LAMBDA { store_first(copy + 8 * gene, values, lanes); };
  if (layout.family == Family::numbers) return numbers_fit(layout, row, keep);
  if (layout.family == Family::symbols) {
    U64 wrong{};
    by_vectors(genes,
               [&, last = layout.alphabet - 1](size_t gene, size_t lanes) GAMETE_INLINE_LAMBDA {
                 const U64 values = load_first(row + 8 * gene, lanes);
                 wrong |= values | (last - values);
                 keep(gene, values, lanes);
               });
    return !any(wrong >> 63);
  }
  // NumPy takes any byte but 0 as true, and a flip must make it false.
  for (size_t first = 0; first < genes; first += 64) {
    const size_t count = std::min<size_t>(64, genes - first);
    count == 64 ? bits_to_bytes(bytes_to_bits(row + first, 64), copy + first, 64)
                : bits_to_bytes(bytes_to_bits(row + first, count), copy + first, count);
  }
  return true;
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
    case Family::parts:
    case Family::opaque: std::memcpy(row, words, row_bytes(layout));
  }
}

}  // namespace gamete
