// Finds the genes that mutate at a given rate by skipping from one to the next, so the cost
// follows the number of mutations. A row's k-th draw gives its k-th geometric gap.
#pragma once

#include <cmath>

#include "kernels/mutation.hpp"
#include "support/random.hpp"

namespace gamete {

struct Sites {
  const u64 *rows, *genes;  // Zeros follow, up to a whole vector.
  size_t count;
};

class SiteFinder {
 public:
  SiteFinder(double rate, size_t genes, const Rows& rows, Frame& frame)
      : rows_(rows),
        genes_(double(genes)),
        dense_(rate * genes_ > 3),
        scale_(rate >= 1 ? 0 : 1 / std::log1p(-std::max(rate, 1e-300))),
        found_rows_(frame.take<u64>(kBatch + rows.count + kLanes)),
        found_genes_(frame.take<u64>(kBatch + rows.count + kLanes)),
        live_rows_(frame.take<u64>(rows.count)),
        live_keys_(frame.take<u64>(rows.count)),
        live_genes_(frame.take<double>(rows.count)),
        gaps_(frame.take<double>(rows.count)) {}

  template <class Apply>
  GAMETE_INLINE void for_each(Apply apply) {
    const auto flush = [&]() GAMETE_INLINE_LAMBDA {
      store(found_rows_ + found_, U64{});
      store(found_genes_ + found_, U64{});
      apply(Sites{found_rows_, found_genes_, found_});
      found_ = 0;
    };
    dense_ ? along_rows(flush) : across_rows(flush);
    flush();
  }

 private:
  static constexpr size_t kBatch = 256;

  GAMETE_INLINE F64 strides(F64 logarithm) const {
    return floor(min(logarithm * scale_, splat(genes_))) + 1.0;
  }

  // Few sites in a row: each round finds the next one in every row that has not ended.
  template <class Flush>
  GAMETE_INLINE void across_rows(Flush flush) {
    size_t live = rows_.count;
    for (size_t i = 0; i < live; i += kLanes) {
      store(live_rows_ + i, lane_numbers() + i);
      store(live_keys_ + i, load(rows_.keys + i));
      store(live_genes_ + i, splat(-1.0));
    }
    for (size_t round = 0; live; ++round) {
      // Short loops: in one, the chain of dependent steps outruns the processor's look-ahead.
      for (size_t i = 0; i < live; i += kLanes)
        store(gaps_ + i, unit(draw(load(live_keys_ + i), Purpose::sites, round)));
      for (size_t i = 0; i < live; i += kLanes) store(gaps_ + i, log(load<F64>(gaps_ + i)));
      size_t kept = 0;
      for (size_t i = 0; i < live; i += kLanes) {
        const U64 rows = load(live_rows_ + i), keys = load(live_keys_ + i);
        const F64 genes = load<F64>(live_genes_ + i) + strides(load<F64>(gaps_ + i));
        const auto keep = unsigned(bits_of(genes < genes_) & low_bits(live - i));
        store_kept(live_rows_ + kept, rows, keep);
        store_kept(live_keys_ + kept, keys, keep);
        store_kept(live_genes_ + kept, genes, keep);
        store_kept(found_rows_ + found_ + kept, rows, keep);
        store_kept(found_genes_ + found_ + kept, to_whole(genes), keep);
        kept += size_t(std::popcount(keep));
      }
      found_ += live = kept;
      if (found_ >= kBatch) flush();
    }
  }

  // Many sites in a row: the lanes hold its next several.
  template <class Flush>
  GAMETE_INLINE void along_rows(Flush flush) {
    const auto genes = u64(genes_);
    for (size_t row = 0; row < rows_.count; ++row) {
      u64 gene = ~u64{0};
      for (size_t next = 0; gene + 1 <= genes; next += kLanes) {
        const U64 steps =
            to_whole(strides(log(unit(draws(rows_.keys[row], Purpose::sites, next)))));
        store(found_rows_ + found_, splat(row));
        size_t found = found_;
        for (size_t lane = 0; lane < kLanes; ++lane) {
          found_genes_[found] = gene += steps[lane];
          found += gene < genes;
        }
        found_ = found;
        if (found >= kBatch) flush();
      }
    }
  }

  const Rows& rows_;
  const double genes_;
  const bool dense_;
  const double scale_;
  u64 *const found_rows_, *const found_genes_, *const live_rows_, *const live_keys_;
  double *const live_genes_, *const gaps_;
  size_t found_ = 0;
};

}  // namespace gamete
