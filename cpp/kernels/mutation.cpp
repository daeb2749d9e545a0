#include "kernels/mutation.hpp"

#include "kernels/flips.hpp"
#include "kernels/numbers.hpp"
#include "kernels/sites.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

using Kind = Mutation::Kind;

// Floyd's sampling: calls visit for `count` different values below `limit`. `seen` is a zeroed
// bitmap, and is left so.
template <class Visit>
void sample_distinct(u64 key, size_t side, size_t count, size_t limit, u64* seen, u64* values,
                     Visit visit) {
  for (size_t i = 0; i < count; ++i) {
    const u64 last = limit - count + i, word = draw(key, Purpose::mutate, i) >> 32 * side;
    const u64 drawn = limit >> 32 ? word % (last + 1) : below(word, last + 1);
    const u64 value = seen[drawn / 64] >> drawn % 64 & 1 ? last : drawn;
    seen[value / 64] |= u64{1} << value % 64;
    visit(values[i] = value);
  }
  for (size_t i = 0; i < count; ++i) seen[values[i] / 64] = 0;
}

void flip(u64* genome, size_t gene) { genome[gene / 64] ^= u64{1} << gene % 64; }

void flip_counted(const Mutation& mutation, const Layout& layout, const Rows& rows, size_t side,
                  Scratch& scratch) {
  const auto [words, keys, count] = rows;
  const size_t genes = layout.genes;
  const double children = mutation.rate;
  if (genes <= kShortGenome && mutation.per_child == 1) {
    for (size_t row = 0; row < count; row += kLanes) {
      store(words + row,
            load(words + row) ^ single_flip(load(keys + row), side, genes, children) >> 32 * side);
    }
    return;
  }
  Frame frame(scratch);
  u64 *seen = frame.zeros<u64>(layout.words()), *values = frame.take<u64>(mutation.per_child);
  for (size_t row = 0; row < count; ++row) {
    if (!flips_any(keys[row], side, children)) continue;
    u64* const genome = words + row * layout.stride();
    sample_distinct(keys[row], side, mutation.per_child, genes, seen, values,
                    [&](size_t gene) { flip(genome, gene); });
  }
}

void reset_symbols(const Layout& layout, const Rows& rows, const Sites& sites) {
  if (layout.alphabet < 2) return;
  for (size_t i = 0; i < sites.count; ++i) {
    const u64 row = sites.rows[i], gene = sites.genes[i];
    Symbol* genome = reinterpret_cast<u16*>(rows.words + row * layout.stride());
    const u64 drawn = below(draw(rows.keys[row], Purpose::mutate, gene), layout.alphabet - 1);
    genome[gene] = u16(drawn + (drawn >= genome[gene]));
  }
}

// A step, as a fraction of the gene's range.
GAMETE_INLINE F64 step(const Mutation& mutation, U64 word) {
  const F64 u = unit(word);
  if (mutation.kind == Kind::polynomial) {  // Deb and Goyal (1996).
    const F64 size = 1.0 - exp(log(2.0 * min(u, 1.0 - u)) * (1 / (mutation.eta + 1)));
    return u < 0.5 ? -size : size;
  }
  // Box and Muller (1958), with cos 2a = 1 - 2 sin^2 a.
  const F64 cosine = 1.0 - 2.0 * sine_squared(unit(mix(word)));
  return mutation.sigma * square_root(-2.0 * log(u)) * cosine;
}

void move_numbers(const Mutation& mutation, const Layout& layout, const Rows& rows,
                  const Sites& sites) {
  for (size_t i = 0; i < sites.count; i += kLanes) {
    const U64 row = load(sites.rows + i), gene = load(sites.genes + i);
    const U64 place = multiply_halves(row, splat(layout.stride())) + gene;
    const U64 word = draw(gather(rows.keys, row), Purpose::mutate, gene);
    const NumberGenes genes(layout, gene);
    const F64 old = gather<F64>(rows.words, place);
    F64 value;
    if (mutation.kind == Kind::random_reset) {
      value =
          genes.kinds == kReal ? genes.any_value(unit(word)) : genes.other_value(old, unit(word));
    } else if (const F64 move = step(mutation, word) * (genes.high - genes.low); layout.all_real) {
      value = genes.settle(old + move);
    } else {
      // An integer moves by at least one, and inwards from a bound.
      const Mask down = ((move < 0) & (old > genes.low)) | (old == genes.high);
      const F64 size = max(abs(move), splat(1.0));
      const F64 moved = genes.kinds == kReal ? move : down ? -size : size;
      value = genes.settle(old + moved, genes.other_value(old, unit(word)));
    }
    for (size_t lane = 0; lane < std::min(kLanes, sites.count - i); ++lane) {
      store(rows.words + place[lane], value[lane]);
    }
  }
}

void rearrange(const Mutation& mutation, Item* items, size_t length, u64 key, u64 first_draw,
               Scratch& scratch) {
  const u64 word = draw(key, Purpose::mutate, 1);
  const Couple ends(word, length);
  Item *const begin = items + ends.low(), *const end = items + ends.high() + 1;
  const auto span = size_t(end - begin);
  if (mutation.kind == Kind::inversion) return reverse_items(begin, span);
  if (mutation.kind == Kind::swap) {
    const u32 first = *begin;
    *begin = end[-1], end[-1] = first;
    return;
  }
  Frame frame(scratch);
  u32* before = frame.take<u32>(span);
  std::memcpy(before, begin, 4 * span);
  if (mutation.kind == Kind::insertion) {
    // A block at one end of the span moves to the other.
    const size_t block = 1 + below(first_draw, std::min(mutation.longest, span - 1));
    const size_t turn = ends.first < ends.second ? block : span - block;
    std::memcpy(begin, before + turn, 4 * (span - turn));
    std::memcpy(end - turn, before, 4 * turn);
    return;
  }
  i64* order = frame.take<i64>(span);
  random_order(key, order, span, scratch);
  for (size_t i = 0; i < span; ++i) begin[i] = before[order[i]];
}

}  // namespace

bool fits(const Mutation& mutation, const Layout& layout) {
  const Family family = layout.family;
  switch (mutation.kind) {
    case Kind::none: return true;
    case Kind::bit_flip: return family == Family::bits && mutation.per_child <= layout.genes;
    case Kind::random_reset: return family == Family::symbols || family == Family::numbers;
    case Kind::polynomial:
    case Kind::gaussian: return family == Family::numbers;
    default: return family == Family::permutation;
  }
}

void mutate(const Mutation& mutation, const Layout& layout, const Rows& rows, Scratch& scratch) {
  if (mutation.kind == Kind::none || mutation.rate <= 0 || mutation.per_population) return;
  if (mutation.per_child) return flip_counted(mutation, layout, rows, 0, scratch);
  const size_t stride = layout.stride();
  if (layout.family == Family::permutation) {
    for (size_t row = 0; row < rows.count && layout.genes > 1; ++row) {
      const u64 first_draw = draw(rows.keys[row], Purpose::mutate);
      if (first_draw >> 32 >= u64(mutation.rate * 0x1p32)) continue;
      rearrange(mutation, reinterpret_cast<u32*>(rows.words + row * stride), layout.genes,
                rows.keys[row], first_draw, scratch);
    }
    return;
  }
  Frame frame(scratch);
  SiteFinder(mutation.rate, layout.genes, rows, frame).for_each([&](const Sites sites) {
    if (layout.family == Family::numbers) return move_numbers(mutation, layout, rows, sites);
    if (layout.family == Family::symbols) return reset_symbols(layout, rows, sites);
    u64* const words = rows.words;
    for (size_t i = 0, width = stride; i < sites.count; ++i)
      flip(words + sites.rows[i] * width, sites.genes[i]);
  });
}

void mutate_pairs(const Mutation& mutation, const Layout& layout, const Rows& lefts, u64* rights,
                  size_t distance, Scratch& scratch) {
  const size_t count = lefts.count;
  if (mutation.per_child) {
    flip_counted(mutation, layout, lefts, 0, scratch);
    return flip_counted(mutation, layout, {rights, lefts.keys, count}, 1, scratch);
  }
  Frame frame(scratch);
  u64* keys = frame.take<u64>(2 * count);
  copy_words(keys, lefts.keys, count);
  for (size_t i = 0; i < count; i += kLanes)
    store(keys + count + i, load(lefts.keys + i) + row_key(0, distance));
  // One batch, where the rows allow it, keeps more lanes busy.
  const bool adjacent = rights == lefts.words + count * layout.stride();
  mutate(mutation, layout, {lefts.words, keys, adjacent ? 2 * count : count}, scratch);
  if (!adjacent) mutate(mutation, layout, {rights, keys + count, count}, scratch);
}

void flip_among(size_t flips, const Layout& layout, u64* genomes, size_t count, u64 key,
                Scratch& scratch) {
  const size_t bits = count * layout.genes;
  flips = std::min(flips, bits);
  Frame frame(scratch);
  sample_distinct(
      key, 0, flips, bits, frame.zeros<u64>(divide_up(bits, 64)), frame.take<u64>(flips),
      [&](size_t bit) { flip(genomes + bit / layout.genes * layout.words(), bit % layout.genes); });
}

}  // namespace gamete
