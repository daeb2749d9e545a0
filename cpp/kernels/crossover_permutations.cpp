// A child is made of `own`, with help from `mate`.
#include <numeric>
#include <span>

#include "kernels/crossover.hpp"
#include "support/random.hpp"
#include "support/simd_sets.hpp"

namespace gamete {
namespace {

struct Parents {
  const Item *own, *mate;
  size_t length;
  u64 key;
  size_t side;
};

// For a `Couple`. Both children of a pair have the same segment, of at least two genes.
u64 segment_draw(u64 key) { return draw(key, Purpose::cross); }

GAMETE_INLINE void copy_items(Item* to, const Item* from, size_t count) {
  std::memcpy(to + count - 1, from + count - 1, sizeof(u32));
  copy_words(to, from, count / 2);
}

void find_places(const Item* order, size_t length, u32* places) {
  for (size_t i = 0; i < length; ++i) places[order[i]] = u32(i);
}

// The segment from `own`, and around it the `others`, which begin at its end and wrap round.
GAMETE_INLINE void surround(const Item* own, size_t begin, size_t end, size_t length,
                            const u32* others, Item* child) {
  const u32 *const after = others - end, *const before = after + length;
  const auto first = int(begin), last = int(end) - 1, items = int(length);
  auto places = (I32)(lane_numbers() * 0x200000002 + (u64{1} << 32));
  by_vectors(divide_up(length, 2), [&](size_t word, size_t lanes) GAMETE_INLINE_LAMBDA {
    const size_t i = 2 * word;
    const U32 same = (U32)load_first(own + i, lanes);
    const U32 later = ((places > last) & (places < items)) ? load<U32>(after + i) : same;
    store_first(child + i, (U64)(places < first ? load<U32>(before + i) : later), lanes);
    places += 2 * kLanes;
  });
}

// What `list_others` does, at any length. Siblings take each step in turn, so that neither waits
// to read what it has just written.
void list_others_by_marks(const u32* const* parents, size_t sides, size_t length, size_t begin,
                          size_t end, u32* const* lists, Scratch& scratch) {
  Frame frame(scratch);
  u8* const kept[] = {frame.take<u8>(length), frame.take<u8>(length)};
  u32* const offered[] = {frame.take<u32>(2 * length), frame.take<u32>(2 * length)};
  const Item *const left = parents[0], *const right = parents[1];
  for (size_t i = 0; i < length; i += sizeof(U64))
    store(kept[0] + i, pinned(U64{})), store(kept[1] + i, U64{});
  for (size_t i = begin; i < end; ++i) kept[0][left[i]] = 1, kept[1][right[i]] = 1;
  // The other passes are over a whole genome: one that ends at a random place is mispredicted.
  for (size_t side = 0; side < sides; ++side) {
    copy_items(offered[side], parents[1 - side], length);
    copy_items(offered[side] + length, parents[1 - side], length);
  }
  for (size_t side = 0; side < sides; ++side)
    copy_unmarked(offered[side] + end, length, kept[side], length, lists[side]);
}

// Davis (1985): keep the segment, then take the other items in the mate's order, both reading
// and writing from the segment's end and wrapping round.
void order(size_t length, const Pairs pairs, std::span<const i64> chosen, Scratch& scratch) {
  const size_t sides = 1 + pairs.both;
  Frame frame(scratch);
  // Drawn ahead, so that a mispredicted branch on a draw need not wait for it.
  u64* const drawn = frame.take<u64>(chosen.size());
  for (size_t i = 0; i < chosen.size(); ++i) drawn[i] = segment_draw(pairs.keys[chosen[i]]);
  u32* const others[] = {frame.take<u32>(3 * length) + length,
                         frame.take<u32>(3 * length) + length};
  for (size_t i = 0; i < chosen.size(); ++i) {
    const i64 pair = chosen[i];
    const Couple segment(drawn[i], length);
    const size_t begin = segment.low(), end = segment.high() + 1;
    const u32* const parents[] = {reinterpret_cast<const u32*>(pairs.left[pair]),
                                  reinterpret_cast<const u32*>(pairs.right[pair])};
    if (!list_others(parents[0], parents[1], length, begin, end, others))
      list_others_by_marks(parents, sides, length, begin, end, others, scratch);
    for (size_t side = 0; side < sides; ++side) {
      u64* const child = (side ? pairs.right_child : pairs.left_child)[pair];
      surround(parents[side], begin, end, length, others[side], reinterpret_cast<u32*>(child));
    }
  }
}

// Goldberg and Lingle (1985): swap each of the mate's segment items into its place.
void partially_mapped(const Parents& parents, Item* child, Scratch& scratch) {
  const Couple segment(segment_draw(parents.key), parents.length);
  Frame frame(scratch);
  u32* places = frame.take<u32>(parents.length);
  copy_items(child, parents.own, parents.length);
  find_places(parents.own, parents.length, places);
  for (size_t i = segment.low(); i <= segment.high(); ++i) {
    const u32 wanted = parents.mate[i], displaced = child[i], from = places[wanted];
    child[from] = displaced, places[displaced] = from;
    child[i] = wanted, places[wanted] = u32(i);
  }
}

// Whitley, Starkweather and Fuquay (1989): go on to the neighbour, in either parent's cycle, that
// has the fewest neighbours left. Ties and dead ends are settled at random.
void edge_recombination(const Parents& parents, Item* child, Scratch& scratch) {
  const auto [own, mate, length, key, side] = parents;
  constexpr u32 kVisited = 1 << 20;
  const auto nobody = u32(length);
  Frame frame(scratch);
  auto* neighbours = frame.take<std::array<u32, 4>>(length);
  u32* degrees = frame.take<u32>(length + 1);
  u32 *unvisited = frame.take<u32>(length), *places = frame.take<u32>(length);
  for (size_t parent = 0; parent < 2; ++parent) {
    const Item* cycle = parent ? mate : own;
    for (size_t i = 0, before = length - 1; i < length; before = i++) {
      neighbours[cycle[i]][2 * parent] = cycle[before];
      neighbours[cycle[before]][2 * parent + 1] = cycle[i];
    }
  }
  for (size_t item = 0; item < length; ++item) {
    auto& near = neighbours[item];
    degrees[item] = 4;
    for (size_t k = 2; k < 4; ++k) {
      const bool repeated = int{near[k] == near[0]} | int{near[k] == near[1]};
      near[k] = repeated ? nobody : near[k];
      degrees[item] -= repeated;
    }
  }
  degrees[nobody] = 2 * kVisited;
  std::iota(unvisited, unvisited + length, 0);
  std::iota(places, places + length, 0);

  child[0] = own[0];
  for (size_t i = 1, left = length - 1; i < length; ++i, --left) {
    const u32 current = child[i - 1], last = unvisited[left];
    unvisited[places[current]] = last, places[last] = places[current];
    degrees[current] = 2 * kVisited;
    const u64 word = draw(key, Purpose::cross, side * length + i);
    u64 best = ~u64{0};
    for (size_t k = 0; k < 4; ++k) {
      const u32 near = neighbours[current][k];
      degrees[near] -= near != nobody;
      best = std::min(best, u64{degrees[near]} << 10 | (word >> (32 + 8 * k) & 255) << 2 | k);
    }
    child[i] = best >> 10 < kVisited ? neighbours[current][best & 3] : unvisited[below(word, left)];
  }
}

// After Tao and Michalewicz (1998): a chain of inversions, each of which gives the current item
// the neighbour that it has in the mate. It starts at an edge that the child lacks.
void inver_over(const Parents& parents, Item* child, Scratch& scratch) {
  constexpr size_t kLongestChain = 4;
  const auto [own, mate, length, key, side] = parents;
  Frame frame(scratch);
  u32 *places = frame.take<u32>(length), *next = frame.take<u32>(length);
  const u64 word = draw(key, Purpose::cross, side);
  const bool backwards = word >> 32 & 1;
  for (size_t i = 0, before = length - 1; i < length; before = i++) {
    next[mate[backwards ? i : before]] = mate[backwards ? before : i];
  }
  copy_items(child, own, length);
  find_places(own, length, places);
  const auto joined = [&](u32 item) {
    const size_t gap =
        std::max(places[item], places[next[item]]) - std::min(places[item], places[next[item]]);
    return gap == 1 || gap == parents.length - 1;
  };
  u32 item = u32(below(word, length));
  for (size_t tried = 1; tried < length && joined(item); ++tried) item = next[item];
  // Each cut is on the item's far side from the edge just made, which therefore stays.
  bool cuts_after = true;
  for (size_t link = 1 + below(word >> 33 << 1, kLongestChain); link > 0 && !joined(item); --link) {
    const size_t here = places[item], there = places[next[item]];
    const size_t begin = std::min(here, there) + cuts_after,
                 end = std::max(here, there) + cuts_after;
    reverse_items(child + begin, end - begin);
    for (size_t i = begin; i < end; ++i) places[child[i]] = u32(i);
    item = next[item], cuts_after = here < there;
  }
}

}  // namespace

void cross_permutations(const Crossover& crossover, const Layout& layout, const Pairs& pairs,
                        const i64* chosen, size_t count, Scratch& scratch) {
  using Kind = Crossover::Kind;
  const size_t length = layout.genes;
  if (crossover.kind == Kind::order) return order(length, pairs, {chosen, count}, scratch);
  const auto make = crossover.kind == Kind::partially_mapped ? partially_mapped
                    : crossover.kind == Kind::inver_over     ? inver_over
                                                             : edge_recombination;
  for (const i64 pair : std::span(chosen, count)) {
    const Item *const left = reinterpret_cast<const u32*>(pairs.left[pair]),
                      *const right = reinterpret_cast<const u32*>(pairs.right[pair]);
    for (size_t side = 0; side <= pairs.both; ++side) {
      u64* const child = (side ? pairs.right_child : pairs.left_child)[pair];
      child[layout.words() - 1] = 0;
      make({side ? right : left, side ? left : right, length, pairs.keys[pair], side},
           reinterpret_cast<u32*>(child), scratch);
    }
  }
}

}  // namespace gamete
