// Who is in the next population.
#include "kernels/costs.hpp"
#include "kernels/ranking.hpp"

namespace gamete {
namespace {

class Committer {
 public:
  Committer(const Generation& generation, Worker& worker)
      : generation_(generation),
        plan_(generation.plan),
        state_(generation.state),
        offspring_(generation.offspring),
        worker_(worker),
        size_(plan_.population),
        words_(plan_.layout.words()),
        width_(plan_.width()),
        objectives_(plan_.objectives) {}

  void commit(size_t slot, bool traded) {
    const auto run = size_t(generation_.active[slot]);
    if (state_.restarting[run] || plan_.generational()) {
      const size_t row = slot * width_, individual = run * state_.capacity;
      traded ? admit_scores(row, individual, size_) : admit(row, individual, size_);
      assess(run);
    } else {
      if (width_ > size_) admit_scores(slot * width_ + size_, run * state_.capacity, size_);
      if (plan_.recipes.size() > 1) credit(slot, run);
      plan_.survival == Survival::one_to_one ? challenge(slot, run) : follow_order(slot, run);
    }
    ++state_.generation[run];
    state_.restarting[run] = false;
    if (state_.recipe_columns) adapt(plan_, state_, run);
  }

  void assess(size_t run) {
    const size_t first = run * state_.capacity;
    double* const costs = state_.costs + first;
    if (plan_.ranked()) {
      Frame frame(worker_);
      const Scored individuals{state_.scores + first * objectives_,
                               plan_.constrained ? state_.violations + first : nullptr, size_};
      order_by_merit(plan_, individuals, {}, frame.take<i64>(size_), costs, worker_);
    } else {
      to_costs(state_.scores + first, size_, false, costs);
    }
    state_.leader[run] = i64(place_of_lowest(costs, size_));
  }

 private:
  void admit_scores(size_t row, size_t individual, size_t count) {
    copy_words(state_.scores + individual * objectives_, offspring_.scores + row * objectives_,
               count * objectives_);
    if (plan_.constrained)
      copy_words(state_.violations + individual, offspring_.violations + row, count);
  }

  void admit(size_t row, size_t individual, size_t count) {
    copy_words(state_.genomes + individual * words_, offspring_.genomes + row * words_,
               count * words_);
    admit_scores(row, individual, count);
  }

  Merit merit(const double* scores, const double* violations, size_t i) const {
    return {scores[i * objectives_], plan_.constrained ? violations[i] : 0};
  }

  bool dominates(size_t row, size_t individual) const {
    const Merit own = merit(offspring_.scores, offspring_.violations, row),
                other = merit(state_.scores, state_.violations, individual);
    if (own.violation != other.violation) return own.violation < other.violation;
    bool better = false, worse = false;
    for (size_t k = 0; k < objectives_; ++k) {
      const double score = offspring_.scores[row * objectives_ + k],
                   rival = state_.scores[individual * objectives_ + k];
      better |= score<rival, worse |= score> rival;
    }
    return better && !worse;
  }

  // A recipe wins with each new child that beats both of its parents. With several objectives that
  // is rare, so the child need only survive, and dominate one of them.
  void credit(size_t slot, size_t run) {
    const size_t pairs = plan_.pairs(), first = run * state_.capacity;
    const i64* const mates = offspring_.mates + slot * 2 * pairs;
    Frame frame(worker_);
    bool* const survives = objectives_ > 1 ? frame.zeros<bool>(2 * size_) : nullptr;
    for (size_t i = 0; i < size_ && survives; ++i)
      survives[offspring_.order[slot * 2 * size_ + i]] = true;
    for (size_t child = 0, row = slot * width_; child < size_; ++child, ++row) {
      const size_t pair = child < pairs ? child : child - pairs;
      const size_t counter =
          run * state_.recipe_columns + size_t(offspring_.recipes[slot * pairs + pair]);
      const Merit own = merit(offspring_.scores, offspring_.violations, row);
      const auto beats = [&](i64 mate) {
        return own.beats(merit(state_.scores, state_.violations, first + size_t(mate)));
      };
      const bool is_new = offspring_.origins[row] == kNew;
      state_.tries[counter] += is_new;
      state_.wins[counter] +=
          is_new &&
          (survives ? survives[child] && (dominates(row, first + size_t(mates[pair])) ||
                                          dominates(row, first + size_t(mates[pairs + pair])))
                    : beats(mates[pair]) && beats(mates[pairs + pair]));
    }
  }

  // Each child replaces its own parent unless that is better.
  void challenge(size_t slot, size_t run) {
    for (size_t i = 0, row = slot * width_, individual = run * state_.capacity; i < size_;
         ++i, ++row, ++individual) {
      const Merit child = merit(offspring_.scores, offspring_.violations, row);
      if (!merit(state_.scores, state_.violations, individual).beats(child))
        admit(row, individual, 1);
    }
    assess(run);
  }

  // The first half of the order survives. Members stay where they are, and children take the
  // free places in turn.
  void follow_order(size_t slot, size_t run) {
    const i64* const order = offspring_.order + slot * 2 * size_;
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

  const Generation& generation_;
  const Plan& plan_;
  const State state_;
  const Offspring offspring_;
  Worker& worker_;
  const size_t size_, words_, width_, objectives_;
};

}  // namespace

void commit(const Generation& generation, bool traded, ThreadGroup& group) {
  const Plan& plan = generation.plan;
  const Uninterrupted whole(group.caller);
  const double each = (plan.generational() ? 1 : 12) + 0.2 * double(plan.layout.words());
  group.share(generation.active.size(), 15 + double(plan.population) * each,
              [&](size_t begin, size_t end, Worker& worker) {
                Committer committer(generation, worker);
                for (size_t slot = begin; slot < end; ++slot) committer.commit(slot, traded);
              });
}

void reassess(const Generation& generation, ThreadGroup& group) {
  const Uninterrupted whole(group.caller);
  Committer committer(generation, group.caller);
  for (const i64 run : generation.active) committer.assess(size_t(run));
}

}  // namespace gamete
