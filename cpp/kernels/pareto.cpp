#include "kernels/pareto.hpp"

#include <numeric>

#include "kernels/costs.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

// The length of the prefix that `holds`, by a binary search with no branch to mispredict.
template <class Holds>
GAMETE_INLINE size_t count_while(size_t size, Holds holds) {
  size_t count = 0;
  for (size_t span = size + 1; span > 1; span -= span / 2)
    count += size_t{holds(count + span / 2 - 1)} * (span / 2);
  return count;
}

// Rows arrive in lexicographic order, so a later one never dominates an earlier one, the first
// objective needs no test, and a binary search finds the front (Zhang, Tian, Cheng and Jin, 2015).
// With two objectives, a front's last individual speaks for all of it.
class TwoObjectiveFronts {
 public:
  TwoObjectiveFronts(size_t count, Frame& frame) : lowest_(frame.take<double>(count)) {}

  size_t add(const double* costs) {
    const size_t front = count_while(size_, [&](size_t i) { return lowest_[i] <= costs[1]; });
    size_ = std::max(size_, front + 1);
    lowest_[front] = costs[1];
    return front;
  }

 private:
  double* lowest_;
  size_t size_ = 0;
};

// With three, what matters of a front is a staircase: the second cost rises, and the third falls.
class Staircase {
 public:
  explicit Staircase(size_t) {}

  bool dominates(const double* costs) const {
    const size_t reached = steps_up_to(costs[0]);
    return reached && steps_[reached - 1].second <= costs[1];
  }

  void add(const double* costs) {
    const auto first = steps_.begin() + ptrdiff_t(steps_up_to(costs[0]));
    const auto end =
        std::find_if(first, steps_.end(), [&](const auto& step) { return step.second < costs[1]; });
    steps_.emplace(steps_.erase(first, end), costs[0], costs[1]);
  }

 private:
  size_t steps_up_to(double cost) const {
    return count_while(steps_.size(), [&](size_t i) { return steps_[i].first <= cost; });
  }

  std::vector<std::pair<double, double>> steps_;
};

// With more, every individual counts. Blocks have a vector per objective, and an individual to a
// lane.
class Blocks {
 public:
  explicit Blocks(size_t objectives) : objectives_(objectives) {}

  bool dominates(const double* costs) const {
    for (size_t block = divide_up(size_, kLanes); block-- > 0;) {
      unsigned no_worse = ~0u;
      for (size_t k = 0; k < objectives_; ++k) {
        no_worse &= bits_of(load<F64>(&blocks_[(block * objectives_ + k) * kLanes]) <= costs[k]);
      }
      if (no_worse) return true;
    }
    return false;
  }

  void add(const double* costs) {
    if (size_ % kLanes == 0) blocks_.resize(blocks_.size() + objectives_ * kLanes, kNaN);
    double* block = blocks_.data() + size_ / kLanes * objectives_ * kLanes;
    for (size_t k = 0; k < objectives_; ++k) block[k * kLanes + size_ % kLanes] = costs[k];
    ++size_;
  }

 private:
  size_t objectives_, size_ = 0;
  std::vector<double> blocks_;
};

template <class Front>
class GeneralFronts {
 public:
  GeneralFronts(size_t objectives, Worker& worker) : rest_(objectives - 1), worker_(worker) {}

  size_t add(const double* costs) {
    const size_t index =
        count_while(fronts_.size(), [&](size_t i) { return fronts_[i].dominates(costs + 1); });
    (index == fronts_.size() ? fronts_.emplace_back(rest_) : fronts_[index]).add(costs + 1);
    if (++added_ % 1024 == 0) worker_.check_interrupt();
    return index;
  }

 private:
  size_t rest_, added_ = 0;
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
  i64 used =
      objectives == 2 ? place(TwoObjectiveFronts(count, frame), points, order, feasible, fronts)
      : objectives == 3
          ? place(GeneralFronts<Staircase>(objectives, worker), points, order, feasible, fronts)
          : place(GeneralFronts<Blocks>(objectives, worker), points, order, feasible, fronts);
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
