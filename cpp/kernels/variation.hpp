// A recipe's operators on any layout: part by part where it has parts, and keeping a subset's size.
#pragma once

#include "kernels/crossover.hpp"
#include "kernels/mutation.hpp"

namespace gamete {

struct Recipe {
  Crossover crossover;
  Mutation mutation;
  std::vector<Recipe> parts;  // One for each part of the layout, in place of those two.
};

void cross(const Recipe& recipe, const Layout& layout, const Pairs& pairs, Scratch& scratch);
void mutate(const Recipe& recipe, const Layout& layout, const Rows& rows, Scratch& scratch);

// Sets or clears random bits until the subset has its size. With `pool`, only bits that are in it.
void resize_subset(const Layout& layout, u64* genome, const u64* pool, u64 key, Scratch& scratch);

}  // namespace gamete
