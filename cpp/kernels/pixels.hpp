// A genetic algorithm for each pixel of a picture: 16 genomes of 24 bits, scored by the bits that
// match the pixel's.
//
// A pixel takes one 32-bit lane, so a vector holds the same individual of several pixels. All
// pixels' tournaments have the same entrants, which makes selection a few minimums.
// Crossover masks and flips are drawn for each pixel by itself.
#pragma once

#include <optional>
#include <span>

#include "kernels/generation.hpp"
#include "kernels/record.hpp"

namespace gamete {

namespace pixels {
class Breeder;
}

class PixelGA {
 public:
  static constexpr size_t kIndividuals = 16, kBits = 24, kPixelsPerBlock = 16;

  // A cell is a genome in the low 24 bits, two spare bits, and its distance from the target.
  static constexpr size_t kDistanceAt = 26;
  struct Block {
    u32 cells[kIndividuals][kPixelsPerBlock];
  };

  static bool suits(const Plan& plan);

  // Slot i of the blocks holds the pixel `pixels[i]`, which is that run of the record. Pixels stop
  // once they are within `close_enough` bits of their targets; they then move to the last slots.
  // Without a record the search begins afresh, and a pixel that stops keeps only its best.
  PixelGA(const Plan& plan, Block* blocks, std::span<u32> pixels,
          const std::optional<Record>& record, const u32* targets, u64 key, u64 first_pixel,
          int close_enough);

  // Makes a generation, writes the sum of the pixels' summaries, and returns the pixels left.
  // The sum counts those that have stopped only if there is no record to keep their summaries.
  size_t step(double* totals, ThreadGroup& group);

  // Brings the record up to date for the pixels that are left.
  void update_record() const;

  // Writes each pixel's best genome as three bytes, and returns the sum of their scores.
  i64 paint(u8* colours) const;

  size_t size() const { return pixels_.size(); }

 private:
  // Of some pixels' last generations: their leaders', all their cells' and their worst cells'
  // distances, and their evaluations.
  struct Sums {
    u64 pixels, lowest, all, highest, spent;
  };

  // Scores the breeder's children, which become the populations of `count` slots.
  void settle(const pixels::Breeder& breeder, size_t first, size_t count);
  u64 spent_by_each() const;
  void record_slot(size_t slot) const;
  void retire_finished();
  void retire(size_t slot);

  const Plan& plan_;
  Block* const blocks_;
  const std::span<u32> pixels_;
  const std::optional<Record> record_;
  const u64 key_;
  const int close_enough_;
  // By slot: the pixel's random key, its target, its best cell ever, its leader, its worst cell,
  // and the sum of its cells' distances.
  std::vector<u32> keys_, targets_, best_, leaders_, worst_, distances_;
  Sums unrecorded_{};
  size_t left_;
  i64 generation_ = 0, recorded_ = 0;
};

}  // namespace gamete
