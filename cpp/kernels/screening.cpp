// Which of the brood's rows are worth an evaluation, and the scores of those that are not.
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
  const auto& [plan, state, brood, active] = generation;
  const size_t run = size_t(active[slot]), words = plan.layout.words(), size = plan.population;
  Frame frame(scratch);
  RowSet seen(2 * size, words, frame);
  for (size_t member = 0; member < size && !state.fresh[run]; ++member) {
    seen.insert(state.genomes + (run * state.capacity + member) * words);
  }
  for (size_t row = slot * plan.width(), end = row + size; row < end; ++row) {
    brood.origins[row] = seen.insert(brood.genomes + row * words) ? kNew : kVoid;
  }
}

// Offspring are numbered through all active runs.
void find_copies(const Generation& generation, size_t begin, size_t end) {
  const auto& [plan, state, brood, active] = generation;
  const size_t words = plan.layout.words(), pairs = plan.pairs(), offspring = plan.offspring();
  for (size_t slot = begin / offspring; slot * offspring < end; ++slot) {
    const auto run = size_t(active[slot]);
    const u64* const members = state.genomes + run * state.capacity * words;
    const u64* const children = brood.genomes + slot * plan.width() * words;
    const i64* const mates = brood.mates + slot * 2 * pairs;
    i64* const origins = brood.origins + slot * plan.width();
    const size_t first = std::max(begin, slot * offspring) - slot * offspring;
    const size_t last = std::min(end - slot * offspring, offspring);
    if (state.fresh[run] || plan.noisy) {
      std::fill(origins + first, origins + last, kNew);
      continue;
    }
    for (size_t child = first; child < last; ++child) {
      const i64 own = mates[child], other = mates[child < pairs ? child + pairs : child - pairs];
      origins[child] = origin_of(children + child * words, members, own, other, words);
    }
  }
}

constexpr std::integral_constant<size_t, 1> kOne;

// Void rows take `nothing` and, with `copies`, the others their member's values. New rows take
// some too, and lose them later: that is cheaper than a branch.
template <class Width>
void inherit(const Generation& generation, Width values, bool copies, double nothing,
             const double* members, double* rows) {
  const size_t width = generation.plan.width();
  const i64* origins = generation.brood.origins;
  for (const i64 run : generation.active) {
    const double* const own = members + size_t(run) * generation.state.capacity * values;
    for (size_t row = 0; row < width; ++row, ++origins, rows += values) {
      if (!copies && *origins != kVoid) continue;
      const double* const member = own + size_t(*origins & ~(*origins >> 63)) * values;
      for (size_t k = 0; k < values; ++k) rows[k] = *origins == kVoid ? nothing : member[k];
    }
  }
}

template <class Width>
void enter(const Generation& generation, Width objectives, const double* scores, size_t count) {
  const Brood brood = generation.brood;
  for (size_t i = 0; i < count; ++i, scores += objectives) {
    const auto row = size_t(brood.pending[i]);
    double* const own = brood.scores + row * objectives;
    bool failed = false;
    for (size_t k = 0; k < objectives; ++k) failed |= std::isnan(own[k] = scores[k]);
    if (!failed) continue;
    std::fill_n(own, size_t{objectives}, kNaN);
    ++brood.failures[row / generation.plan.width()];
  }
}

}  // namespace

size_t screen(const Generation& generation, bool copies_found, Crew& crew) {
  const Plan& plan = generation.plan;
  const Brood brood = generation.brood;
  const size_t runs = generation.active.size(), width = plan.width(), offspring = plan.offspring();
  if (!plan.screened) return runs * width;
  const auto words = double(plan.layout.words());
  if (plan.distinct) {
    crew.each(runs, double(plan.population) * (20 + words),
              [&](size_t slot, Worker& worker) { void_duplicates(generation, slot, worker); });
  } else if (!copies_found) {
    crew.share(runs * offspring, 4 + 0.3 * words,
               [&](size_t begin, size_t end, Worker&) { find_copies(generation, begin, end); });
  }
  size_t count = 0;
  for (size_t slot = 0; slot < runs; ++slot) {
    const bool fresh = generation.state.fresh[generation.active[slot]];
    i64* const origins = brood.origins + slot * width;
    if (fresh && copies_found) std::fill_n(origins, offspring, kNew);
    if (fresh || plan.noisy) {
      std::fill(origins + offspring, origins + width, fresh && !plan.generational() ? kVoid : kNew);
    }
    const size_t before = count;
    for (size_t row = 0; row < width; ++row) {
      brood.pending[count] = i64(slot * width + row);
      count += origins[row] == kNew;
    }
    brood.counts[slot] = i64(count - before);
  }
  return count;
}

void absorb(const Generation& generation, const double* scores, const double* violations,
            size_t count) {
  const auto& [plan, state, brood, active] = generation;
  if (!plan.screened) return;
  std::fill_n(brood.failures, active.size(), 0);
  const auto fill = [&](auto objectives) {
    if (scores || generation.plan.distinct)
      inherit(generation, objectives, scores != nullptr, kNaN, generation.state.scores,
              generation.brood.scores);
    if (scores) enter(generation, objectives, scores, count);
  };
  plan.objectives == 1 ? fill(kOne) : fill(plan.objectives);
  if (!plan.constrained) return;
  inherit(generation, kOne, scores != nullptr, kInfinity, state.violations, brood.violations);
  for (size_t i = 0; i < count && scores; ++i) brood.violations[brood.pending[i]] = violations[i];
}

}  // namespace gamete
