#include "kernels/crossover.hpp"

#include "kernels/exchange.hpp"

namespace gamete {
namespace {

using enum Crossover::Kind;

bool exchanges(Crossover::Kind kind) {
  return kind == one_point || kind == two_point || kind == uniform;
}

size_t choose_pairs(const Pairs& pairs, double rate, i64* chosen) {
  size_t count = 0;
  for (size_t pair = 0; pair < pairs.count; pair += kLanes) {
    const U64 first_draw = draw(load(pairs.keys + pair), Purpose::whether_to_cross);
    const auto keep = unsigned(bits_of(crosses(first_draw, rate)) & low_bits(pairs.count - pair));
    store_kept(chosen + count, lane_numbers() + pair, keep);
    count += size_t(std::popcount(keep));
  }
  return count;
}

void exchange_rows(const Exchange exchange, const Layout& layout, const Pairs& pairs,
                   const i64* chosen, size_t count) {
  const size_t words = layout.words(), stride = layout.stride();
  if (exchange.uniform()) {
    const auto [lefts, rights, keys, all, both, kin] = pairs;
    for (size_t i = 0; i < count; ++i) {
      const auto pair = size_t(chosen[i]);
      const u64 key = keys[pair];
      for (size_t word = 0, at = pair * stride; word < words; word += kLanes, at += kLanes) {
        Exchange::swap(lefts + at, rights + at, exchange.coins(key, word));
      }
    }
    return;
  }
  for (size_t first = 0; first < count; first += kLanes) {
    const U64 keys = gather(pairs.keys, load_first(chosen + first, count - first));
    const Exchange::Span spans = exchange.span(keys, draw(keys, Purpose::whether_to_cross));
    for (size_t lane = 0; lane < std::min(kLanes, count - first); ++lane) {
      const size_t row = size_t(chosen[first + lane]) * stride;
      u64 *const left = pairs.left + row, *const right = pairs.right + row;
      const Exchange::Span span{splat(spans.begin[lane]), splat(spans.end[lane])};
      for (size_t word = 0; word < words; word += kLanes) {
        Exchange::swap(left + word, right + word, Exchange::mask(span, lane_numbers() + word));
      }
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

void cross(const Crossover& crossover, const Layout& layout, const Pairs& pairs, Scratch& scratch) {
  if (crossover.kind == none) return;
  if (layout.stride() == 1) {
    const Exchange exchange(crossover, layout);
    const auto [left, right, keys, count, both, kin] = pairs;
    const double rate = crossover.rate;
    for (size_t pair = 0; pair < count; pair += kLanes) {
      Exchange::swap(left + pair, right + pair, exchange.lane_masks(load(keys + pair), rate));
    }
    return;
  }
  Frame frame(scratch);
  i64* chosen = frame.take<i64>(pairs.count);
  const size_t count = choose_pairs(pairs, crossover.rate, chosen);
  if (exchanges(crossover.kind)) {
    exchange_rows(Exchange(crossover, layout), layout, pairs, chosen, count);
  } else if (layout.family == Family::numbers) {
    cross_numbers(crossover, layout, pairs, chosen, count);
  } else {
    cross_permutations(crossover, layout, pairs, chosen, count, scratch);
  }
}

}  // namespace gamete
