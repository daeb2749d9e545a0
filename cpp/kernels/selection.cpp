#include "kernels/selection.hpp"

#include <cmath>

#include "kernels/costs.hpp"
#include "kernels/tournament.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

void hold_tournaments(size_t size, const Candidates& candidates, u64 key, i64* chosen,
                      size_t count) {
  Tournament tournament(size, candidates.count);
  const size_t pairs = divide_up(count, 2), seconds = count - pairs;
  for (size_t first = 0; first < pairs; first += Tournament::kMostPairs) {
    const size_t held = std::min(Tournament::kMostPairs, pairs - first);
    tournament.hold(key, first, held, candidates.costs);
    for (size_t i = 0, pair = first; i < held; i += kLanes, pair += kLanes) {
      store_first(chosen + pair, tournament.winners(i, 0), pairs - pair);
      store_first(chosen + pairs + pair, tournament.winners(i, 1),
                  seconds - std::min(pair, seconds));
    }
  }
}

void weigh_by_score(const Selection& selection, const Candidates& candidates, double* weights) {
  const auto [costs, count, maximize] = candidates;
  F64 lows = splat(kInfinity), highs = splat(-kInfinity);
  for (size_t i = 0; i < count; i += kLanes) {
    const F64 cost = load_first(costs + i, count - i, splat(kInfinity));
    lows = min(cost, lows);
    highs = cost < kLargest ? max(cost, highs) : highs;
  }
  const double lowest = fold(lows, min), highest = fold(highs, max);
  const bool shifted = maximize && !selection.offset && highest > 0;
  const double anchor = shifted || !maximize ? highest : 0;
  const double extra = selection.offset.value_or(shifted ? 1 : 0);
  // In quarters, so that no sum overflows.
  const auto raw = [&](auto cost) { return (anchor * 0.25 - cost * 0.25) + extra * 0.25; };
  const double heaviest = raw(lowest);
  const bool proportional = std::abs(lowest) < kInfinity && lowest < kLargest && heaviest > 0;
  // Otherwise the wheel is shared equally among those no worse than this.
  const double admitted = lowest == -kInfinity || lowest >= kLargest ? lowest : highest;
  for (size_t i = 0; i < count; i += kLanes) {
    const F64 cost = load_first<F64>(costs + i, count - i);
    F64 weight = splat(1.0);
    if (proportional) weight = max(raw(cost), F64{}) / heaviest;
    store(weights + i, cost <= admitted ? (selection.squared ? weight * weight : weight) : F64{});
  }
}

// Baker (1985). Equal costs share the mean of their ranks.
void weigh_by_rank(double pressure, const double* costs, const i64* order, size_t count,
                   double* weights) {
  for (size_t first = 0, last; first < count; first = last + 1) {
    for (last = first; last + 1 < count && costs[order[last + 1]] == costs[order[first]];) ++last;
    const double place = count > 1 ? double(first + last) / double(count - 1) : 0;
    for (size_t i = first; i <= last; ++i) weights[order[i]] = pressure - (pressure - 1) * place;
  }
}

void weigh(const Selection& selection, const Candidates& candidates, double* weights,
           Scratch& scratch) {
  using enum Selection::Kind;
  if (selection.kind == roulette || selection.kind == stochastic_universal) {
    return weigh_by_score(selection, candidates, weights);
  }
  const size_t count = candidates.count;
  Frame frame(scratch);
  i64* order = frame.take<i64>(count);
  stable_order(candidates.costs, order, count, scratch);
  if (selection.kind == linear_rank) {
    return weigh_by_rank(selection.pressure, candidates.costs, order, count, weights);
  }
  const size_t kept = std::max<size_t>(1, size_t(selection.fraction * double(count) + 0.5));
  for (size_t i = 0; i < count; ++i) weights[order[i]] = i < kept;
}

// For each fraction of the wheel, the first slot that ends beyond it.
template <class Fractions>
void spin(const double* ends, size_t slots, Fractions fractions, i64* chosen, size_t count) {
  constexpr size_t kTogether = 4;  // Independent searches hide each other's latency.
  const Table<F64> table(ends, slots);
  const double total = ends[slots - 1];
  for (size_t first = 0; first < count; first += kTogether * kLanes) {
    const size_t searches = std::min(kTogether, divide_up(count - first, kLanes));
    F64 targets[kTogether];
    U64 found[kTogether] = {};
    for (size_t k = 0; k < searches; ++k) {
      targets[k] = min(fractions(first + k * kLanes), splat(1 - 0x1p-52)) * total;
    }
    for (size_t span = slots; span > 1; span -= span / 2) {
      for (size_t k = 0; k < searches; ++k) {
        const U64 middle = found[k] + span / 2;
        found[k] = table[middle - 1] <= targets[k] ? middle : found[k];
      }
    }
    for (size_t k = 0, at = first; k < searches; ++k, at += kLanes) {
      store_first(chosen + at, found[k], count - at);
    }
  }
}

}  // namespace

void select(const Selection& selection, const Candidates& candidates, u64 key, i64* chosen,
            size_t count, Scratch& scratch) {
  if (selection.kind == Selection::Kind::tournament) {
    return hold_tournaments(selection.size, candidates, key, chosen, count);
  }
  Frame frame(scratch);
  double* ends = frame.take<double>(candidates.count);
  weigh(selection, candidates, ends, scratch);
  double total = 0;
  for (size_t i = 0; i < candidates.count; ++i) ends[i] = total += ends[i];

  if (selection.kind != Selection::Kind::stochastic_universal) {
    const auto at_random = [&](size_t i) { return unit(draw(row_keys(key, i), Purpose::select)); };
    return spin(ends, candidates.count, at_random, chosen, count);
  }
  // Baker (1987): evenly spaced pointers, shuffled so that mates are not neighbours.
  i64* order = frame.zeros<i64>(count);
  random_order(key, order, count, scratch);
  const double phase = unit(draw(key, Purpose::select));
  const auto evenly = [&](size_t i) { return (to_real(load(order + i)) + phase) / double(count); };
  spin(ends, candidates.count, evenly, chosen, count);
}

void to_costs(const double* scores, size_t count, bool maximize, double* costs) {
  by_vectors(count, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    const F64 values = load_first<F64>(scores + i, lanes);
    store_first(costs + i, cost_of(maximize ? -values : values), lanes);
  });
}

}  // namespace gamete
