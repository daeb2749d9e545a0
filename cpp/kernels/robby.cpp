#include "kernels/robby.hpp"

#include <atomic>
#include <map>

#include "kernels/robby_walk.hpp"

namespace gamete::robby {
namespace {

// Strategies are compiled, and their repeats found, this many at a time.
constexpr size_t kBatch = 4096;

U64 lanes_below(size_t count) {
  return by_lane<U64>([&](size_t lane) { return low_bits(count - std::min(count, 64 * lane)); });
}

template <size_t kSide, class Actor>
__attribute__((noinline)) void walk_on(const Rules& rules, const Worlds& worlds, const Actor& actor,
                                       U64* cans, U64 lanes, Tally (&tallies)[kEvents]) {
  typename Walk<kSide, Actor>::Notes notes;
  notes.cans = cans;
  Walk<kSide, Actor>(rules, worlds, actor, notes).run(lanes, tallies);
}

// The usual grid has its loops written out.
template <class Actor>
auto walk_for(const Rules& rules) {
  return rules.rows == 10 && rules.columns == 10 ? walk_on<10, Actor> : walk_on<0, Actor>;
}

class Batch {
 public:
  Batch(const Rules& rules, const Sessions& sessions, const u8* strategies, size_t count,
        bool per_session, i64* events)
      : rules_(rules),
        sessions_(sessions),
        per_session_(per_session),
        stride_(kEvents * (per_session ? sessions.count : 1)),
        events_(events),
        original_(count) {
    const Policy::Situations situations = Policy::situations_on(rules);
    for (size_t i = 0; i < count; ++i) {
      const auto [entry, added] =
          first_with_.try_emplace({strategies + i * kSituations, situations}, i);
      original_[i] = entry->second;
      if (added) distinct_.push_back(&*entry);
    }
  }

  void play(ThreadGroup& group) {
    std::fill_n(events_, original_.size() * stride_, 0);
    const size_t rest = sessions_.count % kSessionsPerBlock;
    const size_t shared = rest <= kSessionsPerBlock / 4 && distinct_.size() > 2 ? rest : 0;
    play_sessions(0, sessions_.count - shared, kSessionsPerBlock, group);
    play_sessions(sessions_.count - shared, sessions_.count, std::bit_ceil(shared), group);
    for (size_t i = 0; i < original_.size(); ++i) {
      if (original_[i] != i)
        std::copy_n(events_ + original_[i] * stride_, stride_, events_ + i * stride_);
    }
  }

 private:
  using Player = const std::pair<const Policy, size_t>*;

  // Each strategy takes `width` of a vector's lanes.
  void play_sessions(size_t from, size_t to, size_t width, ThreadGroup& group) const {
    const size_t together = kSessionsPerBlock / width,
                 packs = divide_up(distinct_.size(), together);
    const size_t cells = padded(rules_.rows) * padded(rules_.columns);
    // Understating the cost keeps the chunks long enough to pay for their worlds.
    const double nanoseconds = double(rules_.steps * (cells + 100) + 1000 * (together - 1)) / 6;
    group.share(divide_up(to - from, width) * packs, nanoseconds,
                [&](size_t begin, size_t end, Worker& worker) {
                  Frame frame(worker);
                  Worlds worlds(rules_, frame);
                  U64* const cans = frame.take<U64>(cells);
                  for (size_t task = begin; task < end; ++task) {
                    const size_t first = from + task / packs * width,
                                 pack = task % packs * together;
                    if (task == begin || pack == 0)
                      worlds.generate(sessions_.key, sessions_.first + first, width);
                    play_block({&distinct_[pack], std::min(together, distinct_.size() - pack)},
                               worlds, cans, first, std::min(width, to - first), width);
                  }
                });
  }

  void play_block(std::span<const Player> players, const Worlds& worlds, U64* cans, size_t first,
                  size_t played, size_t width) const {
    const auto lanes_of = [&](size_t i) {
      return lanes_below(i * width + played) & ~lanes_below(i * width);
    };
    Tally tallies[kEvents] = {Tally(rules_.steps), Tally(rules_.steps), Tally(rules_.steps)};
    if (players.size() == 1) {
      walk_for<Policy>(rules_)(rules_, worlds, players[0]->first, cans, lanes_of(0), tallies);
    } else {
      PolicyPack pack;
      for (size_t i = 0; i < players.size(); ++i) pack.add(players[i]->first, lanes_of(i));
      walk_for<PolicyPack>(rules_)(rules_, worlds, pack, cans, ~U64{}, tallies);
    }
    for (size_t i = 0; i < players.size(); ++i) {
      for (size_t event = 0; event < kEvents; ++event) {
        i64* const counts = events_ + players[i]->second * stride_ + event;
        if (!per_session_)
          __atomic_fetch_add(counts, tallies[event].total(lanes_of(i)), __ATOMIC_RELAXED);
        for (size_t lane = 0; per_session_ && lane < played; ++lane) {
          counts[(first + lane) * kEvents] = tallies[event].of_lane(i * width + lane);
        }
      }
    }
  }

  const Rules& rules_;
  const Sessions& sessions_;
  const bool per_session_;
  const size_t stride_;
  i64* const events_;
  std::map<Policy, size_t> first_with_;
  std::vector<size_t> original_;
  std::vector<Player> distinct_;
};

}  // namespace

void play(const Rules& rules, const Sessions& sessions, const u8* strategies, size_t count,
          bool per_session, i64* events, ThreadGroup& group) {
  const size_t stride = kEvents * (per_session ? sessions.count : 1);
  for (size_t first = 0; first < count; first += kBatch) {
    Batch(rules, sessions, strategies + first * kSituations, std::min(kBatch, count - first),
          per_session, events + first * stride)
        .play(group);
    group.caller.check_interrupt();
  }
}

}  // namespace gamete::robby
