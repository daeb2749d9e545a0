// Very many tiny runs that each match a target's bits, as a picture's pixels do. A run's 16
// members, with their scores, fill one cache line, so a generation is one pass in registers. It
// gives the same bits as the general engine.
#pragma once

#include "kernels/generation.hpp"

namespace gamete {

class Swarm {
 public:
  static constexpr size_t kMembers = 16, kMostBits = 24;

  static bool suits(const Plan& plan);

  // Runs leave once they match `enough` bits. The state's populations are not used.
  Swarm(const Plan& plan, const State& state, const u64* targets, double enough);

  // Makes a generation, sums the runs' summaries into `totals`, and returns the runs left.
  size_t step(double* totals, Crew& crew);

  // Brings the state's records and counters up to date for the runs that are left.
  void settle() const;

  // A cell is a genome under its distance from the target, so that lower is better.
  struct alignas(64) Members {
    u32 cells[kMembers];
  };
  struct Run {
    u64 key;
    u32 row, target, leader, best, worst, improved;
  };

 private:
  void write_account(size_t index) const;

  const Plan& plan_;
  const State state_;
  const double enough_;
  std::unique_ptr<Members[]> members_;
  std::vector<Run> runs_;
  size_t generation_ = 0;
};

}  // namespace gamete
