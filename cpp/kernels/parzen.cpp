#include "kernels/parzen.hpp"

#include "support/linear.hpp"

namespace gamete {

void estimate_promise(const double* candidates, size_t count, const double* points,
                      const double* merits, size_t known, size_t genes, double* promises,
                      Scratch& scratch) {
  // One gene that differs altogether does not make two points strangers.
  constexpr double kFarthest = 4;
  // Where nothing is known, it hopes for a fairly good merit.
  constexpr double kHope = 0.6, kWeightOfHope = 0.3;
  Frame frame(scratch);
  const size_t padded = round_up(known, kWidestVector);
  double *const columns = frame.zeros<double>((genes + 1) * padded), *const weights =
                                                                         frame.take<double>(padded);
  for (size_t k = 0; k < known; ++k) {
    for (size_t gene = 0; gene < genes; ++gene)
      columns[gene * padded + k] = points[k * genes + gene];
    columns[genes * padded + k] = merits[k];
  }
  for (size_t row = 0; row < count; ++row, candidates += genes) {
    unsigned repeats = 0;
    fill(weights, padded, [&](size_t k) GAMETE_INLINE_LAMBDA {
      F64 distance{};
      for (size_t gene = 0; gene < genes; ++gene) {
        if (candidates[gene] != candidates[gene]) continue;
        const F64 gap = candidates[gene] - at(columns, gene * padded + k);
        distance += gap * gap < kFarthest ? gap * gap : splat(kFarthest);
      }
      const Mask real = less(lane_numbers() + k, splat(known));
      repeats |= bits_of(real & (distance == 0));
      return real ? exp(max(-0.5 * distance, splat(-708.0))) : F64{};
    });
    const double sum = total(padded, [&](size_t k) { return at(weights, k); });
    promises[row] = repeats
                        ? -1
                        : (dot(weights, columns + genes * padded, padded) + kHope * kWeightOfHope) /
                              (sum + kWeightOfHope);
  }
}

}  // namespace gamete
