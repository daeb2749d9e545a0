#include "kernels/pareto.hpp"

#include <numeric>

#include "kernels/costs.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

// Rows arrive in lexicographic order, so a later one never dominates an earlier one, the first
// objective needs no test, and a binary search finds the front (Zhang, Tian, Cheng and Jin, 2015).
// With two objectives, a front's last member speaks for all of it.
class TwoObjectiveFronts {
 public:
  TwoObjectiveFronts(size_t count, Frame& frame) : lowest_(frame.take<double>(count)) {}

  size_t add(const double* costs) {
    size_t front = 0;
    for (size_t span = size_ + 1; span > 1; span -= span / 2) {
      front += lowest_[front + span / 2 - 1] <= costs[1] ? span / 2 : 0;
    }
    size_ = std::max(size_, front + 1);
    lowest_[front] = costs[1];
    return front;
  }

 private:
  double* lowest_;
  size_t size_ = 0;
};

class GeneralFronts {
 public:
  GeneralFronts(size_t objectives, Worker& worker) : rest_(objectives - 1), worker_(worker) {}

  size_t add(const double* costs) {
    const auto found =
        std::partition_point(fronts_.begin(), fronts_.end(),
                             [&](const Front& front) { return dominates(front, costs + 1); });
    const auto index = size_t(found - fronts_.begin());
    Front& front = found == fronts_.end() ? fronts_.emplace_back() : *found;
    if (front.size % kLanes == 0) front.blocks.resize(front.blocks.size() + rest_ * kLanes, kNaN);
    double* block = front.blocks.data() + front.size / kLanes * rest_ * kLanes;
    for (size_t k = 0; k < rest_; ++k) block[k * kLanes + front.size % kLanes] = costs[k + 1];
    if (++front.size % 1024 == 0) worker_.check_interrupt();
    return index;
  }

 private:
  // Blocks of a vector per objective, a member to a lane.
  struct Front {
    std::vector<double> blocks;
    size_t size = 0;
  };

  bool dominates(const Front& front, const double* costs) const {
    for (size_t block = divide_up(front.size, kLanes); block-- > 0;) {
      unsigned no_worse = ~0u;
      for (size_t k = 0; k < rest_; ++k) {
        no_worse &= bits_of(load<F64>(&front.blocks[(block * rest_ + k) * kLanes]) <= costs[k]);
      }
      if (no_worse) return true;
    }
    return false;
  }

  size_t rest_;
  Worker& worker_;
  std::vector<Front> fronts_;
};

template <class Fronts>
i64 place(Fronts&& found, const Points& points, const i64* order, size_t count, i64* fronts) {
  const size_t width = points.objectives;
  i64 used = 0;
  for (size_t i = 0; i < count; ++i) {
    const double* costs = points.costs + size_t(order[i]) * width;
    const bool repeats =
        i && std::equal(costs, costs + width, points.costs + size_t(order[i - 1]) * width);
    fronts[order[i]] = repeats ? fronts[order[i - 1]] : i64(found.add(costs));
    used = std::max(used, fronts[order[i]] + 1);
  }
  return used;
}

// The rows by each objective in turn, ties by index. Fronts and crowding share these sorts.
const i64* sort_each(const Points& points, size_t objectives, Frame& frame, Scratch& scratch) {
  i64* const orders = frame.take<i64>(objectives * points.count);
  for (size_t k = 0; k < objectives; ++k) {
    i64* const order = orders + k * points.count;
    std::iota(order, order + points.count, 0);
    sort_by(points.costs + k, points.objectives, order, points.count, scratch);
  }
  return orders;
}

// From an order by the first objective to a lexicographic one.
void break_ties(const Points& points, i64* order, size_t count, Scratch& scratch) {
  const auto cost = [&](size_t i) { return points.costs[size_t(order[i]) * points.objectives]; };
  for (size_t first = 0, end; first + 1 < count; first = end) {
    for (end = first + 1; end < count && cost(end) == cost(first);) ++end;
    if (end - first < 2) continue;
    for (size_t k = points.objectives; --k > 0;)
      sort_by(points.costs + k, points.objectives, order + first, end - first, scratch);
  }
}

void find_fronts(const Points& points, const i64* by_first, i64* fronts, Worker& worker) {
  const auto [costs, violations, count, objectives] = points;
  Frame frame(worker);
  i64* order = frame.take<i64>(count);
  std::copy_n(by_first, count, order);
  size_t feasible = count;
  if (violations && std::any_of(violations, violations + count, [](double v) { return v > 0; })) {
    feasible =
        size_t(std::stable_partition(order, order + count,
                                     [&](i64 row) { return !(points.violations[row] > 0); }) -
               order);
    sort_by(violations, 1, order + feasible, count - feasible, worker);
  }
  break_ties(points, order, feasible, worker);
  i64 used = objectives == 2
                 ? place(TwoObjectiveFronts(count, frame), points, order, feasible, fronts)
                 : place(GeneralFronts(objectives, worker), points, order, feasible, fronts);
  for (size_t i = feasible; i < count; ++i) {
    used += i == feasible || violations[order[i]] > violations[order[i - 1]];
    fronts[order[i]] = used - 1;
  }
}

void find_crowding(const Points& points, const i64* orders, const i64* fronts, double* distances,
                   Scratch& scratch) {
  const auto [costs, violations, count, objectives] = points;
  Frame frame(scratch);
  i64* grouped = frame.take<i64>(count);
  size_t *starts = frame.zeros<size_t>(count + 1), *ends = frame.take<size_t>(count + 1);
  double* values = frame.take<double>(count);
  for (size_t i = 0; i < count; ++i) ++starts[fronts[i] + 1];
  std::partial_sum(starts, starts + count + 1, starts);
  std::fill_n(distances, count, 0);

  for (size_t k = 0; k < objectives; ++k) {
    const i64* const order = orders + k * count;
    std::copy_n(starts, count + 1, ends);
    for (size_t i = 0; i < count; ++i) {
      const size_t at = ends[fronts[order[i]]]++;
      grouped[at] = order[i];
      values[at] = costs[size_t(order[i]) * objectives + k];
    }
    for (size_t front = 0; starts[front] < count; ++front) {
      if (starts[front] == starts[front + 1]) continue;
      const size_t first = starts[front], last = starts[front + 1] - 1;
      // An objective that is constant over a front says nothing about it.
      if (values[first] == values[last] && last - first > 1) continue;
      distances[grouped[first]] = distances[grouped[last]] = kInfinity;
      // Infinite costs count as the nearest finite one; halves keep differences finite.
      size_t low = first, high = last;
      while (low < high && values[low] <= -kLargest) ++low;
      while (high > low && values[high] >= kLargest) --high;
      const double range = 0.5 * values[high] - 0.5 * values[low];
      for (size_t i = first + 1; i < last && range > 0; ++i) {
        const double next = values[std::clamp(i + 1, low, high)];
        distances[grouped[i]] += (0.5 * next - 0.5 * values[std::clamp(i - 1, low, high)]) / range;
      }
    }
  }
}

}  // namespace

void find_fronts(const Points& points, i64* fronts, Worker& worker) {
  Frame frame(worker);
  find_fronts(points, sort_each(points, 1, frame, worker), fronts, worker);
}

void find_crowding(const Points& points, const i64* fronts, double* distances, Scratch& scratch) {
  Frame frame(scratch);
  find_crowding(points, sort_each(points, points.objectives, frame, scratch), fronts, distances,
                scratch);
}

void pareto_order(const Points& points, i64* order, Worker& worker) {
  const size_t count = points.count;
  Frame frame(worker);
  i64 *fronts = frame.take<i64>(count), *by_room = frame.take<i64>(count);
  double* distances = frame.take<double>(count);
  const i64* const orders = sort_each(points, points.objectives, frame, worker);
  find_fronts(points, orders, fronts, worker);
  find_crowding(points, orders, fronts, distances, worker);
  for (size_t i = 0; i < count; ++i) distances[i] = -distances[i];
  stable_order(distances, by_room, count, worker);
  size_t* ends = frame.zeros<size_t>(count + 1);
  for (size_t i = 0; i < count; ++i) ++ends[fronts[i] + 1];
  std::partial_sum(ends, ends + count + 1, ends);
  for (size_t i = 0; i < count; ++i) order[ends[fronts[by_room[i]]]++] = by_room[i];
}

}  // namespace gamete
