#include "kernels/crossover.hpp"

#include <span>

#include "kernels/exchange.hpp"

namespace gamete {
namespace {

using enum Crossover::Kind;

bool exchanges(Crossover::Kind kind) {
  return kind == one_point || kind == two_point || kind == uniform;
}

// Lists the pairs that cross, and copies the others.
size_t choose_pairs(const Pairs& pairs, double rate, size_t words, i64* chosen, i64* spared) {
  size_t count = 0, others = 0;
  const auto counters = [keys = pairs.keys](size_t pair) GAMETE_INLINE_LAMBDA {
    return counter(load(keys + pair), Purpose::whether_to_cross);
  };
  by_draws(pairs.count, counters, [&](size_t pair, size_t lanes, U64 drawn) GAMETE_INLINE_LAMBDA {
    const auto all = unsigned(low_bits(lanes)), keep = bits_of(crosses(drawn, rate)) & all;
    store_kept(chosen + count, lane_numbers() + pair, keep);
    store_kept(spared + others, lane_numbers() + pair, keep ^ all);
    count += size_t(std::popcount(keep)), others += size_t(std::popcount(keep ^ all));
  });
  for (const i64 pair : std::span(spared, others)) {
    copy_words(pairs.left_child[pair], pairs.left[pair], words);
    if (pairs.both) copy_words(pairs.right_child[pair], pairs.right[pair], words);
  }
  return count;
}

// Writes a vector of both children of a pair.
struct Exchanger {
  const u64 *left, *right;
  u64 *left_child, *right_child;

  Exchanger(const Pairs& pairs, i64 pair)
      : left(pairs.left[pair]),
        right(pairs.right[pair]),
        left_child(pairs.left_child[pair]),
        right_child(pairs.right_child[pair]) {}

  GAMETE_INLINE void operator()(size_t word, size_t lanes, U64 mask) const {
    const U64 a = load_first(left + word, lanes), b = load_first(right + word, lanes);
    store_first(left_child + word, choose(mask, b, a), lanes);
    store_first(right_child + word, choose(mask, a, b), lanes);
  }
};

template <class Masks>
GAMETE_INLINE void exchange_pair(const Pairs& pairs, i64 pair, size_t words, Masks masks) {
  const Exchanger exchanger(pairs, pair);
  by_vectors(words, [&](size_t word, size_t lanes)
                        GAMETE_INLINE_LAMBDA { exchanger(word, lanes, masks(word)); });
}

void exchange_rows(const Exchange exchange, const Layout& layout, const Pairs pairs,
                   const i64* chosen, size_t count) {
  const size_t words = layout.words();
  if (exchange.uniform() && layout.gene_bits == 1) {
    for (const i64 pair : std::span(chosen, count))
      Exchange::by_bit_coins(pairs.keys[pair], words, Exchanger(pairs, pair));
    return;
  }
  if (exchange.uniform()) {
    for (const i64 pair : std::span(chosen, count)) {
      const u64 key = pairs.keys[pair];
      exchange_pair(pairs, pair, words, [&](size_t word) GAMETE_INLINE_LAMBDA {
        return exchange.wide_coins(key, word);
      });
    }
    return;
  }
  for (size_t first = 0; first < count; first += kLanes) {
    const U64 keys = gather(pairs.keys, load_first(chosen + first, count - first));
    const Exchange::Span spans = exchange.span(keys, draw(keys, Purpose::whether_to_cross));
    for (size_t lane = 0; lane < std::min(kLanes, count - first); ++lane) {
      const Exchange::Span span{splat(spans.begin[lane]), splat(spans.end[lane])};
      exchange_pair(pairs, chosen[first + lane], words, [&](size_t word) GAMETE_INLINE_LAMBDA {
        return Exchange::mask(span, lane_numbers() + word);
      });
    }
  }
}

}  // namespace

bool fits(const Crossover& crossover, Family family) {
  const Crossover::Kind kind = crossover.kind;
  if (kind == none) return true;
  if (exchanges(kind)) return family != Family::permutation;
  const bool numeric = kind == sbx || kind == blend || kind == differential;
  return family == (numeric ? Family::numbers : Family::permutation);
}

void cross_lanes(const Crossover& crossover, const Layout& layout, u64* lefts, u64* rights,
                 const u64* keys, size_t count) {
  if (crossover.kind == none) return;
  const Exchange exchange(crossover, layout);
  const double rate = crossover.rate;
  for (size_t pair = 0; pair < count; pair += kLanes) {
    const U64 a = load(lefts + pair), b = load(rights + pair);
    const U64 mask = exchange.lane_masks(load(keys + pair), rate);
    store(lefts + pair, choose(mask, b, a));
    store(rights + pair, choose(mask, a, b));
  }
}

void cross(const Crossover& crossover, const Layout& layout, const Pairs& pairs, Scratch& scratch) {
  Frame frame(scratch);
  i64 *chosen = frame.take<i64>(pairs.count), *spared = frame.take<i64>(pairs.count);
  const bool futile =
      crossover.kind == none || (layout.family == Family::permutation && layout.genes < 2);
  const size_t count =
      choose_pairs(pairs, futile ? 0 : crossover.rate, layout.words(), chosen, spared);
  if (!count) return;
  if (exchanges(crossover.kind)) {
    exchange_rows(Exchange(crossover, layout), layout, pairs, chosen, count);
  } else if (layout.family == Family::numbers) {
    cross_numbers(crossover, layout, pairs, chosen, count);
  } else {
    cross_permutations(crossover, layout, pairs, chosen, count, scratch);
  }
}

}  // namespace gamete
