// Selection, crossover, mutation and elitism, fused over chunks of pairs that may span runs.
#include "kernels/generation.hpp"
#include "kernels/origins.hpp"
#include "kernels/sampling.hpp"
#include "kernels/tournament.hpp"
#include "support/sort.hpp"

namespace gamete {
namespace {

// Consecutive pairs of one run, from place `at` of a chunk.
struct Segment {
  size_t slot, run, first, count, at;
};

bool finds_copies(const Plan& plan, unsigned steps) {
  return steps == (kSelect | kCross | kMutate) && plan.finds_copies && !plan.noisy &&
         !plan.distinct && !plan.recipes[0].mutation.per_population;
}

static_assert(Layout::kLargestChunk <= Tournament::kMostPairs);

class Breeder {
 public:
  Breeder(const Generation& generation, const u64* keys, unsigned steps, Frame& frame)
      : plan_(generation.plan),
        state_(generation.state),
        offspring_(generation.offspring),
        active_(generation.active.data()),
        run_keys_(keys),
        steps_(steps),
        words_(plan_.layout.words()),
        // Here, fewer and longer loops gain more than the first-level cache would.
        chunk_(std::min(Layout::kLargestChunk, 2 * plan_.layout.chunk())),
        pairs_(plan_.pairs()),
        width_(plan_.width()),
        in_lanes_(plan_.layout.fits_lane() && plan_.recipes.size() == 1 && steps & kCross),
        unwanted_(frame.zeros<u64>(in_lanes_ ? 0 : words_)) {}

  // Pairs are numbered through all active runs.
  void breed(size_t begin, size_t end, Scratch& scratch) {
    size_t slot = begin / pairs_, first = begin % pairs_, left = end - begin;
    while (left) {
      size_t segments = 0, filled = 0;
      while (left && filled < chunk_) {
        const size_t count = std::min({pairs_ - first, left, chunk_ - filled});
        const auto run = size_t(active_[slot]);
        if (!state_.restarting[run]) {
          segments_[segments++] = {slot, run, first, count, filled};
          filled += count;
        } else if (steps_ & kSelect) {
          sample_pairs(slot, first, count, scratch);
        }
        left -= count, first += count;
        if (first == pairs_) ++slot, first = 0;
      }
      const std::span<const Segment> chunk(segments_, segments);
      choose_mates(chunk);
      if (steps_ == kSelect) continue;
      if (in_lanes_) {
        vary_lanes(filled, scratch);
        deliver_lanes(chunk);
        continue;
      }
      for (size_t recipe = 0; recipe < plan_.recipes.size(); ++recipe) {
        vary(plan_.recipes[recipe], collect(chunk, recipe), scratch);
      }
    }
  }

 private:
  // A restarting run is sampled at random. Its rows are shared among threads as its pairs would be.
  void sample_pairs(size_t slot, size_t first, size_t count, Scratch& scratch) const {
    const size_t size = plan_.population, begin = count == pairs_ ? 0 : first * size / pairs_;
    const size_t end = count == pairs_ ? size : (first + count) * size / pairs_;
    sample(plan_.layout, run_keys_[slot], offspring_.genomes + slot * width_ * words_, begin,
           end - begin, scratch);
  }

  void choose_mates(std::span<const Segment> chunk) {
    const size_t size = plan_.population, pairs = pairs_, capacity = state_.capacity;
    Tournament tournament(plan_.selection.size, size);
    const bool holds = plan_.selection.kind == Selection::Kind::tournament && steps_ & kSelect;
    const bool siblings = plan_.siblings(),
               keeps = plan_.finds_copies || !plan_.generational() || !in_lanes_;
    const bool in_lanes = in_lanes_;
    u64 *const keys = keys_, *const lefts = lanes_[0], *const rights = lanes_[1];
    for (const Segment& segment : chunk) {
      const size_t slot = segment.slot, run = segment.run, first = segment.first;
      const size_t count = segment.count, at = segment.at;
      if (holds) tournament.hold(run_keys_[slot], first, count, state_.costs + run * capacity);
      const Table<U64> genomes(state_.genomes + run * capacity, size);
      i64* const mates = offspring_.mates + slot * 2 * pairs + first;
      for (size_t i = 0; i < count; i += kLanes) {
        const U64 key = row_keys(run_keys_[slot], first + i);
        const auto chosen = [&](size_t side) GAMETE_INLINE_LAMBDA {
          return holds ? tournament.winners(i, side)
                       : load_first(mates + side * pairs + i, count - i);
        };
        const U64 own = lane_numbers() + (first + i), right = chosen(1);
        const U64 left = siblings ? chosen(0) : less(own, splat(size)) ? own : U64{};
        store(keys + at + i, key);
        if (in_lanes) {
          store(lefts + at + i, genomes[left]);
          store(rights + at + i, genomes[right]);
        }
        if (keeps) {
          store_first(mates + i, left, count - i);
          store_first(mates + pairs + i, right, count - i);
        }
      }
      if (plan_.recipes.size() > 1) choose_recipes(segment);
    }
  }

  void choose_recipes(const Segment& segment) {
    const size_t recipes = plan_.recipes.size();
    for (size_t i = 0; i < segment.count; i += kLanes) {
      const F64 u = unit(draw(load(keys_ + segment.at + i), Purpose::recipe));
      U64 chosen{};
      double passed = 0;
      for (size_t recipe = 0; recipe + 1 < recipes; ++recipe) {
        passed += state_.shares[segment.run * state_.recipe_columns + recipe];
        chosen = u >= passed ? chosen + 1 : chosen;
      }
      store_first(offspring_.recipes + segment.slot * pairs_ + segment.first + i, chosen,
                  segment.count - i);
    }
  }

  // Lists the pairs that follow a recipe.
  size_t collect(std::span<const Segment> chunk, size_t recipe) {
    const size_t words = words_, pairs = pairs_, seconds = plan_.children() - pairs;
    const bool mixed = plan_.recipes.size() > 1;
    size_t taken = 0;
    for (const auto [slot, run, first, count, at] : chunk) {
      const u64* const population = state_.genomes + run * state_.capacity * words;
      const i64* const mates = offspring_.mates + slot * 2 * pairs;
      const i64* const recipes = offspring_.recipes + (mixed ? slot * pairs : 0);
      const U64 individuals = splat(reinterpret_cast<u64>(population)), size = splat(words);
      const U64 children = splat(reinterpret_cast<u64>(offspring_.genomes + slot * width_ * words));
      for (size_t i = 0; i < count; i += kLanes) {
        const U64 pair = lane_numbers() + (first + i);
        auto keep = unsigned(low_bits(std::min(kLanes, count - i)));
        if (mixed) keep &= bits_of(load_first(recipes + first + i, count - i) == recipe);
        const auto list = [&](auto* array, U64 values) GAMETE_INLINE_LAMBDA {
          mixed ? store_kept(array + taken, values, keep) : store(array + taken, values);
        };
        for (size_t side = 0; side < 2; ++side) {
          const U64 mate = load_first(mates + side * pairs + first + i, count - i);
          list(batch_.mates[side], mate);
          list(batch_.parents[side], individuals + multiply_halves(mate, size) * 8);
        }
        const U64 child = children + multiply_halves(pair, size) * 8;
        list(batch_.children[0], child);
        list(batch_.children[1], less(pair, splat(seconds))
                                     ? child + 8 * words * pairs
                                     : splat(reinterpret_cast<u64>(unwanted_)));
        list(batch_.rows, pair + slot * width_);
        list(batch_.populations, individuals);
        list(batch_.keys, load(keys_ + at + i));
        taken += size_t(std::popcount(keep));
      }
    }
    return taken;
  }

  // Parents are scattered over a population that may be far larger than the caches.
  void prefetch_parents(size_t count) const {
    constexpr size_t kCachedWords = 1 << 16, kMostAhead = 64;
    if (plan_.population * words_ < kCachedWords) return;
    for (size_t i = 0; i < count; ++i) {
      for (size_t word = 0; word < std::min(words_ + 7, kMostAhead); word += 8) {
        __builtin_prefetch(batch_.parents[0][i] + word);
        __builtin_prefetch(batch_.parents[1][i] + word);
      }
    }
  }

  void vary(const Recipe& recipe, size_t count, Scratch& scratch) {
    if (!count) return;
    const size_t sides = 1 + plan_.siblings();
    if (steps_ & kCross) {
      prefetch_parents(count);
      const Lineage lineage{batch_.populations, batch_.mates[0], batch_.mates[1], plan_.population,
                            words_};
      cross(recipe, plan_.layout,
            {batch_.parents[0], batch_.parents[1], batch_.children[0], batch_.children[1],
             batch_.keys, count, sides == 2, lineage},
            scratch);
    }
    const bool finds = finds_copies(plan_, steps_);
    for (size_t side = 0; side < sides && steps_ & kMutate; ++side) {
      u64* const changed =
          finds && plan_.layout.family == Family::permutation ? batch_.changed : nullptr;
      if (changed) std::fill_n(changed, count, 0);
      mutate(recipe, plan_.layout,
             {batch_.children[side], batch_.keys, count, side * pairs_, plan_.layout.gene_bits,
              changed},
             scratch);
      if (finds) find_origins(count, side, changed);
    }
  }

  void find_origins(size_t count, size_t side, const u64* changed) const {
    const size_t words = words_;
    i64* const origins = offspring_.origins + side * pairs_;
    for (size_t i = 0; i < count; ++i) {
      const u64* const child = batch_.children[side][i];
      if (child == unwanted_) continue;
      // A word that mutated nearly always shows that the child is new.
      const auto differs = [&](size_t parent) {
        return child[changed[i]] != batch_.parents[parent][i][changed[i]];
      };
      origins[batch_.rows[i]] = changed && differs(0) && differs(1)
                                    ? kNew
                                    : origin_of(child, batch_.populations[i], batch_.mates[0][i],
                                                batch_.mates[1][i], words);
    }
  }

  void vary_lanes(size_t count, Scratch& scratch) {
    const Crossover& crossover = plan_.recipes[0].crossover;
    const Mutation& mutation = plan_.recipes[0].mutation;
    if (finds_copies(plan_, steps_)) {
      for (size_t side = 0; side < 2; ++side)
        copy_words(parents_[side], lanes_[side], round_up(count, kLanes));
    }
    cross_lanes(crossover, plan_.layout, lanes_[0], lanes_[1], keys_, count);
    for (size_t side = 0; side <= plan_.siblings() && steps_ & kMutate; ++side) {
      mutate_lanes(mutation, plan_.layout, lanes_[side], keys_, count, side * pairs_, scratch);
    }
  }

  void deliver_lanes(std::span<const Segment> chunk) const {
    const size_t pairs = pairs_, seconds = plan_.children() - pairs, width = width_;
    u64* const genomes = offspring_.genomes;
    i64* const origins = finds_copies(plan_, steps_) ? offspring_.origins : nullptr;
    for (const Segment& segment : chunk) {
      const size_t slot = segment.slot, first = segment.first;
      const size_t count = segment.count, at = segment.at;
      const i64* const mates = offspring_.mates + slot * 2 * pairs + first;
      const size_t wanted[2] = {count, std::min(count, seconds - std::min(seconds, first))};
      for (size_t side = 0; side < 2; ++side) {
        const size_t row = slot * width + side * pairs + first;
        for (size_t i = 0; i < wanted[side]; i += kLanes) {
          const U64 children = load(lanes_[side] + at + i);
          store_first(genomes + row + i, children, wanted[side] - i);
          if (!origins) continue;
          const auto if_copied = [&](size_t parent) GAMETE_INLINE_LAMBDA {
            return (Mask)load_first(mates + parent * pairs + i, count - i) |
                   (children != load(parents_[parent] + at + i));
          };
          const Mask left = if_copied(0), right = if_copied(1);
          store_first(origins + row + i, left > right ? left : right, wanted[side] - i);
        }
      }
    }
  }

  const Plan& plan_;
  const State state_;
  const Offspring offspring_;
  const i64* const active_;
  const u64* const run_keys_;
  const unsigned steps_;
  const size_t words_, chunk_, pairs_, width_;
  const bool in_lanes_;
  u64* const unwanted_;  // Takes the second child of a pair that has only one place.

  static constexpr size_t kRoom = Layout::kLargestChunk + kWidestVector;
  Segment segments_[Layout::kLargestChunk];
  alignas(64) u64 keys_[kRoom], lanes_[2][kRoom], parents_[2][kRoom];
  struct alignas(64) {
    const u64 *parents[2][kRoom], *populations[kRoom];
    u64* children[2][kRoom];
    i64 mates[2][kRoom];
    u64 keys[kRoom], rows[kRoom];  // `rows` has the first children's in the offspring.
    u64 changed[kRoom];
  } batch_;
};

void spin_wheels(const Generation& generation, const u64* keys, ThreadGroup& group) {
  const Plan& plan = generation.plan;
  const State& state = generation.state;
  const size_t pairs = plan.pairs(), skipped = plan.siblings() ? 0 : pairs;
  group.each(generation.active.size(), 15.0 * double(plan.population),
             [&](size_t slot, Worker& worker) {
               const auto run = size_t(generation.active[slot]);
               if (state.restarting[run]) return;
               const Candidates candidates{state.costs + run * state.capacity, plan.population,
                                           plan.negated && !plan.ranked()};
               select(plan.selection, candidates, keys[slot],
                      generation.offspring.mates + slot * 2 * pairs + skipped, 2 * pairs - skipped,
                      worker);
             });
}

// The rows after the children copy individuals: the elites or, under noise, the whole population.
void carry_individuals(const Generation& generation, size_t begin, size_t end, Scratch& scratch) {
  const Plan& plan = generation.plan;
  const State state = generation.state;
  const Offspring offspring = generation.offspring;
  const size_t words = plan.layout.words(), width = plan.width(), child_count = plan.children();
  const size_t elites = plan.elites;
  Frame frame(scratch);
  i64* order = frame.take<i64>(elites > 1 ? plan.population : 0);
  for (size_t slot = begin; slot < end; ++slot) {
    const auto run = size_t(generation.active[slot]);
    if (state.restarting[run]) continue;
    if (elites > 1)
      stable_order(state.costs + run * state.capacity, order, plan.population, scratch);
    for (size_t i = 0, row = slot * width + child_count; i < width - child_count; ++i, ++row) {
      const size_t individual = elites > 1 ? size_t(order[i])
                                : elites   ? size_t(state.leader[run])
                                           : i;
      copy_words(offspring.genomes + row * words,
                 state.genomes + (run * state.capacity + individual) * words, words);
      offspring.origins[row] = i64(individual);
    }
  }
}

}  // namespace

bool breed(const Generation& generation, unsigned steps, u64 attempt, ThreadGroup& group) {
  const Plan& plan = generation.plan;
  const State& state = generation.state;
  const size_t runs = generation.active.size(), words = plan.layout.words();
  Frame frame(group.caller);
  u64* keys = frame.take<u64>(runs);
  for (size_t slot = 0; slot < runs; ++slot) {
    const i64 run = generation.active[slot];
    keys[slot] = subkey(state.keys[run], u64(state.generation[run]) + (attempt << 32));
  }
  if (steps & kSelect && plan.selection.kind != Selection::Kind::tournament) {
    spin_wheels(generation, keys, group);
  }
  const double per_word = plan.layout.gene_bits <= 16 ? 0.7 : 3;
  const double nanoseconds =
      (words == 1 ? 8 : 40) + per_word * double(words) + double(plan.selection.size);
  group.share(runs * plan.pairs(), nanoseconds, [&](size_t begin, size_t end, Worker& worker) {
    Frame own(worker);
    Breeder(generation, keys, steps, own).breed(begin, end, worker);
  });
  if (!(steps & kMutate)) return false;

  if (const size_t flips = plan.recipes[0].mutation.per_population) {
    group.each(runs, 50 + 5.0 * double(flips), [&](size_t slot, Worker& worker) {
      if (state.restarting[generation.active[slot]]) return;
      flip_among(flips, plan.layout, generation.offspring.genomes + slot * plan.width() * words,
                 plan.children(), keys[slot], worker);
    });
  }
  if (const size_t carried = plan.width() - plan.children()) {
    group.share(runs, double(carried * words + (carried > 1 ? 10 * plan.population : 2)),
                [&](size_t begin, size_t end, Worker& worker) {
                  carry_individuals(generation, begin, end, worker);
                });
  }
  return finds_copies(plan, steps);
}

}  // namespace gamete
