// Bit strings as real numbers: each variable's bits in turn, most significant first.
#pragma once

#include <span>

#include "support/parallel.hpp"

namespace gamete {

class Decoder {
 public:
  Decoder(std::span<const i64> lengths, std::span<const double> low, std::span<const double> high,
          bool gray);

  size_t variables() const { return offsets_.size(); }
  size_t bits() const { return bits_; }
  size_t words() const { return divide_up(bits_, 64); }

  // From the packed genomes that `rows` names to rows of variables().
  void decode(const u64* genomes, const i64* rows, size_t count, double* values) const;

 private:
  std::vector<size_t> offsets_;
  // By variable, repeated past the end so that a vector may start at any of them.
  std::vector<u64> unused_;
  std::vector<double> low_, high_, steps_;
  size_t bits_ = 0;
  size_t quick_ = 0;  // The first variables, each of which one unaligned load can read.
  bool gray_;
};

}  // namespace gamete
