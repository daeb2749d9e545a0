#include "kernels/robby.hpp"

#include <atomic>
#include <map>

#include "kernels/robby_walk.hpp"

namespace gamete::robby {
namespace {

// Strategies are compiled, and their repeats found, this many at a time.
constexpr size_t kBatch = 4096;

U64 first_sessions(size_t count) {
  U64 lanes{};
  for (size_t lane = 0; lane < kLanes; ++lane) {
    lanes[lane] = low_bits(count - std::min(count, 64 * lane));
  }
  return lanes;
}

template <size_t kSide>
__attribute__((noinline)) void walk(const Rules& rules, const Worlds& worlds, const Policy& policy,
                                    U64* cans, U64 lanes, Tally (&tallies)[kEvents]) {
  typename Walk<kSide>::Notes notes;
  notes.cans = cans;
  Walk<kSide>(rules, worlds, policy, notes).run(lanes, tallies);
}

void play_batch(const Rules& rules, const Sessions& sessions, const u8* strategies, size_t count,
                bool per_session, i64* events, Crew& crew) {
  std::map<Policy, size_t> first_with;
  std::vector<size_t> original(count);
  std::vector<const std::pair<const Policy, size_t>*> distinct;
  for (size_t i = 0; i < count; ++i) {
    const auto [entry, added] = first_with.try_emplace({strategies + i * kSituations, rules}, i);
    original[i] = entry->second;
    if (added) distinct.push_back(&*entry);
  }

  const size_t stride = kEvents * (per_session ? sessions.count : 1);
  const size_t cells = padded(rules.rows) * padded(rules.columns);
  const size_t blocks = divide_up(sessions.count, kSessionsPerBlock);
  const auto play_one = rules.rows == 10 && rules.columns == 10 ? walk<10> : walk<0>;
  std::fill_n(events, count * stride, 0);

  // Understating the cost keeps the chunks long enough to pay for their worlds.
  const double nanoseconds = double(rules.steps * (cells + 100)) / 6;
  crew.share(blocks * distinct.size(), nanoseconds, [&](size_t begin, size_t end, Worker& worker) {
    Frame frame(worker);
    Worlds worlds(rules, frame);
    U64* cans = frame.take<U64>(cells);
    for (size_t task = begin; task < end; ++task) {
      const size_t first = task / distinct.size() * kSessionsPerBlock;
      const size_t played = std::min(kSessionsPerBlock, sessions.count - first);
      const auto& [policy, strategy] = *distinct[task % distinct.size()];
      if (task == begin || task % distinct.size() == 0) {
        worlds.generate(sessions.key, sessions.first + first);
      }
      const U64 lanes = first_sessions(played);
      Tally tallies[kEvents] = {Tally(rules.steps), Tally(rules.steps), Tally(rules.steps)};
      play_one(rules, worlds, policy, cans, lanes, tallies);
      for (size_t event = 0; event < kEvents; ++event) {
        i64* counts = events + strategy * stride + event;
        if (!per_session) {
          __atomic_fetch_add(counts, tallies[event].total(lanes), __ATOMIC_RELAXED);
          continue;
        }
        for (size_t lane = 0; lane < played; ++lane) {
          counts[(first + lane) * kEvents] = tallies[event].of_lane(lane);
        }
      }
    }
  });
  for (size_t i = 0; i < count; ++i) {
    if (original[i] != i) std::copy_n(events + original[i] * stride, stride, events + i * stride);
  }
}

}  // namespace

void play(const Rules& rules, const Sessions& sessions, const u8* strategies, size_t count,
          bool per_session, i64* events, Crew& crew) {
  const size_t stride = kEvents * (per_session ? sessions.count : 1);
  for (size_t first = 0; first < count; first += kBatch) {
    play_batch(rules, sessions, strategies + first * kSituations, std::min(kBatch, count - first),
               per_session, events + first * stride, crew);
    crew.caller.check_interrupt();
  }
}

}  // namespace gamete::robby
