#include "kernels/coverage.hpp"

#include <numeric>
#include <span>

#include "kernels/costs.hpp"
#include "support/linear.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

// The work is quadratic, so more points than this go by crowding.
constexpr size_t kMostPoints = 2048;
// Far beyond any scaled cost, and its square is still finite.
constexpr double kFar = 1e150;

// A padded row for each objective.
class Columns {
 public:
  Columns(size_t count, size_t width, Frame& frame)
      : padded(round_up(count, kWidestVector)),
        objectives(width),
        values_(frame.zeros<double>(width * padded)) {}

  double* operator[](size_t objective) const { return values_ + objective * padded; }

  // The squared gaps from `point` to a vector of others or, with `Inward`, from those to it.
  template <bool Inward>
  GAMETE_INLINE F64 gaps(size_t point, size_t others) const {
    F64 squares{};
    for (size_t k = 0; k < objectives; ++k) {
      const F64 own = splat((*this)[k][point]), theirs = at((*this)[k], others);
      const F64 lead = max(Inward ? own - theirs : theirs - own, F64{});
      squares += lead * lead;
    }
    return squares;
  }

  const size_t padded, objectives;

 private:
  double* values_;
};

// Nine in ten values come to lie within 0 and 1. The worst would let one outlier flatten the rest.
void scale(double* values, size_t count, Scratch& scratch) {
  Frame frame(scratch);
  double* const sorted = frame.take<double>(count);
  for (size_t i = 0; i < count; ++i) sorted[i] = values[i] = std::clamp(values[i], -1e300, 1e300);
  const auto [low, high] = std::ranges::minmax(std::span(sorted, count));
  std::nth_element(sorted, sorted + count * 9 / 10, sorted + count);
  const double most = sorted[count * 9 / 10], range = most > low ? most - low : high - low;
  for (size_t i = 0; i < count; ++i)
    values[i] = range > 0 ? std::min((values[i] - low) / range, 1e100) : 0;
}

// Drops the point with the narrowest gap, again and again. Only those from `first` on may go.
void drop_covered(const Columns& columns, size_t first, size_t count, size_t drops, bool* dropped,
                  Scratch& scratch) {
  Frame frame(scratch);
  double *const narrowest = frame.take<double>(count), *const row =
                                                           frame.take<double>(columns.padded);
  size_t* const nearest = frame.take<size_t>(count);
  const auto measure = [&](size_t point) {
    fill(row, columns.padded,
         [&](size_t i) GAMETE_INLINE_LAMBDA { return columns.gaps<false>(point, i); });
    row[point] = kInfinity;
    narrowest[point] = row[nearest[point] = place_of_lowest(row, count)];
  };
  for (size_t point = first; point < count; ++point) measure(point);
  // The ends of the front go last, or it would shrink. An end may not be far worse in the other
  // objectives for next to no gain in its own.
  for (size_t k = 0; k < columns.objectives; ++k) {
    fill(row, columns.padded, [&](size_t i) {
      F64 all{};
      for (size_t other = 0; other < columns.objectives; ++other) all += at(columns[other], i);
      return at(columns[k], i) + 1e-3 * all;
    });
    const size_t end = place_of_lowest(row, count);
    narrowest[end] = kFar * kFar, nearest[end] = end;
  }
  while (drops) {
    // Gaps only widen, so one is measured again only when it seems to be the narrowest.
    const size_t point = first + place_of_lowest(narrowest + first, count - first);
    if (dropped[nearest[point]]) {
      measure(point);
    } else {
      dropped[point] = true, narrowest[point] = kInfinity, columns[0][point] = kFar, --drops;
    }
  }
}

// Whole fronts, and then as much of the next as there is room for. Gives a mark for each point.
const bool* choose(const Points& points, size_t keep, Frame& frame, Worker& worker) {
  const auto [costs, violations, count, objectives] = points;
  bool* const kept = frame.zeros<bool>(count);
  if (!keep) return kept;
  i64 *const fronts = frame.take<i64>(count), *const order = frame.take<i64>(count);
  double* const levels = frame.take<double>(count);
  find_fronts(points, fronts, worker);
  std::copy_n(fronts, count, levels);
  stable_order(levels, order, count, worker);
  const i64 last = fronts[order[keep - 1]];
  size_t first = keep - 1, end = keep;
  while (first > 0 && fronts[order[first - 1]] == last) --first;
  while (end < count && fronts[order[end]] == last && !(violations[order[end]] > 0)) ++end;
  bool* const dropped = frame.zeros<bool>(end);
  if (end > keep) {
    const Columns columns(end, objectives, frame);
    for (size_t k = 0; k < objectives; ++k) {
      for (size_t i = 0; i < end; ++i) columns[k][i] = costs[size_t(order[i]) * objectives + k];
      scale(columns[k], end, worker);
    }
    drop_covered(columns, first, end, end - keep, dropped, worker);
  }
  for (size_t i = 0; i < end; ++i) kept[order[i]] = !dropped[i];
  return kept;
}

// Moves the `keep` chosen rows to the start. Violations up to `tolerance` count as none.
void promote(const Points& all, double tolerance, std::span<i64> rows, size_t keep,
             Worker& worker) {
  Frame frame(worker);
  const size_t count = rows.size(), objectives = all.objectives;
  double* const costs = frame.take<double>(count * objectives);
  double* const violations = frame.take<double>(count);
  for (size_t i = 0; i < count; ++i) {
    std::copy_n(all.costs + size_t(rows[i]) * objectives, objectives, costs + i * objectives);
    violations[i] = all.violations[rows[i]] > tolerance ? all.violations[rows[i]] : 0;
  }
  const bool* const kept = choose({costs, violations, count, objectives}, keep, frame, worker);
  i64* const before = frame.take<i64>(count);
  std::ranges::copy(rows, before);
  for (size_t i = 0, ahead = 0, behind = keep; i < count; ++i)
    rows[kept[i] ? ahead++ : behind++] = before[i];
}

}  // namespace

void coverage_order(const Points& points, size_t keep, i64* order, Worker& worker) {
  if (points.count > kMostPoints) return pareto_order(points, order, worker);
  const std::span rows(order, points.count);
  std::iota(rows.begin(), rows.end(), 0);
  Frame frame(worker);
  // Rows with no score have larger violations than this, and stay last under every tolerance.
  constexpr double kAny = kLargest / 4;
  double* const violations = frame.take<double>(points.count);
  const auto infeasible =
      size_t(std::copy_if(points.violations, points.violations + points.count, violations,
                          [](double v) { return v > 0 && v <= kAny; }) -
             violations);
  if (!infeasible) return promote(points, 0, rows, keep, worker);
  const size_t each = keep * 2 / 5, strict = keep - 2 * each;
  double* const middle = violations + infeasible * 2 / 5;
  std::nth_element(violations, middle, violations + infeasible);
  promote(points, 0, rows, strict, worker);
  promote(points, *middle, rows.subspan(strict), each, worker);
  promote(points, kAny, rows.subspan(strict + each), each, worker);
  // Earlier places win more tournaments. While nothing is feasible, small violations may be a trap.
  if (*std::min_element(points.violations, points.violations + points.count) > 0)
    std::rotate(order + strict, order + strict + each, order + keep);
}

void pick_by_gaps(const Points& points, i64* chosen, size_t given, size_t count, Worker& worker) {
  Frame frame(worker);
  const Columns columns(points.count, points.objectives, frame);
  for (size_t i = 0; i < points.count; ++i) {
    for (size_t k = 0; k < points.objectives; ++k)
      columns[k][i] = points.costs[i * points.objectives + k];
  }
  // Negated, so that the widest is the lowest.
  double* const gaps = frame.take<double>(columns.padded);
  std::fill_n(gaps, columns.padded, -kInfinity);
  for (size_t pick = 0; pick < count; ++pick) {
    if (pick >= given) chosen[pick] = i64(place_of_lowest(gaps, points.count));
    const auto point = size_t(chosen[pick]);
    fill(gaps, columns.padded, [&](size_t i) GAMETE_INLINE_LAMBDA {
      return max(-columns.gaps<true>(point, i), at(gaps, i));
    });
    gaps[point] = 1;
    worker.check_interrupt();
  }
}

}  // namespace gamete
