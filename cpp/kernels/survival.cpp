// Who is in the next population, and each run's account of the generation.
#include <atomic>

#include "kernels/ranking.hpp"
#include "kernels/summary.hpp"

namespace gamete {
namespace {

class Committer {
 public:
  Committer(const Generation& generation, Worker& worker)
      : generation_(generation),
        plan_(generation.plan),
        state_(generation.state),
        brood_(generation.brood),
        worker_(worker),
        size_(plan_.population),
        words_(plan_.layout.words()),
        width_(plan_.width()),
        objectives_(plan_.objectives) {}

  bool commit(size_t slot, bool adopted) {
    const auto run = size_t(generation_.active[slot]);
    const bool fresh = state_.fresh[run];
    if (fresh || plan_.generational()) {
      const size_t row = slot * width_, member = run * state_.capacity;
      adopted ? admit_scores(row, member, size_) : admit(row, member, size_);
      assess(run);
    } else {
      if (width_ > size_) admit_scores(slot * width_ + size_, run * state_.capacity, size_);
      if (plan_.recipes.size() > 1) credit(slot, run);
      plan_.survival == Survival::one_to_one ? challenge(slot, run) : follow_order(slot, run);
    }
    const i64 now = state_.generation[run]++;
    const i64 spent = plan_.screened ? brood_.counts[slot] : i64(fresh ? size_ : plan_.offspring());
    state_.evaluations[run] += spent;
    if (plan_.screened) state_.failures[run] += brood_.failures[slot];
    if (spent) state_.novel[run] = now;
    state_.fresh[run] = false;
    const bool improved = keep_best(run, now);
    summarise(run);
    return improved;
  }

  void assess(size_t run) {
    const size_t first = run * state_.capacity;
    double* const costs = state_.costs + first;
    if (plan_.ranked()) {
      Frame frame(worker_);
      const Scored members{state_.scores + first * objectives_,
                           plan_.constrained ? state_.violations + first : nullptr, size_};
      order_by_merit(plan_, members, {}, frame.take<i64>(size_), costs, worker_);
    } else {
      to_costs(state_.scores + first, size_, plan_.maximize, costs);
    }
    F64 lowest = splat(kInfinity);
    for (size_t i = 0; i < size_; i += kLanes) {
      lowest = min(load_first(costs + i, size_ - i, splat(kInfinity)), lowest);
    }
    state_.leader[run] = std::find(costs, costs + size_, fold(lowest, min)) - costs;
  }

 private:
  void admit_scores(size_t row, size_t member, size_t count) {
    copy_words(state_.scores + member * objectives_, brood_.scores + row * objectives_,
               count * objectives_);
    if (plan_.constrained) copy_words(state_.violations + member, brood_.violations + row, count);
  }

  void admit(size_t row, size_t member, size_t count) {
    copy_words(state_.genomes + member * words_, brood_.genomes + row * words_, count * words_);
    admit_scores(row, member, count);
  }

  Merit merit(const double* scores, const double* violations, size_t i) const {
    return {scores[i * objectives_], plan_.constrained ? violations[i] : 0, plan_.maximize};
  }

  // A recipe wins with each new child that beats both of its parents.
  void credit(size_t slot, size_t run) {
    const size_t pairs = plan_.pairs(), first = run * state_.capacity;
    const i64* const mates = brood_.mates + slot * 2 * pairs;
    for (size_t child = 0, row = slot * width_; child < size_; ++child, ++row) {
      const size_t pair = child < pairs ? child : child - pairs;
      const size_t counter =
          run * state_.recipe_columns + size_t(brood_.recipes[slot * pairs + pair]);
      const Merit own = merit(brood_.scores, brood_.violations, row);
      const auto beats = [&](i64 mate) {
        return own.beats(merit(state_.scores, state_.violations, first + size_t(mate)));
      };
      const bool is_new = brood_.origins[row] == kNew;
      state_.tries[counter] += is_new;
      state_.wins[counter] += is_new && beats(mates[pair]) && beats(mates[pairs + pair]);
    }
  }

  // Each child replaces its own parent unless that is better.
  void challenge(size_t slot, size_t run) {
    for (size_t i = 0, row = slot * width_, member = run * state_.capacity; i < size_;
         ++i, ++row, ++member) {
      const Merit child = merit(brood_.scores, brood_.violations, row);
      if (!merit(state_.scores, state_.violations, member).beats(child)) admit(row, member, 1);
    }
    assess(run);
  }

  // The first half of the order survives. Members stay where they are, and children take the
  // free places in turn.
  void follow_order(size_t slot, size_t run) {
    const i64* const order = brood_.order + slot * 2 * size_;
    const size_t first = run * state_.capacity;
    Frame frame(worker_);
    size_t* places = frame.take<size_t>(2 * size_);
    size_t *arriving = frame.take<size_t>(size_), *free = frame.take<size_t>(size_);
    for (size_t i = 0; i < 2 * size_; ++i) places[order[i]] = i;
    size_t arrivals = 0, vacancies = 0;
    for (size_t i = 0; i < size_; ++i) {
      arriving[arrivals] = i, arrivals += places[i] < size_;
      free[vacancies] = i, vacancies += places[size_ + i] >= size_;
    }
    for (size_t i = 0; i < arrivals; ++i) {
      admit(slot * width_ + arriving[i], first + free[i], 1);
      places[size_ + free[i]] = places[arriving[i]];
    }
    if (objectives_ == 1) return assess(run);
    for (size_t i = 0; i < size_; ++i) {
      state_.costs[first + i] = double(places[size_ + i]);
      if (places[size_ + i] == 0) state_.leader[run] = i64(i);
    }
  }

  bool keep_best(size_t run, i64 now) {
    const size_t leader = run * state_.capacity + size_t(state_.leader[run]);
    const Merit best(state_.best_score[run], state_.best_violation[run], plan_.maximize);
    if (!merit(state_.scores, state_.violations, leader).beats(best)) return false;
    copy_words(state_.best_genome + run * words_, state_.genomes + leader * words_, words_);
    state_.best_score[run] = state_.scores[leader * objectives_];
    state_.best_violation[run] = plan_.constrained ? state_.violations[leader] : 0;
    state_.improved[run] = now;
    return true;
  }

  void summarise(size_t run) {
    const size_t first = run * state_.capacity;
    const double* const scores = state_.scores + first * objectives_;
    double* const summary = state_.summary + run * plan_.summary_size();
    Frame frame(worker_);
    double* column = objectives_ > 1 ? frame.take<double>(size_) : nullptr;
    for (size_t k = 0; k < objectives_; ++k) {
      for (size_t i = 0; i < size_ && column; ++i) column[i] = scores[i * objectives_ + k];
      const auto [lowest, mean, highest] = spread_of(column ? column : scores, size_);
      summary[3 * k] = plan_.maximize ? highest : lowest;
      summary[3 * k + 1] = mean;
      summary[3 * k + 2] = plan_.maximize ? lowest : highest;
    }
    if (objectives_ == 1) {
      // Only a restart parts these rules from their best, which they then hold as an archive.
      const bool archives = !plan_.generational() && !plan_.noisy;
      summary[0] = archives ? state_.best_score[run] : scores[state_.leader[run]];
    }
    summary[3 * objectives_] = double(state_.evaluations[run]);
    summary[3 * objectives_ + 1] =
        plan_.tracked ? diversity_of(plan_.layout, state_.genomes + first * words_, size_) : kNaN;
  }

  const Generation& generation_;
  const Plan& plan_;
  const State state_;
  const Brood brood_;
  Worker& worker_;
  const size_t size_, words_, width_, objectives_;
};

}  // namespace

size_t commit(const Generation& generation, bool adopted, Crew& crew) {
  const Plan& plan = generation.plan;
  const Uninterrupted whole(crew.caller);
  std::atomic<size_t> improved{0};
  const double per_member = (plan.generational() ? 1.5 : 12) + 0.2 * double(plan.layout.words());
  const double nanoseconds = 30 + double(plan.population) * per_member;
  crew.share(generation.active.size(), nanoseconds, [&](size_t begin, size_t end, Worker& worker) {
    Committer committer(generation, worker);
    size_t count = 0;
    for (size_t slot = begin; slot < end; ++slot) count += committer.commit(slot, adopted);
    improved += count;
  });
  return improved;
}

void record(const Generation& generation, double* row) {
  const size_t fields = generation.plan.summary_size();
  const double* const summaries = generation.state.summary;
  if (generation.plan.tracked) {
    for (const i64 run : generation.active)
      copy_words(row + size_t(run) * fields, summaries + size_t(run) * fields, fields);
    return;
  }
  for (size_t field = 0; field < fields; field += kLanes) {
    F64 totals{};
    for (const i64 run : generation.active) {
      totals += load_first<F64>(summaries + size_t(run) * fields + field, fields - field);
    }
    store_first(row + field, load_first<F64>(row + field, fields - field) + totals, fields - field);
  }
}

void reassess(const Generation& generation, Crew& crew) {
  const Uninterrupted whole(crew.caller);
  Committer committer(generation, crew.caller);
  for (const i64 run : generation.active) committer.assess(size_t(run));
}

}  // namespace gamete
