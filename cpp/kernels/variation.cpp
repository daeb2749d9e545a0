#include "kernels/variation.hpp"

#include "support/random.hpp"

namespace gamete {
namespace {

template <class Word>
Word** moved(Word* const* rows, size_t count, size_t words, Frame& frame) {
  Word** const others = frame.zeros<Word*>(count);
  for (size_t i = 0; i < count; ++i) others[i] = rows[i] + words;
  return others;
}

const u64* keys_of_part(const u64* keys, size_t count, size_t part, Frame& frame) {
  u64* const others = frame.zeros<u64>(count);
  for (size_t i = 0; i < count; ++i) others[i] = subkey(keys[i], part);
  return others;
}

}  // namespace

void resize_subset(const Layout& layout, u64* genome, const u64* pool, u64 key, Scratch& scratch) {
  const size_t words = layout.words();
  size_t ones = 0, count = 0;
  for (size_t word = 0; word < words; ++word) ones += size_t(std::popcount(genome[word]));
  if (ones == layout.ones) return;
  const bool clears = ones > layout.ones;
  Frame frame(scratch);
  struct Candidate {
    u64 luck, bit;
  };
  Candidate* const candidates = frame.take<Candidate>(clears ? ones : layout.genes - ones);
  for (size_t word = 0; word < words; ++word) {
    u64 open = clears ? genome[word]
                      : ~genome[word] & low_bits(std::min<size_t>(layout.genes - 64 * word, 64));
    for (open &= pool ? pool[word] : open; open; open &= open - 1) {
      const u64 bit = 64 * word + u64(std::countr_zero(open));
      candidates[count++] = {draw(key, Purpose::shuffle, bit), bit};
    }
  }
  const size_t wanted = std::min(count, clears ? ones - layout.ones : layout.ones - ones);
  std::ranges::nth_element(candidates, candidates + wanted, candidates + count, {},
                           &Candidate::luck);
  for (size_t i = 0; i < wanted; ++i)
    genome[candidates[i].bit / 64] ^= u64{1} << candidates[i].bit % 64;
}

void cross(const Recipe& recipe, const Layout& layout, const Pairs& pairs, Scratch& scratch) {
  const size_t count = pairs.count;
  for (size_t part = 0, first = 0; part < layout.parts.size();
       first += layout.parts[part++].words()) {
    Frame frame(scratch);
    Pairs own = pairs;
    own.left = moved(pairs.left, count, first, frame),
    own.right = moved(pairs.right, count, first, frame);
    own.left_child = moved(pairs.left_child, count, first, frame);
    own.right_child = moved(pairs.right_child, count, first, frame);
    own.lineage.population = moved(pairs.lineage.population, count, first, frame);
    own.keys = keys_of_part(pairs.keys, count, part, frame);
    cross(recipe.parts[part], layout.parts[part], own, scratch);
  }
  if (layout.parts.empty()) cross(recipe.crossover, layout, pairs, scratch);
  if (!layout.ones || recipe.crossover.kind == Crossover::Kind::none) return;
  Frame frame(scratch);
  // What both parents have stays, and nothing comes in that neither has.
  u64* const differing = frame.take<u64>(layout.words());
  for (size_t i = 0; i < count; ++i) {
    for (size_t word = 0; word < layout.words(); ++word)
      differing[word] = pairs.left[i][word] ^ pairs.right[i][word];
    resize_subset(layout, pairs.left_child[i], differing, subkey(pairs.keys[i], 0), scratch);
    if (pairs.both)
      resize_subset(layout, pairs.right_child[i], differing, subkey(pairs.keys[i], 1), scratch);
  }
}

void mutate(const Recipe& recipe, const Layout& layout, const Rows& rows, Scratch& scratch) {
  for (size_t part = 0, first = 0; part < layout.parts.size();
       first += layout.parts[part++].words()) {
    Frame frame(scratch);
    const Rows own{moved(rows.genomes, rows.count, first, frame),
                   keys_of_part(rows.keys, rows.count, part, frame), rows.count, rows.distance,
                   layout.parts[part].gene_bits};
    mutate(recipe.parts[part], layout.parts[part], own, scratch);
  }
  if (layout.parts.empty()) mutate(recipe.mutation, layout, rows, scratch);
  for (size_t i = 0;
       layout.ones && recipe.mutation.kind == Mutation::Kind::bit_flip && i < rows.count; ++i)
    resize_subset(layout, rows.genomes[i], nullptr, row_key(rows.keys[i], rows.distance), scratch);
}

}  // namespace gamete
