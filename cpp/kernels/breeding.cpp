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

bool finds_copies(const Plan& plan, unsigned stages) {
  return stages == (kSelect | kCross | kMutate) && plan.screened && !plan.noisy && !plan.distinct &&
         plan.layout.stride() > 1 && !plan.recipes[0].mutation.per_population;
}

static_assert(Layout::kLargestChunk <= Tournament::kMostPairs);

class Breeder {
 public:
  Breeder(const Generation& generation, const u64* keys, unsigned stages, Frame& frame)
      : plan_(generation.plan),
        state_(generation.state),
        brood_(generation.brood),
        active_(generation.active.data()),
        run_keys_(keys),
        stages_(stages),
        words_(plan_.layout.words()),
        stride_(plan_.layout.stride()),
        chunk_(plan_.layout.chunk()),
        pairs_(plan_.pairs()),
        width_(plan_.width()),
        in_lanes_(stride_ == 1 && plan_.recipes.size() == 1 && stages & kCross),
        segments_(frame.take<Segment>(chunk_)),
        keys_(frame.take<u64>(chunk_)),
        rows_{frame.take<u64>(2 * (chunk_ * stride_ + kWidestVector)),
              rows_[0] + chunk_ * stride_ + kWidestVector},
        batch_keys_(frame.take<u64>(chunk_)),
        batch_mates_{frame.take<i64>(chunk_), frame.take<i64>(chunk_)},
        populations_(frame.take<const u64*>(chunk_)),
        places_(frame.take<size_t>(chunk_)) {}

  // Pairs are numbered through all active runs.
  void breed(size_t begin, size_t end, Scratch& scratch) {
    size_t slot = begin / pairs_, first = begin % pairs_, left = end - begin;
    while (left) {
      size_t segments = 0, filled = 0;
      while (left && filled < chunk_) {
        const size_t count = std::min({pairs_ - first, left, chunk_ - filled});
        const auto run = size_t(active_[slot]);
        if (!state_.fresh[run]) {
          segments_[segments++] = {slot, run, first, count, filled};
          filled += count;
        } else if (stages_ & kSelect) {
          sample_pairs(slot, first, count, scratch);
        }
        left -= count, first += count;
        if (first == pairs_) ++slot, first = 0;
      }
      const std::span<const Segment> chunk(segments_, segments);
      choose_mates(chunk);
      if (stages_ == kSelect) continue;
      if (in_lanes_) {
        vary(plan_.recipes[0], keys_, filled, scratch);
        deliver_lanes(chunk);
        continue;
      }
      for (size_t recipe = 0; recipe < plan_.recipes.size(); ++recipe) {
        const size_t count = collect(chunk, recipe);
        vary(plan_.recipes[recipe], batch_keys_, count, scratch);
        deliver(count);
      }
    }
  }

 private:
  // A fresh run is sampled, in the same shares as its pairs would be bred.
  void sample_pairs(size_t slot, size_t first, size_t count, Scratch& scratch) const {
    const size_t size = plan_.population, begin = count == pairs_ ? 0 : first * size / pairs_;
    const size_t end = count == pairs_ ? size : (first + count) * size / pairs_;
    sample(plan_.layout, run_keys_[slot], brood_.genomes + slot * width_ * words_, begin,
           end - begin, scratch);
  }

  void choose_mates(std::span<const Segment> chunk) {
    const size_t size = plan_.population, pairs = pairs_, capacity = state_.capacity;
    Tournament tournament(plan_.selection.size, size);
    const bool holds = plan_.selection.kind == Selection::Kind::tournament && stages_ & kSelect;
    const bool siblings = plan_.siblings(), keeps = plan_.screened || !in_lanes_;
    const bool in_lanes = in_lanes_;
    u64 *const keys = keys_, *const lefts = rows_[0], *const rights = rows_[1];
    for (const auto [slot, run, first, count, at] : chunk) {
      if (holds) tournament.hold(run_keys_[slot], first, count, state_.costs + run * capacity);
      const Table<U64> genomes(state_.genomes + run * capacity, size);
      i64* const mates = brood_.mates + slot * 2 * pairs + first;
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
      if (plan_.recipes.size() > 1) choose_recipes({slot, run, first, count, at});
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
      store_first(brood_.recipes + segment.slot * pairs_ + segment.first + i, chosen,
                  segment.count - i);
    }
  }

  // Copies the pairs that follow a recipe into the scratch rows.
  size_t collect(std::span<const Segment> chunk, size_t recipe) {
    const size_t words = words_, stride = stride_, pairs = pairs_, offspring = plan_.offspring();
    const bool mixed = plan_.recipes.size() > 1;
    i64* const __restrict lefts = batch_mates_[0], * const __restrict rights = batch_mates_[1];
    size_t* const __restrict places = places_;
    u64* const __restrict keys = batch_keys_;
    const u64** const __restrict populations = populations_;
    size_t taken = 0;
    for (const auto [slot, run, first, count, at] : chunk) {
      const u64* const population = state_.genomes + run * state_.capacity * words;
      const i64 *const mates = brood_.mates + slot * 2 * pairs, *const recipes =
                                                                    brood_.recipes +
                                                                    (mixed ? slot * pairs : 0);
      const size_t row = slot * width_;
      for (size_t pair = first; pair < first + count; ++pair) {
        keys[taken] = keys_[at + pair - first], populations[taken] = population;
        lefts[taken] = mates[pair], rights[taken] = mates[pairs + pair];
        places[taken] = 2 * (row + pair) + (pairs + pair < offspring);
        taken += !mixed || size_t(recipes[pair]) == recipe;
      }
    }
    // Padded rows go end to end. Single words need the gap, as vectors are written past them.
    if (stride > 1) rows_[1] = rows_[0] + taken * stride;
    u64 *const left_rows = rows_[0], *const right_rows = rows_[1];
    const u64* const children = stages_ & kCross ? nullptr : brood_.genomes;
    for (size_t i = 0; i < taken; ++i) {
      const u64 *left = populations[i] + size_t(lefts[i]) * words,
                *right = populations[i] + size_t(rights[i]) * words;
      if (children) left = children + places[i] / 2 * words;
      if (children && places[i] % 2) right = left + pairs * words;
      copy_padded(left_rows + i * stride, left, words);
      copy_padded(right_rows + i * stride, right, words);
    }
    return taken;
  }

  void vary(const Recipe& recipe, const u64* keys, size_t count, Scratch& scratch) {
    if (!count) return;
    if (stages_ & kCross) {
      const Kin kin{populations_, batch_mates_[0], batch_mates_[1], plan_.population};
      cross(recipe.crossover, plan_.layout,
            {rows_[0], rows_[1], keys, count, plan_.siblings(), kin}, scratch);
    }
    if (!(stages_ & kMutate)) return;
    const Rows lefts{rows_[0], keys, count};
    if (!plan_.siblings()) return mutate(recipe.mutation, plan_.layout, lefts, scratch);
    mutate_pairs(recipe.mutation, plan_.layout, lefts, rows_[1], pairs_, scratch);
  }

  void deliver(size_t count) const {
    const size_t words = words_, stride = stride_, pairs = pairs_;
    const i64 *const lefts = batch_mates_[0], *const rights = batch_mates_[1];
    const size_t* const places = places_;
    const u64* const* const populations = populations_;
    u64* const children = brood_.genomes;
    i64* const origins = finds_copies(plan_, stages_) ? brood_.origins : nullptr;
    for (size_t side = 0; side < 2; ++side) {
      const u64* const rows = rows_[side];
      for (size_t i = 0; i < count; ++i) {
        if (side > places[i] % 2) continue;
        const size_t row = places[i] / 2 + side * pairs;
        if (origins)
          origins[row] = origin_of(rows + i * stride, populations[i], lefts[i], rights[i], words);
        copy_words(children + row * words, rows + i * stride, words);
      }
    }
  }

  void deliver_lanes(std::span<const Segment> chunk) const {
    const size_t pairs = pairs_, seconds = plan_.offspring() - pairs, width = width_;
    const u64 *const lefts = rows_[0], *const rights = rows_[1];
    u64* const genomes = brood_.genomes;
    for (const auto [slot, run, first, count, at] : chunk) {
      u64* const children = genomes + slot * width + first;
      const size_t siblings = std::min(count, seconds - std::min(seconds, first));
      for (size_t i = 0; i < count; i += kLanes) {
        store_first(children + i, load(lefts + at + i), count - i);
        store_first(children + pairs + i, load(rights + at + i), siblings - std::min(siblings, i));
      }
    }
  }

  const Plan& plan_;
  const State state_;
  const Brood brood_;
  const i64* const active_;
  const u64* const run_keys_;
  const unsigned stages_;
  const size_t words_, stride_, chunk_, pairs_, width_;
  const bool in_lanes_;
  Segment* const segments_;
  u64* const keys_;
  u64* rows_[2];
  u64* const batch_keys_;
  i64* const batch_mates_[2];
  const u64** const populations_;
  size_t* const places_;  // Twice the first child's brood row, plus 1 if it has a sibling.
};

void spin_wheels(const Generation& generation, const u64* keys, Crew& crew) {
  const Plan& plan = generation.plan;
  const State& state = generation.state;
  const size_t pairs = plan.pairs(), skipped = plan.siblings() ? 0 : pairs;
  crew.each(
      generation.active.size(), 15.0 * double(plan.population), [&](size_t slot, Worker& worker) {
        const auto run = size_t(generation.active[slot]);
        if (state.fresh[run]) return;
        const Candidates candidates{state.costs + run * state.capacity, plan.population,
                                    plan.maximize && !plan.ranked()};
        select(plan.selection, candidates, keys[slot],
               generation.brood.mates + slot * 2 * pairs + skipped, 2 * pairs - skipped, worker);
      });
}

// The rows after the offspring are copies of members: the elites, or all of them to be rescored.
void carry_members(const Generation& generation, size_t begin, size_t end, Scratch& scratch) {
  const Plan& plan = generation.plan;
  const State state = generation.state;
  const Brood brood = generation.brood;
  const size_t words = plan.layout.words(), width = plan.width(), offspring = plan.offspring();
  const size_t elites = plan.elites;
  const bool screened = plan.screened;
  Frame frame(scratch);
  i64* order = frame.take<i64>(elites > 1 ? plan.population : 0);
  for (size_t slot = begin; slot < end; ++slot) {
    const auto run = size_t(generation.active[slot]);
    if (state.fresh[run]) continue;
    if (elites > 1)
      stable_order(state.costs + run * state.capacity, order, plan.population, scratch);
    for (size_t i = 0, row = slot * width + offspring; i < width - offspring; ++i, ++row) {
      const size_t member = elites > 1 ? size_t(order[i]) : elites ? size_t(state.leader[run]) : i;
      copy_words(brood.genomes + row * words,
                 state.genomes + (run * state.capacity + member) * words, words);
      if (screened) brood.origins[row] = i64(member);
    }
  }
}

}  // namespace

bool breed(const Generation& generation, unsigned stages, Crew& crew) {
  const Plan& plan = generation.plan;
  const State& state = generation.state;
  const size_t runs = generation.active.size(), words = plan.layout.words();
  Frame frame(crew.caller);
  u64* keys = frame.take<u64>(runs);
  for (size_t slot = 0; slot < runs; ++slot) {
    const i64 run = generation.active[slot];
    keys[slot] = subkey(state.keys[run], u64(state.generation[run]));
  }
  if (stages & kSelect && plan.selection.kind != Selection::Kind::tournament) {
    spin_wheels(generation, keys, crew);
  }
  const double per_word = plan.layout.family == Family::bits ? 1 : 4;
  const double nanoseconds =
      (words == 1 ? 8 : 40) + per_word * double(words) + double(plan.selection.size);
  crew.share(runs * plan.pairs(), nanoseconds, [&](size_t begin, size_t end, Worker& worker) {
    Frame own(worker);
    Breeder(generation, keys, stages, own).breed(begin, end, worker);
  });
  if (!(stages & kMutate)) return false;

  if (const size_t flips = plan.recipes[0].mutation.per_population) {
    crew.each(runs, 50 + 5.0 * double(flips), [&](size_t slot, Worker& worker) {
      if (state.fresh[generation.active[slot]]) return;
      flip_among(flips, plan.layout, generation.brood.genomes + slot * plan.width() * words,
                 plan.offspring(), keys[slot], worker);
    });
  }
  if (const size_t carried = plan.width() - plan.offspring()) {
    crew.share(runs, double(carried * words + (carried > 1 ? 10 * plan.population : 2)),
               [&](size_t begin, size_t end, Worker& worker) {
                 carry_members(generation, begin, end, worker);
               });
  }
  return finds_copies(plan, stages);
}

}  // namespace gamete
