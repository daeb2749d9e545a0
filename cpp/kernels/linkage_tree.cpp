#include "kernels/linkage_tree.hpp"

#include <numeric>
#include <span>

#include "kernels/costs.hpp"
#include "kernels/genes.hpp"
#include "support/linear.hpp"

namespace gamete {
namespace {

// Groups are compared only within blocks of this many, so that the cost stays linear past it.
constexpr size_t kBlock = 2048;

// For each gene, a bit per genome: whether it differs from the gene's commonest symbol, as found by
// Boyer and Moore's vote.
u64* patterns_of(const Layout& layout, const u64* genomes, size_t count, Frame& frame) {
  const size_t genes = layout.genes, words = divide_up(count, 64), stride = layout.words();
  u64* const patterns = frame.zeros<u64>(genes * words);
  for (size_t gene = 0; gene < genes; ++gene) {
    u64 common = 0, lead = 0;
    for (size_t k = 0; k < count; ++k) {
      const u64 symbol = gene_of(layout, genomes + k * stride, gene);
      common = lead ? common : symbol;
      lead += symbol == common ? 1 : ~u64{0};
    }
    for (size_t k = 0; k < count; ++k)
      patterns[gene * words + k / 64] |= u64{gene_of(layout, genomes + k * stride, gene) != common}
                                         << k % 64;
  }
  return patterns;
}

// Stretches of a linked list of genes.
struct Cluster {
  u32 head, tail, size;
};

// The squared correlation of every two patterns, negated so that the closest is the lowest.
void measure_distances(const u64* patterns, size_t count, const Cluster* groups, size_t size,
                       double* distances, Frame& frame) {
  const size_t words = divide_up(count, 64), padded = round_up(size, kWidestVector);
  u64* const columns = frame.zeros<u64>(words * padded);
  double *const ones = frame.zeros<double>(padded), *const weights = frame.zeros<double>(padded);
  for (size_t a = 0; a < size; ++a) {
    for (size_t word = 0; word < words; ++word)
      ones[a] +=
          std::popcount(columns[word * padded + a] = patterns[groups[a].head * words + word]);
    weights[a] = 1 / std::max(ones[a] * (double(count) - ones[a]), 1.0);
  }
  for (size_t a = 0; a < size; ++a) {
    fill(distances + a * padded, padded, [&](size_t b) GAMETE_INLINE_LAMBDA {
      U64 both{};
      for (size_t word = 0; word < words; ++word)
        both += popcount(load(columns + word * padded + b) & columns[word * padded + a]);
      const F64 covariance = double(count) * to_real(both) - ones[a] * at(ones, b);
      return -(covariance * covariance) * (weights[a] * at(weights, b));
    });
    distances[a * padded + a] = kInfinity;
  }
}

// Average linkage, by a chain of nearest neighbours. Calls merged(a, b) as b joins a.
template <class Merged>
void agglomerate(double* distances, size_t size, Frame& frame, Merged merged) {
  const size_t padded = round_up(size, kWidestVector);
  double* const leaves = frame.take<double>(size);
  size_t *const chain = frame.take<size_t>(size + 1), length = 0;
  std::fill_n(leaves, size, 1.0);
  for (size_t left = size; left > 1;) {
    if (!length)
      chain[length++] =
          size_t(std::find_if(leaves, leaves + size, [](double n) { return n > 0; }) - leaves);
    const size_t top = chain[length - 1], nearest = place_of_lowest(distances + top * padded, size);
    if (length < 2 ||
        distances[top * padded + nearest] < distances[top * padded + chain[length - 2]]) {
      chain[length++] = nearest;
      continue;
    }
    const size_t a = std::min(top, chain[length - 2]), b = std::max(top, chain[length - 2]);
    double *const kept = distances + a * padded, *const gone = distances + b * padded;
    const double share = leaves[b] / (leaves[a] + leaves[b]);
    // Rounding must not make the union closer to any other than both its halves were.
    fill(kept, padded, [&](size_t i) GAMETE_INLINE_LAMBDA {
      return max((1 - share) * at(kept, i) + share * at(gone, i), min(at(kept, i), at(gone, i)));
    });
    leaves[a] += leaves[b], leaves[b] = 0;
    for (size_t other = 0; other < size; ++other) {
      if (leaves[other] > 0)
        distances[other * padded + a] = kept[other], distances[other * padded + b] = kInfinity;
    }
    merged(a, b);
    length -= 2, --left;
  }
}

}  // namespace

size_t learn_linkage(const Layout& layout, const u64* genomes, size_t count, u32* order,
                     u32* clusters, Scratch& scratch) {
  Frame frame(scratch);
  const size_t genes = layout.genes, words = divide_up(count, 64);
  const u64* const patterns = patterns_of(layout, genomes, count, frame);
  const auto pattern = [&](u32 gene) { return std::span(patterns + gene * words, words); };
  // Genes with the same pattern are one group from the start, which saves most of the work while
  // the population is small.
  u32 *const next = frame.take<u32>(genes), *const places = frame.take<u32>(genes);
  Cluster *const groups = frame.take<Cluster>(genes), *const found = frame.take<Cluster>(2 * genes);
  std::iota(order, order + genes, 0);
  std::stable_sort(order, order + genes, [&](u32 a, u32 b) {
    return std::ranges::lexicographical_compare(pattern(a), pattern(b));
  });
  size_t group_count = 0, total = 0, placed = 0;
  for (size_t k = 0; k < genes; ++k) {
    if (!k || !std::ranges::equal(pattern(order[k]), pattern(order[k - 1])))
      groups[group_count++] = {order[k], order[k], 0};
    Cluster& group = groups[group_count - 1];
    next[group.tail] = order[k], group.tail = order[k], ++group.size;
  }
  std::ranges::sort(groups, groups + group_count, {}, &Cluster::head);
  for (size_t first = 0; first < group_count; first += kBlock) {
    Frame own(scratch);
    Cluster* const block = groups + first;
    const size_t size = std::min(kBlock, group_count - first);
    double* const distances = own.take<double>(size * round_up(size, kWidestVector));
    measure_distances(patterns, count, block, size, distances, own);
    total = size_t(std::copy_n(block, size, found + total) - found);
    agglomerate(distances, size, own, [&](size_t a, size_t b) {
      next[block[a].tail] = block[b].head;
      found[total++] = block[a] = {block[a].head, block[b].tail, block[a].size + block[b].size};
    });
    for (u32 k = 0, gene = block->head; k < block->size; ++k, gene = next[gene])
      order[places[gene] = u32(placed++)] = gene;
  }
  total = size_t(
      std::remove_if(found, found + total, [&](Cluster one) { return one.size == genes; }) - found);
  std::ranges::stable_sort(found, found + total, {}, &Cluster::size);
  for (size_t k = 0; k < total; ++k)
    clusters[2 * k] = places[found[k].head], clusters[2 * k + 1] = found[k].size;
  return total;
}

}  // namespace gamete
