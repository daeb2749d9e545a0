// Which of the offspring's rows are worth an evaluation, and the scores of those that are not.
#include "kernels/costs.hpp"
#include "kernels/generation.hpp"
#include "kernels/origins.hpp"
#include "support/random.hpp"

namespace gamete {
namespace {

class RowSet {
 public:
  RowSet(size_t most, size_t words, Frame& frame)
      : mask_(std::bit_ceil(4 * most) - 1), words_(words), slots_(frame.zeros<Slot>(mask_ + 1)) {}

  // False if an equal row is already in.
  bool insert(const u64* row) {
    const u64 code = hash(row);
    for (size_t i = code & mask_;; i = (i + 1) & mask_) {
      if (!slots_[i].row) return slots_[i] = {row, code}, true;
      if (slots_[i].code == code && same_words(slots_[i].row, row, words_)) return false;
    }
  }

 private:
  struct Slot {
    const u64* row;
    u64 code;
  };

  u64 hash(const u64* row) const {
    U64 total{}, salt = (lane_numbers() + 1) * kStep;
    for (size_t i = 0; i < words_; i += kLanes, salt += kLanes * kStep) {
      const U64 salted = load_first(row + i, words_ - i) ^ salt;
      total += multiply_halves(salted, salted >> 32) + salted;
    }
    return mix(sum(total));
  }

  size_t mask_, words_;
  Slot* slots_;
};

void void_duplicates(const Generation& generation, size_t slot, Scratch& scratch) {
  const auto& [plan, state, offspring, active] = generation;
  const size_t run = size_t(active[slot]), words = plan.layout.words(), size = plan.population;
  Frame frame(scratch);
  RowSet seen(2 * size, words, frame);
  for (size_t individual = 0; individual < size && !state.restarting[run]; ++individual) {
    seen.insert(state.genomes + (run * state.capacity + individual) * words);
  }
  for (size_t row = slot * plan.width(), end = row + size; row < end; ++row) {
    offspring.origins[row] = seen.insert(offspring.genomes + row * words) ? kNew : kVoid;
  }
}

// Children are numbered through all active runs.
void find_copies(const Generation& generation, size_t begin, size_t end) {
  const auto& [plan, state, offspring, active] = generation;
  const size_t words = plan.layout.words(), pairs = plan.pairs(), child_count = plan.children();
  for (size_t slot = begin / child_count; slot * child_count < end; ++slot) {
    const auto run = size_t(active[slot]);
    const u64* const individuals = state.genomes + run * state.capacity * words;
    const u64* const children = offspring.genomes + slot * plan.width() * words;
    const i64* const mates = offspring.mates + slot * 2 * pairs;
    i64* const origins = offspring.origins + slot * plan.width();
    const size_t first = std::max(begin, slot * child_count) - slot * child_count;
    const size_t last = std::min(end - slot * child_count, child_count);
    if (state.restarting[run]) continue;
    for (size_t child = first; child < last; ++child) {
      const i64 own = mates[child], other = mates[child < pairs ? child + pairs : child - pairs];
      origins[child] = origin_of(children + child * words, individuals, own, other, words);
    }
  }
}

// Appends the run's new rows to the pending ones, and returns the number of those.
size_t list_new(const Offspring offspring, size_t first, size_t width, i64 run, size_t count) {
  U64 rows = lane_numbers() + first;
  by_vectors(width, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
    const unsigned keep = bits_of(load_first(offspring.origins + first + i, lanes) == u64(kNew));
    store_kept(offspring.pending + count, rows, keep);
    store(offspring.pending_runs + count, splat(u64(run)));
    count += size_t(std::popcount(keep)), rows += kLanes;
  });
  return count;
}

// Fills `rows` with `values` numbers each: the next of those `told` for a new row, its
// individual's for a copy, and `nothing` for a void one.
template <class Width>
void spread(const Generation& generation, Width values, const double* told, size_t count,
            const double* nothing, const double* individuals, double* rows) {
  const size_t width = generation.plan.width(), children = generation.plan.children();
  const i64 *const origins = generation.offspring.origins, *const pending =
                                                               generation.offspring.pending;
  size_t row = 0, taken = 0;
  for (const i64 run : generation.active) {
    const size_t end = row + width;
    if (taken + children <= count && size_t(pending[taken + children - 1]) == row + children - 1) {
      copy_words(rows + row * values, told + taken * values, children * values);
      row += children, taken += children;
    }
    const size_t own = size_t(run) * generation.state.capacity;
    for (; row < end; ++row) {
      // Chosen by arithmetic: a branch here would be mispredicted.
      const auto origin = size_t(origins[row]);
      const size_t is_new = (origin == size_t(kNew)) & (taken < count);
      const size_t is_copy = origin < generation.plan.population;
      const double* const sources[] = {nothing, told + taken * values,
                                       individuals + (own + origin * is_copy) * values};
      for (size_t k = 0; k < values; ++k) rows[row * values + k] = sources[is_new + 2 * is_copy][k];
      taken += is_new;
    }
  }
}

}  // namespace

size_t list_pending(const Generation& generation, bool copies_found, ThreadGroup& group) {
  const Plan& plan = generation.plan;
  const size_t runs = generation.active.size(), width = plan.width(), children = plan.children();
  const auto words = double(plan.layout.words());
  const bool all_new = !plan.distinct && (plan.noisy || !plan.finds_copies);
  if (plan.distinct) {
    group.each(runs, double(plan.population) * (20 + words),
               [&](size_t slot, Worker& worker) { void_duplicates(generation, slot, worker); });
  } else if (!copies_found && !all_new) {
    group.share(runs * children, 4 + 0.3 * words,
                [&](size_t begin, size_t end, Worker&) { find_copies(generation, begin, end); });
  }
  size_t count = 0;
  for (size_t slot = 0; slot < runs; ++slot) {
    const i64 run = generation.active[slot];
    const bool restarting = generation.state.restarting[run];
    i64* const origins = generation.offspring.origins + slot * width;
    if (all_new || (restarting && !plan.distinct)) std::fill_n(origins, children, kNew);
    if (restarting || plan.noisy) {
      std::fill(origins + children, origins + width,
                restarting && !plan.generational() ? kVoid : kNew);
    }
    count = list_new(generation.offspring, slot * width, width, run, count);
  }
  return count;
}

void absorb(const Generation& generation, const double* scores, const double* violations,
            size_t count) {
  constexpr std::integral_constant<size_t, 1> kOne;
  const auto& [plan, state, offspring, active] = generation;
  if (plan.objectives == 1) {
    spread(generation, kOne, scores, count, &kNaN, state.scores, offspring.scores);
  } else {
    const std::vector<double> failed(plan.objectives, kNaN);
    spread(generation, plan.objectives, scores, count, failed.data(), state.scores,
           offspring.scores);
  }
  if (violations)
    spread(generation, kOne, violations, count, &kInfinity, state.violations, offspring.violations);
}

}  // namespace gamete
