#include "kernels/swarm.hpp"

#include <atomic>

#include "kernels/costs.hpp"
#include "kernels/exchange.hpp"
#include "kernels/flips.hpp"
#include "kernels/sampling.hpp"

namespace gamete {
namespace {

using Members = Swarm::Members;
using Run = Swarm::Run;

constexpr size_t kMembers = Swarm::kMembers, kPairs = kMembers / 2, kVectors = kPairs / kLanes;
constexpr size_t kBlock = 16;  // Runs whose draws are made together, ahead of their use.
constexpr u32 kGenome = low_bits(Swarm::kMostBits), kDistanceShift = 27;

struct Distances {
  u64 lowest = 0, all = 0, highest = 0;
};

// In these arrays a word is a pair: the left child's share in its low half, the right's above.
struct alignas(64) Block {
  u64 entrants[kBlock * kPairs], exchanged[kBlock * kPairs], flips[kBlock * kPairs];
  Members children[kBlock];
};

class Stepper {
 public:
  Stepper(const Plan& plan, size_t generation, Scratch& scratch)
      : plan_(plan), generation_(generation), scratch_(scratch) {}

  void step(Members* members, Run* runs, size_t count, Distances& totals) {
    u64 run_keys[kBlock];
    for (size_t i = 0; i < count; ++i) run_keys[i] = subkey(runs[i].key, generation_);
    if (generation_ == 0) {
      sample_members(run_keys, count);
    } else {
      draw_variation(run_keys, count);
      draw_entrants(members, run_keys, count);
      breed(members, runs, count);
    }
    score(members, runs, count, totals);
  }

 private:
  void sample_members(const u64* run_keys, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      u64 genomes[kMembers];
      sample(plan_.layout, run_keys[i], genomes, 0, kMembers, scratch_);
      std::copy_n(genomes, kMembers, block_.children[i].cells);
    }
  }

  void draw_variation(const u64* run_keys, size_t count) {
    const auto& [crossover, mutation] = plan_.recipes[0];
    const Exchange exchange(crossover, plan_.layout);
    const double rate = crossover.rate, children = mutation.rate;
    const size_t genes = plan_.layout.genes;
    const auto draw_all = [&](auto exchanged, auto flips) GAMETE_INLINE_LAMBDA {
      for (size_t i = 0; i < count * kPairs; i += kLanes) {
        const U64 keys = row_keys(run_keys[i / kPairs], i % kPairs), masks = exchanged(keys);
        store(block_.exchanged + i, choose(splat(u64{kGenome}), masks, masks << 32));
        store(block_.flips + i, flips(keys));
      }
    };
    const auto masks = [&](U64 keys)
                           GAMETE_INLINE_LAMBDA { return exchange.lane_masks(keys, rate); };
    const auto one_each = [&](U64 keys, double share) GAMETE_INLINE_LAMBDA {
      return single_flip(keys, 0, genes, share) | single_flip(keys, 1, genes, share);
    };
    if (mutation.hits) {
      const Hits hits = *mutation.hits;
      return draw_all(masks, [&](U64 keys) GAMETE_INLINE_LAMBDA {
        return hits.flips(keys) | hits.flips(keys + row_key(0, kPairs)) << 32;
      });
    }
    // With constants, the usual settings compile to one draw and no branch.
    if (mutation.per_child == 1 && exchange.uniform() && rate >= 1 && children >= 1) {
      return draw_all([](U64 keys) GAMETE_INLINE_LAMBDA { return Exchange::lane_coins(keys); },
                      [&](U64 keys) GAMETE_INLINE_LAMBDA { return one_each(keys, 1); });
    }
    if (mutation.per_child == 1)
      return draw_all(masks,
                      [&](U64 keys) GAMETE_INLINE_LAMBDA { return one_each(keys, children); });
    // Mutating zeros gives the flips of any other rule. Until then, `flips` holds the keys.
    draw_all(masks, [](U64 keys) GAMETE_INLINE_LAMBDA { return keys; });
    u64 sides[2][kBlock * kPairs] = {};
    for (size_t side = 0; side < 2; ++side) {
      mutate_lanes(mutation, plan_.layout, sides[side], block_.flips, count * kPairs, side * kPairs,
                   scratch_);
    }
    for (size_t i = 0; i < count * kPairs; ++i) block_.flips[i] = sides[0][i] | sides[1][i] << 32;
  }

  // Each half word names its entrants four bits at a time, from the top. A wheel has one.
  void draw_entrants(const Members* members, const u64* run_keys, size_t count) {
    if (plan_.selection.kind == Selection::Kind::tournament) {
      for (size_t i = 0; i < count * kPairs; i += kLanes) {
        store(block_.entrants + i,
              draw(row_keys(run_keys[i / kPairs], i % kPairs), Purpose::select));
      }
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      double costs[kMembers];
      i64 mates[kMembers];
      for (size_t k = 0; k < kMembers; ++k) {
        costs[k] = int(members[i].cells[k] >> kDistanceShift) - int(plan_.layout.genes);
      }
      select(plan_.selection, {costs, kMembers, true}, run_keys[i], mates, kMembers, scratch_);
      for (size_t k = 0; k < kPairs; ++k)
        block_.entrants[i * kPairs + k] = u64(mates[k]) << 28 | u64(mates[kPairs + k]) << 60;
    }
  }

  void breed(const Members* members, const Run* runs, size_t count) {
    alignas(64) static constexpr u32 kByRow[] = {0, 2, 4, 6, 8, 10, 12, 14,
                                                 1, 3, 5, 7, 9, 11, 13, 15};
    const size_t size = plan_.selection.size;
    const u32 elite_place = plan_.elites ? 15 : 16;
    for (size_t i = 0; i < count; ++i) {
      Members by_pair;
      for (size_t v = 0, at = i * kPairs; v < kVectors; ++v, at += kLanes) {
        const U32 entrants = load<U32>(block_.entrants + at);
        U32 winners = look_up(members[i].cells, entrants >> 28);
        // An entrant's number, between distance and genome, lets the first drawn win a tie.
        for (u32 k = 1; k < 4; ++k) {
          if (k >= size) break;
          const U32 rivals = look_up(members[i].cells, entrants >> (28 - 4 * k)) | k << 24;
          winners = rivals < winners ? rivals : winners;
        }
        const auto own = (U64)winners;
        const U64 crossed = choose(load(block_.exchanged + at), own << 32 | own >> 32, own);
        store(by_pair.cells + 2 * v * kLanes, crossed ^ load(block_.flips + at));
      }
      for (size_t at = 0; at < kMembers; at += 2 * kLanes) {
        const U32 places = load<U32>(kByRow + at);
        store(block_.children[i].cells + at,
              places == elite_place ? U32{} + runs[i].leader : look_up(by_pair.cells, places));
      }
    }
  }

  void score(Members* members, Run* runs, size_t count, Distances& totals) {
    alignas(64) static constexpr u32 kRows[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                8, 9, 10, 11, 12, 13, 14, 15};
    const auto lower = [](U32 a, U32 b) { return (U32)((U16)a < (U16)b ? (U16)a : (U16)b); };
    U32 halves[kBlock], all{};
    for (size_t i = 0; i < count; ++i) {
      for (size_t at = 0; at < kMembers; at += 2 * kLanes) {
        const U32 genomes = load<U32>(block_.children[i].cells + at) & kGenome;
        // The product sums the three bytes' counts into the top five bits.
        const U32 counted = (U32)popcount_bytes((U64)(genomes ^ runs[i].target)) *
                            (U32)pinned((U64)(U32{} + 0x08080800));
        const U32 top = counted & ~0u << kDistanceShift;
        store(members[i].cells + at, top | genomes);
        // One minimum over 16-bit halves finds the first best below, and the worst above.
        const U32 marks = load<U32>(kRows + at) | ~0u << kDistanceShift;
        const U32 both = (U32)GAMETE_LOGIC((U64)(top >> 23), (U64)top, (U64)marks, a | (b ^ c));
        halves[i] = at ? lower(halves[i], both) : both;
        all += top >> 23;
      }
    }
    for (size_t i = count; i < kBlock; ++i) halves[i] = U32{};
    u32 extremes[kBlock];
    for (size_t i = 0; i < kBlock; i += 2 * kLanes)
      store(extremes + i, fold_each(halves + i, lower));
    const auto now = u32(generation_);
    u64 lowest = 0, highest = 0;
    for (size_t i = 0; i < count; ++i) {
      Run& run = runs[i];
      const u32 leader = run.leader = members[i].cells[extremes[i] & 15];
      const u32 better = 0 - u32{(leader | kGenome) < run.best};
      run.best ^= (run.best ^ leader) & better;
      run.improved ^= (run.improved ^ now) & better;
      lowest += leader >> kDistanceShift;
      highest += run.worst = ~extremes[i] >> kDistanceShift;
    }
    const u64 sums = sum((U64)(all >> 4));
    totals = {totals.lowest + lowest, totals.all + u32(sums) + (sums >> 32),
              totals.highest + highest};
  }

  const Plan& plan_;
  const size_t generation_;
  Scratch& scratch_;
  Block block_;
};

}  // namespace

bool Swarm::suits(const Plan& plan) {
  return plan.layout.family == Family::bits && plan.layout.genes <= kMostBits &&
         plan.population == kMembers && plan.elites <= 1 && plan.generational() && plan.maximize &&
         !plan.ranked() && !plan.screened && !plan.tracked && plan.selection.size <= 4 &&
         plan.recipes.size() == 1 && plan.recipes[0].crossover.kind != Crossover::Kind::none &&
         !plan.recipes[0].mutation.per_population &&
         !takes_whole_genomes(plan.recipes[0].mutation, plan.layout);
}

Swarm::Swarm(const Plan& plan, const State& state, const u64* targets, double enough)
    : plan_(plan), state_(state), enough_(enough), members_(new Members[state.runs]) {
  runs_.reserve(state.runs);
  for (size_t row = 0; row < state.runs; ++row) {
    runs_.push_back({state.keys[row], u32(row), u32(targets[row] & kGenome), 0, ~u32{0}, 0, 0});
  }
}

size_t Swarm::step(double* totals, Crew& crew) {
  const Uninterrupted whole(crew.caller);
  std::atomic<u64> lowest{0}, all{0}, highest{0};
  crew.share(divide_up(runs_.size(), kBlock), 15.0 * kBlock,
             [&](size_t begin, size_t end, Worker& worker) {
               Stepper stepper(plan_, generation_, worker);
               Distances own;
               for (size_t first = begin * kBlock; first < end * kBlock; first += kBlock) {
                 stepper.step(&members_[first], &runs_[first],
                              std::min(kBlock, runs_.size() - first), own);
               }
               lowest += own.lowest, all += own.all, highest += own.highest;
             });
  const auto runs = double(runs_.size()), bits = double(plan_.layout.genes);
  totals[0] = runs * bits - double(lowest);
  totals[1] = runs * bits - double(all) / kMembers;
  totals[2] = runs * bits - double(highest);
  totals[3] = runs * double(kMembers + generation_++ * plan_.offspring());
  totals[4] = kNaN;

  // From the end, so that the run that fills a gap has been looked at.
  const auto too_far = u32(std::clamp(bits - enough_ + 1, 0.0, 31.0)) << kDistanceShift;
  for (size_t i = runs_.size(); i-- > 0;) {
    if (runs_[i].best >= too_far) continue;
    write_account(i);
    members_[i] = members_[runs_.size() - 1];
    runs_[i] = runs_.back();
    runs_.pop_back();
  }
  return runs_.size();
}

void Swarm::settle() const {
  for (size_t i = 0; i < runs_.size() && generation_; ++i) write_account(i);
}

void Swarm::write_account(size_t index) const {
  const Run& run = runs_[index];
  const auto bits = int(plan_.layout.genes);
  const auto last = i64(generation_ - 1), spent = i64(kMembers) + last * i64(plan_.offspring());
  U32 all{};
  for (size_t at = 0; at < kMembers; at += 2 * kLanes)
    all += load<U32>(members_[index].cells + at) >> kDistanceShift;
  const u64 sums = sum((U64)all);
  const auto distances = int(sums + (sums >> 32));
  state_.best_genome[run.row] = run.best & kGenome;
  state_.best_score[run.row] = bits - int(run.best >> kDistanceShift);
  state_.improved[run.row] = run.improved;
  state_.generation[run.row] = last + 1;
  state_.evaluations[run.row] = spent;
  state_.novel[run.row] = last;
  double* const summary = state_.summary + run.row * plan_.summary_size();
  summary[0] = bits - int(run.leader >> kDistanceShift);
  summary[1] = bits - distances / double(kMembers);
  summary[2] = bits - int(run.worst);
  summary[3] = double(spent);
}

}  // namespace gamete
