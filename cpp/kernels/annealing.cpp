#include "kernels/annealing.hpp"

#include "kernels/costs.hpp"
#include "kernels/genes.hpp"
#include "kernels/sampling.hpp"
#include "support/linear.hpp"
#include "support/random.hpp"

namespace gamete {
namespace {

// Before the first two, the current genome has no score; before the first, there is none.
constexpr double kUnplaced = 0, kUnscored = 1, kDescending = 2, kCooling = 3;

// The score, plus each constraint's violation times its weight. Lanes come from value(i).
template <class Value>
GAMETE_INLINE double merit_by(const Walk& walk, Value value) {
  const double merit = total(walk.padded, [&](size_t i) GAMETE_INLINE_LAMBDA {
    const F64 own = value(i);
    return at(walk.weights, i) * (((lane_numbers() + i != 0) & (own <= 0)) ? F64{} : own);
  });
  return cost_of(merit);
}

double merit_of(const Walk& walk, const double* values) {
  return merit_by(walk, [&](size_t i) GAMETE_INLINE_LAMBDA { return at(values, i); });
}

// Each kind of move gets a small share, and the rest by the square of its rate of success.
size_t choose_move(const Walk& walk, size_t kinds, u64 key) {
  const auto strength = [&](size_t k) {
    const double rate = (walk.wins[k] + 1) / (walk.tries[k] + 16);
    return rate * rate;
  };
  double sum = 0, left = unit(draw(key, Purpose::recipe));
  for (size_t k = 0; k < kinds; ++k) sum += strength(k);
  size_t k = 0;
  while (k + 1 < kinds && (left -= 0.15 / double(kinds) + 0.85 * strength(k) / sum) >= 0) ++k;
  return k;
}

// Each row makes the most promising of some random changes, by what it did when last tried. One
// that should be a gain is built on by the rows after it, so a batch can take many steps.
void propose_guided(const Layout& layout, const Walk& walk, u64 key, Frame& frame) {
  const size_t alphabet = alphabet_of(layout), padded = walk.padded, words = layout.words();
  const size_t contenders = std::clamp<size_t>(8192 / padded, 8, walk.constraints ? 64 : 16);
  double* const expected = frame.take<double>(padded);
  copy_words(expected, walk.values, padded);
  double merit = merit_of(walk, expected);
  for (size_t row = 0, base = walk.size; row < walk.size; ++row) {
    u64* const genome = walk.genomes + row * words;
    copy_words(genome, base < row ? walk.genomes + base * words : walk.current, words);
    size_t gene = 0, from = 0, to = 0;
    double least = kNaN;
    const auto after = [&](size_t changed, size_t old, size_t symbol) {
      const double* const effects = walk.effects + changed * alphabet * padded;
      return [=](size_t i) {
        return at(expected, i) + (at(effects, symbol * padded + i) - at(effects, old * padded + i));
      };
    };
    for (size_t k = 0; k < contenders; ++k) {
      const u64 drawn = draw(row_key(key, row), Purpose::sites, k);
      const size_t other = below(drawn, layout.genes),
                   old = std::min(gene_of(layout, genome, other), alphabet - 1);
      const size_t symbol = shifted_symbol(old, 1 + below(drawn >> 32, alphabet - 1), alphabet);
      if (const double own = merit_by(walk, after(other, old, symbol)); !(own >= least))
        least = own, gene = other, from = old, to = symbol;
    }
    toggle(layout, genome, gene, from ^ to);
    std::ranges::copy(std::array{base, gene, from, to}, walk.moves + 4 * row);
    if (least < merit) fill(expected, padded, after(gene, from, to)), merit = least, base = row;
  }
}

void learn_effects(const Layout& layout, const Walk& walk, const double* values) {
  const size_t alphabet = alphabet_of(layout), padded = walk.padded;
  for (size_t row = 0; row < walk.size; ++row) {
    const auto move = [&](size_t field, size_t limit) {
      return std::min(size_t(walk.moves[4 * row + field]), limit - 1);
    };
    const double* const before =
        move(0, walk.size + 1) < row ? values + move(0, walk.size) * padded : walk.values;
    double* const effects = walk.effects + move(1, layout.genes) * alphabet * padded;
    fill(effects + move(3, alphabet) * padded, padded, [&](size_t i) {
      const F64 change = at(values, row * padded + i) - at(before, i);
      return at(effects, move(2, alphabet) * padded + i) + (abs(change) < 1e150 ? change : F64{});
    });
  }
}

// A constraint's first weight makes its largest change in a batch worth that of the score.
void find_units(const Walk& walk, const double* values) {
  const auto largest = [&](size_t k) {
    double most = 0;
    for (size_t row = 0; row < walk.size; ++row) {
      const double change = std::abs(values[row * walk.padded + k] - walk.values[k]);
      most = change > most && change < kInfinity ? change : most;
    }
    return most;
  };
  if (walk.units[0] == 0) walk.units[0] = largest(0);
  for (size_t k = 1; k <= walk.constraints; ++k) {
    if (const double change = walk.units[k] == 0 ? largest(k) : 0; change > 0)
      walk.weights[k] = walk.units[k] =
          std::clamp((walk.units[0] > 0 ? walk.units[0] : 1) / change, 1e-100, 1e100);
  }
}

// A weight rises while its constraint is violated and gets no better. All fall while all hold and
// the score gets no better.
void adapt_weights(const Walk& walk, const double* before) {
  const double rise = 1 + walk.schedule->weight_rate, *const constraints = walk.values + 1;
  const bool feasible =
      std::all_of(constraints, constraints + walk.constraints, [](double g) { return g <= 0; });
  const double fall = walk.values[0] < before[0] ? 1 : rise;
  fill(walk.weights, walk.padded, [&](size_t i) {
    const F64 weight = at(walk.weights, i), unit = at(walk.units, i);
    const Mask stuck = (at(walk.values, i) > 0) & (at(walk.values, i) >= at(before, i));
    return clamp(feasible ? weight / fall
                 : stuck  ? weight * rise
                          : weight,
                 1e-6 * unit, 1e12 * unit);
  });
  walk.weights[0] = 1;
}

// The temperature follows a falling rate of passing neighbours, so it needs no scale of its own.
void cool(const Walk& walk, double passing, double typical, bool gained) {
  AnnealingNotes& notes = *walk.notes;
  const Schedule& schedule = *walk.schedule;
  notes.age = notes.stage == kDescending && gained ? 0 : notes.age + double(walk.size);
  if (notes.stage == kDescending) {
    if (notes.age > schedule.first_cycle / 4 || walk.constraints)
      notes = {kCooling, 0, 0, schedule.first_cycle};
    return;
  }
  const double rate = schedule.first_rate *
                      exp(splat(-schedule.log_fall * std::min(notes.age / notes.length, 1.0)))[0];
  notes.temperature *= std::max(1.02 - 0.02 * passing / (rate * double(walk.size)), 0.7);
  if (!(notes.temperature > 1e-6 * typical && notes.temperature < 1e3 * typical) && typical > 0)
    notes.temperature = typical / 4;
  if (notes.age >= notes.length)
    notes = {kCooling, 4 * notes.temperature, 0, notes.length * schedule.growth};
}

}  // namespace

void propose(const Layout& layout, std::span<const Recipe> recipes, const Walk& walk, u64 key,
             Scratch& scratch) {
  const size_t words = layout.words(), scored = walk.notes->stage > kUnscored;
  if (walk.notes->stage == kUnplaced)
    return sample(layout, key, walk.genomes, 0, walk.size, scratch);
  Frame frame(scratch);
  const size_t kind = choose_move(walk, recipes.size() + (walk.effects && scored), key);
  if (kind == recipes.size()) return propose_guided(layout, walk, key, frame);
  u64** const rows = frame.take<u64*>(walk.size);
  u64* const keys = frame.take<u64>(walk.size);
  for (size_t row = 0; row < walk.size; ++row)
    copy_words(rows[row] = walk.genomes + row * words, walk.current, words);
  for (size_t row = 0; row < walk.size; row += kLanes) store(keys + row, row_keys(key, row));
  // An unscored genome goes along unchanged, as the last row.
  for (size_t first = 0, count = walk.size - !scored; first < count; first += Layout::kLargestChunk)
    mutate(recipes[kind], layout,
           {rows + first, keys + first, std::min(count - first, Layout::kLargestChunk), 0,
            layout.gene_bits},
           scratch);
}

void step(const Layout& layout, size_t recipes, const Walk& walk, u64 key, const double* scores,
          const double* violations, const double* constraints, Scratch& scratch) {
  Frame frame(scratch);
  AnnealingNotes& notes = *walk.notes;
  const size_t size = walk.size, padded = walk.padded, count = walk.constraints,
               words = layout.words();
  double *const values = frame.zeros<double>(size * padded), *const changes =
                                                                 frame.zeros<double>(size);
  for (size_t row = 0; row < size; ++row)
    values[row * padded] = scores[row],
                 std::copy_n(constraints + row * count, count, values + row * padded + 1);
  const auto move_to = [&](size_t row) {
    copy_words(walk.current, walk.genomes + row * words, words),
        copy_words(walk.values, values + row * padded, padded);
  };
  if (notes.stage <= kUnscored || !(merit_of(walk, walk.values) < kLargest)) {
    notes.stage = notes.length > 0 ? kCooling : kDescending;
    return move_to(place_of_best(scores, violations ? violations : changes, size));
  }
  const size_t kind = choose_move(walk, recipes + (walk.effects != nullptr), key);
  if (kind == recipes) learn_effects(layout, walk, values);
  if (count) find_units(walk, values);
  const double merit = merit_of(walk, walk.values), temperature = notes.temperature;
  for (size_t row = 0; row < size; ++row)
    changes[row] = (count ? merit_of(walk, values + row * padded) : cost_of(scores[row])) - merit;
  // A neighbour passes with the Metropolis probability. Of those that do, the luckiest is taken.
  double* const margins = frame.take<double>(round_up(size, kWidestVector));
  const auto worse = [&](size_t i) { return (at(changes, i) > 0) & (at(changes, i) < 1e300); };
  const auto over_rows = [&](auto term) { return total(round_up(size, kWidestVector), term); };
  fill(margins, round_up(size, kWidestVector), [&](size_t i) {
    return at(changes, i) + temperature * log(unit(draws(key, Purpose::select, i)));
  });
  const double passing = over_rows([&](size_t i) {
    return worse(i) ? exp(max(-at(changes, i) / temperature, splat(-700.0))) : F64{};
  });
  const double wins = over_rows([&](size_t i) {
    return ((at(margins, i) < 0) & (at(changes, i) != 0)) ? splat(1.0) : F64{};
  });
  const double typical =
      over_rows([&](size_t i) { return worse(i) ? at(changes, i) : F64{}; }) / double(size);
  for (size_t k = 0; k <= recipes; ++k) walk.tries[k] *= 0.999, walk.wins[k] *= 0.999;
  walk.tries[kind] += double(size), walk.wins[kind] += wins;
  const auto passes = u64(std::count_if(margins, margins + size, [](double m) { return m <= 0; }));
  walk.pace->passes = i64(u64(walk.pace->passes) + passes);
  const size_t best = std::min(place_of_lowest(margins, size), size - 1);
  double* const before = frame.take<double>(padded);
  copy_words(before, walk.values, padded);
  if (margins[best] <= 0) move_to(best);
  if (count) adapt_weights(walk, before);
  cool(walk, passing, typical, changes[best] < 0);
}

// Only one neighbour of a batch is taken, so a batch grows only while few have even one that
// passes.
size_t next_size(const Walk& walk, size_t least, size_t most) {
  const double rate = double(walk.pace->passes) / double(kBatchesAtOneSize * walk.size);
  size_t size = least;
  while (2 * size <= most && double(2 * size) * rate <= 0.25) size *= 2;
  return size;
}

}  // namespace gamete
