#include "kernels/rays.hpp"

#include "kernels/costs.hpp"
#include "support/linear.hpp"

namespace gamete {
namespace {

// Calls work(objectives), with a constant for the usual counts, so that loops over them unroll.
template <class Work>
GAMETE_INLINE void unrolled(size_t objectives, Work work) {
  if (objectives == 3) return work(std::integral_constant<size_t, 3>{});
  work(objectives);
}

}  // namespace

void find_nearest_rays(const Points& points, const Rays& rays, i64* nearest, ThreadGroup& group) {
  const auto find = [&](size_t begin, size_t end, Worker& worker) {
    Frame frame(worker);
    double* const depths = frame.take<double>(rays.count);
    unrolled(points.objectives, [&](auto objectives) {
      for (size_t point = begin; point < end; ++point) {
        const double* const costs = points.costs + point * objectives;
        fill(depths, rays.count, [&](size_t i) GAMETE_INLINE_LAMBDA {
          F64 depth{};
          for (size_t k = 0; k < objectives; ++k)
            depth -= costs[k] * at(rays.columns + k * rays.count, i);
          return depth;
        });
        nearest[point] = i64(place_of_lowest(depths, rays.count));
        if (point % 256 == 0) worker.check_interrupt();
      }
    });
  };
  group.share(points.count, 0.1 * double(rays.count * points.objectives), find);
}

void pick_by_volume(const Points& points, const Rays& rays, i64* chosen, size_t given, size_t count,
                    Worker& worker) {
  Frame frame(worker);
  double* const enclosed = frame.zeros<double>(rays.count);
  // Negated, so that the largest is the lowest. `measured` has the pick that each is right for.
  double* const gains = frame.take<double>(points.count);
  size_t* const measured = frame.zeros<size_t>(points.count);
  std::fill_n(gains, points.count, -kInfinity);
  unrolled(points.objectives, [&](auto objectives) {
    const auto volumes = [&](size_t point, size_t i) GAMETE_INLINE_LAMBDA {
      F64 length = splat(kInfinity), volume = splat(1.0);
      for (size_t k = 0; k < objectives; ++k)
        length = min(points.costs[point * objectives + k] * at(rays.columns + k * rays.count, i),
                     length);
      for (size_t k = 0; k < objectives; ++k) volume *= length;
      return max(volume, at(enclosed, i));
    };
    for (size_t pick = 0; pick < count; ++pick) {
      size_t point = pick;
      // Gains only shrink, so one is measured again only when it seems to be the largest.
      while (pick >= given && measured[point = place_of_lowest(gains, points.count)] != pick + 1) {
        gains[point] = total(rays.count, [&](size_t i) GAMETE_INLINE_LAMBDA {
          return at(enclosed, i) - volumes(point, i);
        });
        measured[point] = pick + 1;
      }
      fill(enclosed, rays.count, [&](size_t i) GAMETE_INLINE_LAMBDA { return volumes(point, i); });
      chosen[pick] = i64(point), gains[point] = 1;
      worker.check_interrupt();
    }
  });
}

}  // namespace gamete
