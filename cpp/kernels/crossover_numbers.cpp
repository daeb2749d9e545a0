#include "kernels/crossover.hpp"
#include "kernels/numbers.hpp"

namespace gamete {
namespace {

struct Children {
  F64 left, right;
};

// Calls make(gene, genes, a, b) along a pair's vectors of genes.
template <class Make>
GAMETE_INLINE void combine(const Layout& layout, const Pairs& pairs, size_t pair, Make make) {
  const u64 *const left = pairs.left[pair], *const right = pairs.right[pair];
  u64 *const left_child = pairs.left_child[pair], *const right_child = pairs.right_child[pair];
  // A large population is not in the caches, so rows are fetched a few pairs ahead.
  const size_t later = std::min(pair + 3, pairs.count - 1);
  const u64* const soon[] = {pairs.left[later], pairs.right[later], pairs.left_child[later],
                             pairs.right_child[later]};
  for (size_t gene = 0, genes = layout.genes; gene < genes; gene += kLanes) {
    const size_t lanes = genes - gene;
    for (auto* row : soon) __builtin_prefetch(row + gene);
    const Children children =
        make(gene, NumberGenes(layout, gene), load_first<F64>(left + gene, lanes),
             load_first<F64>(right + gene, lanes));
    store_first(left_child + gene, children.left, lanes);
    store_first(right_child + gene, children.right, lanes);
  }
}

// Deb and Agrawal (1995). Each gene takes part with probability 1/2, and its two new values go
// to the children in either order.
void simulated_binary(double eta, const Layout& layout, const Pairs& pairs, size_t pair) {
  constexpr size_t kAhead = 8;  // Vectors whose spreads are found together.
  const double power = 1 / (eta + 1);
  const u64 key = pairs.keys[pair];
  U64 words[kAhead];
  F64 spreads[kAhead];
  // Short loops: in one, the chain of dependent steps outruns the processor's look-ahead.
  const auto find_spreads = [&](size_t gene) GAMETE_INLINE_LAMBDA {
    const size_t vectors = std::min(kAhead, divide_up(layout.genes - gene, kLanes));
    for (size_t v = 0; v < vectors; ++v) words[v] = draws(key, Purpose::cross, gene + v * kLanes);
    for (size_t v = 0; v < vectors; ++v) {
      const F64 u = unit(words[v]);
      spreads[v] = log(2.0 * min(u, 1.0 - u)) * (u < 0.5 ? splat(power) : splat(-power));
    }
    for (size_t v = 0; v < vectors; ++v) spreads[v] = exp(spreads[v]);
  };
  combine(layout, pairs, pair,
          [&](size_t gene, const NumberGenes& genes, F64 a, F64 b) GAMETE_INLINE_LAMBDA {
            const size_t v = gene / kLanes % kAhead;
            if (v == 0) find_spreads(gene);
            const Mask keeps = (words[v] & 1) == 0, swaps = (words[v] & 2) != 0;
            const F64 first = swaps ? b : a, second = swaps ? a : b;
            const F64 middle = 0.5 * (a + b), reach = spreads[v] * (0.5 * (first - second));
            return Children{keeps ? a : genes.nearest_allowed(middle + reach, first),
                            keeps ? b : genes.nearest_allowed(middle - reach, second)};
          });
}

// BLX-alpha (Eshelman and Schaffer, 1993).
void blend(double alpha, const Layout& layout, const Pairs& pairs, size_t pair) {
  const u64 key = pairs.keys[pair];
  combine(layout, pairs, pair,
          [&](size_t gene, const NumberGenes& genes, F64 a, F64 b) GAMETE_INLINE_LAMBDA {
            const auto child = [&](size_t position) GAMETE_INLINE_LAMBDA {
              const F64 u = unit(draws(key, Purpose::cross, position));
              return genes.nearest_allowed(a + (u * (1 + 2 * alpha) - alpha) * (b - a),
                                           u < 0.5 ? a : b);
            };
            return Children{child(gene), child(layout.genes + gene)};
          });
}

// Storn and Price (1997), with binomial crossover; `greedy` is Zhang and Sanderson's (2009)
// current-to-best form, towards the mate.
class Trial {
 public:
  Trial(const Crossover& crossover, const Layout& layout, const Pairs& pairs, size_t pair,
        size_t side)
      : crossover_(crossover), layout_(layout), key_(pairs.keys[pair]), side_(side) {
    const Lineage& lineage = pairs.lineage;
    const i64 first = std::min(lineage.left[pair], lineage.right[pair]);
    const i64 last = std::max(lineage.left[pair], lineage.right[pair]);
    // The donors differ from each other and, if the population has room, from both parents.
    const size_t parents = lineage.size < 4 ? 0 : first == last ? 1 : 2;
    const Couple donors(draw(key_, Purpose::donors, 3 * side), lineage.size - parents);
    const auto row = [&](size_t slot) {
      slot += parents > 0 && slot >= size_t(first);
      slot += parents > 1 && slot >= size_t(last);
      return lineage.population[pair] + slot * lineage.words;
    };
    plus_ = row(donors.first), minus_ = row(donors.second);
    weight_ = crossover.weight_low + unit(draw(key_, Purpose::donors, 3 * side + 1)) *
                                         (crossover.weight_high - crossover.weight_low);
    forced_ = below(draw(key_, Purpose::donors, 3 * side + 2), layout.genes);
  }

  GAMETE_INLINE F64 at(size_t gene, const NumberGenes& genes, F64 own, F64 mate) const {
    const F64 plus = load_first<F64>(plus_ + gene, layout_.genes - gene);
    const F64 minus = load_first<F64>(minus_ + gene, layout_.genes - gene);
    const F64 base = crossover_.greedy ? own + weight_ * (mate - own) : mate;
    F64 value = base + weight_ * (plus - minus);
    // Past a bound, go halfway to it: clipping would pile the population up there.
    value = value < genes.low ? 0.5 * (own + genes.low) : value;
    value = value > genes.high ? 0.5 * (own + genes.high) : value;
    const F64 u = unit(draws(key_, Purpose::cross, side_ * layout_.genes + gene));
    const Mask taken = (u < crossover_.gene_rate) | (lane_numbers() + gene == forced_);
    return taken ? genes.nearest_allowed(value, plus == minus ? mate : plus) : own;
  }

 private:
  const Crossover& crossover_;
  const Layout& layout_;
  u64 key_;
  size_t side_, forced_;
  const u64 *plus_, *minus_;
  double weight_;
};

void differential(const Crossover& crossover, const Layout& layout, const Pairs& pairs,
                  size_t pair) {
  const bool both = pairs.both;
  const Trial first(crossover, layout, pairs, pair, 0);
  const Trial second = both ? Trial(crossover, layout, pairs, pair, 1) : first;
  combine(layout, pairs, pair,
          [&](size_t gene, const NumberGenes& genes, F64 a, F64 b) GAMETE_INLINE_LAMBDA {
            return Children{first.at(gene, genes, a, b), both ? second.at(gene, genes, b, a) : b};
          });
}

}  // namespace

void cross_numbers(const Crossover& crossover, const Layout& layout, const Pairs& pairs,
                   const i64* chosen, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const auto pair = size_t(chosen[i]);
    if (crossover.kind == Crossover::Kind::sbx) {
      simulated_binary(crossover.eta, layout, pairs, pair);
    } else if (crossover.kind == Crossover::Kind::blend) {
      blend(crossover.alpha, layout, pairs, pair);
    } else {
      differential(crossover, layout, pairs, pair);
    }
  }
}

}  // namespace gamete
