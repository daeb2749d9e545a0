// A genetic algorithm for each pixel of a picture: 16 genomes of 24 bits, scored by the bits that
// match the pixel's.
//
// A pixel takes one 32-bit lane, so a vector holds the same individual of several pixels. All
// pixels' tournaments have the same entrants, which makes selection a comparison and a blend.
// Crossover masks and flips are drawn for each pixel by itself.
#pragma once

#include "kernels/generation.hpp"
#include "kernels/record.hpp"

namespace gamete {

class PixelGA {
 public:
  static constexpr size_t kIndividuals = 16, kBits = 24, kPixelsPerBlock = 16;

  // A cell is a genome in the low 24 bits, under its distance from the target.
  struct Block {
    u32 cells[kIndividuals][kPixelsPerBlock];
  };

  static bool suits(const Plan& plan);

  // Slot i of the blocks holds the pixel `pixels[i]`, which is that run of the record. Pixels stop
  // once they are within `close_enough` bits of their targets; they then move to the last slots.
  PixelGA(const Plan& plan, Block* blocks, u32* pixels, const Record& record, const u32* targets,
          u64 key, u64 first_pixel, int close_enough);

  // Makes a generation, writes the sum of the pixels' summaries, and returns the pixels left.
  size_t step(double* totals, ThreadGroup& group);

  // Brings the record up to date for the pixels that are left.
  void update_record() const;

 private:
  void record_slot(size_t slot) const;
  void retire_finished();

  const Plan& plan_;
  Block* const blocks_;
  u32* const pixels_;
  const Record record_;
  const u64 key_;
  const int close_enough_;
  // By slot: the pixel's random key, its target, its best cell ever, its leader, its worst cell,
  // and the sum of its cells' distances.
  std::vector<u32> keys_, targets_, best_, leaders_, worst_, distances_;
  size_t left_;
  i64 generation_ = 0, recorded_ = 0;
};

}  // namespace gamete
