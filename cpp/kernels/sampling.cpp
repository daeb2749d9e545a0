#include "kernels/sampling.hpp"

#include "kernels/numbers.hpp"
#include "kernels/variation.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

void sample_one(const Layout& layout, u64 key, u64* genome, Scratch& scratch) {
  const size_t genes = layout.genes, words = layout.words();
  genome[words - 1] = 0;
  if (layout.family == Family::parts) {
    for (size_t part = 0; part < layout.parts.size(); genome += layout.parts[part++].words())
      sample_one(layout.parts[part], subkey(key, part), genome, scratch);
  } else if (layout.ones) {
    std::fill_n(genome, words, 0);
    resize_subset(layout, genome, nullptr, key, scratch);
  } else if (layout.family == Family::symbols) {
    Symbol* symbols = reinterpret_cast<u16*>(genome);
    for (size_t gene = 0; gene < genes; ++gene) {
      symbols[gene] = u16(below(draw(key, Purpose::sample, gene), layout.alphabet));
    }
  } else if (layout.family == Family::permutation) {
    Frame frame(scratch);
    i64* order = frame.take<i64>(genes);
    random_order(key, order, genes, scratch);
    Item* items = reinterpret_cast<u32*>(genome);
    for (size_t gene = 0; gene < genes; ++gene) items[gene] = u32(order[gene]);
  } else {
    const bool numbers = layout.family == Family::numbers;
    for (size_t word = 0; word < words; word += kLanes) {
      const U64 drawn = draws(key, Purpose::sample, word);
      store_first(genome + word,
                  numbers
                      ? (U64)NumberGenes(layout, word).at_home(layout, word).any_value(unit(drawn))
                      : drawn,
                  words - word);
    }
    if (!numbers) genome[words - 1] &= low_bits(genes - 64 * (words - 1));
  }
}

}  // namespace

void sample(const Layout& layout, u64 key, u64* genomes, size_t first, size_t count,
            Scratch& scratch) {
  const size_t end = first + count;
  if (layout.fits_lane()) {
    for (size_t row = first; row < end; row += kLanes) {
      const U64 drawn = draw(row_keys(key, row), Purpose::sample);
      store_first(genomes + row, drawn & low_bits(layout.genes), end - row);
    }
    return;
  }
  for (size_t row = first; row < end; ++row) {
    sample_one(layout, row_key(key, row), genomes + row * layout.words(), scratch);
  }
}

}  // namespace gamete
