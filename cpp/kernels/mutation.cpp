#include "kernels/mutation.hpp"

#include <span>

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

// By bytes, so that it serves packed words and NumPy's booleans alike.
GAMETE_INLINE void flip(void* genome, size_t bit) {
  static_cast<u8*>(genome)[bit / 8] ^= u8(1 << bit % 8);
}

void flip_sites(const Rows rows, const Sites sites) {
  for (size_t i = 0; i < sites.count; ++i)
    flip(rows.genomes[sites.rows[i]], sites.genes[i] * rows.gene_bits);
}

bool flips_one_of_few(const Mutation& mutation, const Layout& layout) {
  return layout.genes <= kShortGenome && mutation.per_child == 1;
}

void flip_counted(const Mutation& mutation, const Layout& layout, const Rows& rows,
                  Scratch& scratch) {
  const auto [genomes, keys, count, distance, gene_bits, changed] = rows;
  const size_t genes = layout.genes, side = distance > 0;
  const double children = mutation.rate;
  if (flips_one_of_few(mutation, layout)) {
    for (size_t first = 0; first < count; first += kLanes) {
      const U64 bits = single_flip(load(keys + first), side, genes, children);
      for (size_t lane = 0; lane < std::min(kLanes, count - first); ++lane) {
        if (bits[lane])
          flip(genomes[first + lane], size_t(std::countr_zero(bits[lane])) % 32 * gene_bits);
      }
    }
    return;
  }
  Frame frame(scratch);
  u64 *seen = frame.zeros<u64>(layout.words()), *values = frame.take<u64>(mutation.per_child);
  for (size_t row = 0; row < count; ++row) {
    if (!flips_any(keys[row], side, children)) continue;
    sample_distinct(keys[row], side, mutation.per_child, genes, seen, values,
                    [&](size_t gene) { flip(rows.genomes[row], gene * rows.gene_bits); });
  }
}

// Round k makes hit k in every genome that has so many.
void flip_hits(const Hits& hits, const Rows rows, Scratch& scratch) {
  Frame frame(scratch);
  u64* const live = frame.take<u64>(rows.count);
  u32 *const lucks = frame.take<u32>(2 * rows.count) + 1, *const bits = lucks - 1;
  size_t count = 0;
  const auto counters = [&](size_t i) GAMETE_INLINE_LAMBDA {
    return counter(load(rows.keys + i), Purpose::sites);
  };
  by_draws(rows.count, counters, [&](size_t i, size_t lanes, U64 drawn) GAMETE_INLINE_LAMBDA {
    const auto keep = unsigned(bits_of(hits.has(drawn >> 32, 0)) & low_bits(lanes));
    store(bits + 2 * i, drawn);
    store_kept(live + count, lane_numbers() + i, keep);
    count += size_t(std::popcount(keep));
  });
  const size_t genes = hits.genes(), gene_bits = rows.gene_bits;
  u64* const* const genomes = rows.genomes;
  for (size_t hit = 0, served = 0, position = 0; count; ++hit, ++served) {
    if (served == hits.per_word()) {
      served = 0, ++position;
      for (const u64 row : std::span(live, count))
        bits[2 * row] = u32(draw(rows.keys[row], Purpose::sites, position));
    }
    const u64 threshold = hits.threshold(hit + 1);
    size_t kept = 0;
    for (const u64 row : std::span(live, count)) {
      const u64 product = bits[2 * row] * genes;
      bits[2 * row] = u32(product);
      live[kept] = row, kept += lucks[2 * row] >= threshold;
      flip(genomes[row], (product >> 32) * gene_bits);
    }
    count = kept;
  }
}

// Counts from 0 among the bits that differ from `background`, which is all zeros or all ones.
size_t nth_bit(const u64* words, u64 background, size_t number) {
  size_t bit = 0;
  for (size_t count; (count = size_t(std::popcount(*words ^ background))) <= number; ++words) {
    number -= count, bit += 64;
  }
  const u64 word = *words ^ background;
  for (size_t half = 32; half; half /= 2) {
    const auto lower = size_t(std::popcount(word >> bit % 64 & low_bits(half)));
    const size_t passes = 0 - size_t{lower <= number};
    number -= lower & passes, bit += half & passes;
  }
  return bit;
}

void swap_bits(const Layout& layout, u64* words, u64 drawn) {
  size_t ones = 0;
  for (const u64 word : std::span(words, layout.words())) ones += size_t(std::popcount(word));
  if (ones == 0 || ones >= layout.genes) return;
  const size_t one = nth_bit(words, 0, below(drawn, ones));
  flip(words, nth_bit(words, ~u64{0}, below(drawn >> 32, layout.genes - ones)));
  flip(words, one);
}

// A bit, and at least one of the four after it.
void flip_burst(const Layout& layout, u64* words, u64 drawn) {
  u64 pattern = 3 + 2 * below(drawn >> 32, 15);
  for (size_t bit = below(drawn, layout.genes); pattern && bit < layout.genes;
       ++bit, pattern >>= 1) {
    if (pattern & 1) flip(words, bit);
  }
}

void reset_symbols(const Layout& layout, const Rows& rows, const Sites& sites) {
  if (layout.alphabet < 2) return;
  for (size_t i = 0; i < sites.count; ++i) {
    const u64 row = sites.rows[i], gene = sites.genes[i];
    Symbol* const symbol = reinterpret_cast<u16*>(rows.genomes[row]) + gene * (rows.gene_bits / 16);
    const u64 drawn = below(draw(rows.keys[row], Purpose::mutate, gene), layout.alphabet - 1);
    *symbol = u16(drawn + (drawn >= *symbol));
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
    const auto place = [&](size_t lane) GAMETE_INLINE_LAMBDA {
      return rows.genomes[sites.rows[i + lane]] + sites.genes[i + lane];
    };
    const U64 word = draw(gather(rows.keys, row), Purpose::mutate, gene);
    const NumberGenes genes(layout, gene), home = genes.at_home(layout, gene);
    const F64 old =
        by_lane<F64>([&](size_t lane) GAMETE_INLINE_LAMBDA { return load<double>(place(lane)); });
    F64 value;
    if (mutation.kind == Kind::random_reset) {
      value =
          genes.kinds == kReal ? home.any_value(unit(word)) : genes.other_value(old, unit(word));
    } else if (const F64 move = step(mutation, word) * (home.high - home.low); layout.all_real) {
      value = genes.nearest_allowed(old + move);
    } else {
      // An integer moves by at least one, and inwards from a bound.
      const Mask down = ((move < 0) & (old > genes.low)) | (old == genes.high);
      const F64 size = max(abs(move), splat(1.0));
      const F64 moved = genes.kinds == kReal ? move : down ? -size : size;
      value = genes.nearest_allowed(old + moved, genes.other_value(old, unit(word)));
    }
    for (size_t lane = 0; lane < std::min(kLanes, sites.count - i); ++lane) {
      store(place(lane), value[lane]);
    }
  }
}

GAMETE_INLINE void rearrange(const Mutation& mutation, Item* items, u64 key, u64 first_draw,
                             Couple ends, Scratch& scratch) {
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

void change_whole(const Mutation& mutation, const Layout& layout, const Rows rows,
                  Scratch& scratch) {
  if (layout.genes < 2) return;
  Frame frame(scratch);
  // Drawn ahead, so that a mispredicted branch on a draw need not wait for it.
  u64 *const firsts = frame.take<u64>(rows.count), *const seconds = frame.take<u64>(rows.count);
  for (size_t i = 0; i < rows.count; i += kLanes) {
    const U64 keys = load(rows.keys + i);
    store(firsts + i, draw(keys, Purpose::mutate));
    store(seconds + i, draw(keys, Purpose::mutate, 1));
  }
  const auto threshold = u64(mutation.rate * 0x1p32);
  for (size_t row = 0; row < rows.count; ++row) {
    if (firsts[row] >> 32 >= threshold) continue;
    u64* const genome = rows.genomes[row];
    if (layout.family == Family::permutation) {
      const Couple ends(seconds[row], layout.genes);
      if (rows.changed) rows.changed[row] = ends.low() / 2;
      rearrange(mutation, reinterpret_cast<u32*>(genome), rows.keys[row], firsts[row], ends,
                scratch);
    } else if (mutation.kind == Kind::bit_swap) {
      swap_bits(layout, genome, seconds[row]);
    } else if (mutation.kind == Kind::bit_burst) {
      flip_burst(layout, genome, seconds[row]);
    } else {
      const Couple genes(seconds[row], layout.genes);
      Symbol* const symbols = reinterpret_cast<u16*>(genome);
      const u16 first = symbols[genes.first];
      symbols[genes.first] = symbols[genes.second], symbols[genes.second] = first;
    }
  }
}

}  // namespace

bool fits(const Mutation& mutation, const Layout& layout) {
  const Family family = layout.family;
  switch (mutation.kind) {
    case Kind::none: return true;
    case Kind::bit_flip: return family == Family::bits && mutation.per_child <= layout.genes;
    case Kind::bit_burst: return family == Family::bits && !layout.ones;
    case Kind::bit_swap: return family == Family::bits;
    case Kind::random_reset: return family == Family::symbols || family == Family::numbers;
    case Kind::polynomial:
    case Kind::gaussian: return family == Family::numbers;
    case Kind::swap: return family == Family::permutation || family == Family::symbols;
    default: return family == Family::permutation;
  }
}

void prepare(Mutation& mutation, const Layout& layout) {
  const bool by_rate =
      mutation.kind == Kind::bit_flip && !mutation.per_child && !mutation.per_population;
  if (by_rate && Hits::suits(mutation.rate, layout.genes))
    mutation.hits.emplace(mutation.rate, layout.genes);
}

void mutate(const Mutation& mutation, const Layout& layout, const Rows& pairs, Scratch& scratch) {
  if (mutation.kind == Kind::none || mutation.rate <= 0 || mutation.per_population || !pairs.count)
    return;
  if (mutation.per_child) return flip_counted(mutation, layout, pairs, scratch);
  Frame frame(scratch);
  u64* const keys = frame.take<u64>(pairs.count);
  const Rows rows{pairs.genomes, keys, pairs.count, 0, pairs.gene_bits, pairs.changed};
  const u64 *const pair_keys = pairs.keys, offset = row_key(0, pairs.distance);
  for (size_t i = 0, count = pairs.count; i < count; i += kLanes)
    store(keys + i, load(pair_keys + i) + offset);
  if (mutation.hits) return flip_hits(*mutation.hits, rows, scratch);
  if (takes_whole_genomes(mutation, layout)) return change_whole(mutation, layout, rows, scratch);
  const auto change = [&](const Sites sites) {
    if (layout.family == Family::numbers) return move_numbers(mutation, layout, rows, sites);
    layout.family == Family::symbols ? reset_symbols(layout, rows, sites) : flip_sites(rows, sites);
  };
  if (!mutation.one_gene)
    return SiteFinder(mutation.rate, layout.genes, rows, frame).for_each(change);
  u64 *const each = frame.zeros<u64>(rows.count), *const genes = frame.zeros<u64>(rows.count);
  for (size_t row = 0; row < rows.count; ++row)
    each[row] = row, genes[row] = below(draw(keys[row], Purpose::sites), layout.genes);
  change({each, genes, rows.count});
}

void mutate_lanes(const Mutation& mutation, const Layout& layout, u64* genomes, const u64* keys,
                  size_t count, size_t distance, Scratch& scratch) {
  const auto apply = [&](auto flips) GAMETE_INLINE_LAMBDA {
    for (size_t i = 0; i < count; i += kLanes)
      store(genomes + i, load(genomes + i) ^ flips(load(keys + i)));
  };
  if (mutation.hits) {
    return apply([&](U64 pairs) GAMETE_INLINE_LAMBDA {
      return mutation.hits->flips(pairs + row_key(0, distance));
    });
  }
  if (flips_one_of_few(mutation, layout)) {
    return apply(
        [side = size_t{distance > 0}, genes = layout.genes, share = mutation.rate](U64 pairs)
            GAMETE_INLINE_LAMBDA { return single_flip(pairs, side, genes, share) >> 32 * side; });
  }
  Frame frame(scratch);
  u64** const each = frame.take<u64*>(count);
  for (size_t i = 0; i < count; ++i) each[i] = genomes + i;
  mutate(mutation, layout, {each, keys, count, distance, 1}, scratch);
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
