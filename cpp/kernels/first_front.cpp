#include "kernels/first_front.hpp"

#include <numeric>
#include <span>

#include "kernels/costs.hpp"
#include "support/linear.hpp"
#include "support/random.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

// Marks the points that none dominates and no earlier one equals.
void sweep(const Points& points, bool* marks, Worker& worker) {
  Frame frame(worker);
  i64* const order = frame.take<i64>(points.count);
  std::iota(order, order + points.count, 0);
  sort_by(points.costs, 2, order, points.count, worker);
  const double* last = nullptr;
  for (const i64 point : std::span(order, points.count)) {
    const double* const own = points.costs + 2 * point;
    if (!(marks[point] = !last || own[1] < last[1])) continue;
    if (last && own[0] == last[0]) marks[(last - points.costs) / 2] = false;
    last = own;
  }
}

// Nearby points share a box, as in a k-d tree's leaves. Only a box whose best corner is no worse
// than a point can hold one that dominates it.
class Boxes {
 public:
  static constexpr size_t kSize = 32;

  Boxes(const Points& points, Frame& frame)
      : points_(points),
        padded_(round_up(divide_up(points.count, kSize), kSize)),
        order_(frame.take<size_t>(points.count)),
        corners_(frame.take<double>(padded_ * points.objectives)),
        members_(frame.take<double>(round_up(points.count, kSize) * points.objectives)) {
    const size_t objectives = points.objectives;
    std::iota(order_, order_ + points.count, size_t{0});
    split(0, points.count, 0);
    std::fill_n(corners_, padded_ * objectives, kNaN);
    std::fill_n(members_, round_up(points.count, kSize) * objectives, kNaN);
    for (size_t place = 0; place < points.count; ++place) {
      for (size_t k = 0; k < objectives; ++k) {
        const double cost = members_[slot(place, k)] = row(order_[place])[k];
        double& corner = corners_[slot(place / kSize, k)];
        corner = corner <= cost ? corner : cost;
      }
    }
  }

  size_t point_at(size_t place) const { return order_[place]; }

  bool is_beaten(size_t point) const {
    const double* const own = row(point);
    for (size_t first = 0; first < padded_; first += kSize) {
      for (u32 boxes = no_worse(corners_, first, own); boxes; boxes &= boxes - 1) {
        const size_t start = (first + size_t(std::countr_zero(boxes))) * kSize;
        for (u32 found = no_worse(members_, start, own); found; found &= found - 1) {
          const size_t rival = order_[start + size_t(std::countr_zero(found))];
          if (rival < point || !std::equal(own, own + points_.objectives, row(rival))) return true;
        }
      }
    }
    return false;
  }

 private:
  const double* row(size_t point) const { return points_.costs + point * points_.objectives; }

  // Corners and members both lie in blocks that have kSize entries of each objective.
  size_t slot(size_t entry, size_t objective) const {
    return (entry / kSize * points_.objectives + objective) * kSize + entry % kSize;
  }

  GAMETE_INLINE u32 no_worse(const double* blocks, size_t first, const double* own) const {
    u32 found = ~u32{0};
    for (size_t k = 0; k < points_.objectives && found; ++k) {
      u32 here = 0;
      for (size_t i = 0; i < kSize; i += kLanes)
        here |= bits_of(at(blocks + slot(first, k), i) <= own[k]) << i;
      found &= here;
    }
    return found;
  }

  void split(size_t begin, size_t end, size_t objective) {
    if (end - begin <= kSize) return;
    const size_t middle = begin + round_up((end - begin) / 2, kSize);
    std::ranges::nth_element(order_ + begin, order_ + middle, order_ + end, {},
                             [&](size_t point) { return row(point)[objective]; });
    split(begin, middle, (objective + 1) % points_.objectives);
    split(middle, end, (objective + 1) % points_.objectives);
  }

  const Points& points_;
  size_t padded_, *order_;
  double *corners_, *members_;
};

// Looks each point up in a hash table of the marked ones.
void find_equals(const Points& points, const bool* marks, i64* firsts, Frame& frame) {
  const size_t width = points.objectives,
               slots = std::bit_ceil(4 * size_t(std::count(marks, marks + points.count, true)) + 1);
  i64* const table = frame.take<i64>(slots);
  std::fill_n(table, slots, -1);
  for (size_t point = 0; point < points.count; ++point) {
    const double* const own = points.costs + point * width;
    u64 hash = 0;
    for (size_t k = 0; k < width; ++k) hash = mix(hash + std::bit_cast<u64>(own[k] + 0.0));
    size_t slot = hash & (slots - 1);
    while (table[slot] >= 0 &&
           !std::equal(own, own + width, points.costs + size_t(table[slot]) * width))
      slot = (slot + 1) & (slots - 1);
    if (marks[point]) table[slot] = i64(point);
    firsts[point] = table[slot];
  }
}

}  // namespace

void find_first_front(const Points& points, i64* firsts, ThreadGroup& group) {
  Frame frame(group.caller);
  bool* const marks = frame.take<bool>(points.count);
  if (points.objectives == 2) {
    sweep(points, marks, group.caller);
  } else {
    const Boxes boxes(points, frame);
    group.each(points.count, 100 + double(points.count) / 100, [&](size_t place, Worker& worker) {
      marks[boxes.point_at(place)] = !boxes.is_beaten(boxes.point_at(place));
      if (place % 1024 == 0) worker.check_interrupt();
    });
  }
  find_equals(points, marks, firsts, frame);
}

}  // namespace gamete
