#include "kernels/pyramid.hpp"

#include <numeric>
#include <span>

#include "kernels/costs.hpp"
#include "kernels/genes.hpp"
#include "kernels/linkage_tree.hpp"
#include "kernels/sampling.hpp"
#include "support/random.hpp"

namespace gamete {
namespace {

constexpr i64 kNewcomer = -2, kHillClimbing = -1;
constexpr size_t kMostSymbolsTried = 8, kMostDonorsTried = 32;

class Ascent {
 public:
  Ascent(const Layout& layout, const Pyramid& pyramid, size_t number, u64 key, Scratch& scratch)
      : layout_(layout),
        pyramid_(pyramid),
        climber_(pyramid.climbers[number]),
        words_(layout.words()),
        tries_(std::min(alphabet_of(layout) - 1, kMostSymbolsTried)),
        key_(row_key(key, number)),
        genome_(pyramid.genomes + number * words_),
        candidate_(pyramid.candidates + number * words_),
        score_(pyramid.scores[number]),
        violation_(pyramid.violations[number]),
        scratch_(scratch) {}

  // Mixing also takes what is just as good, which lets it drift across plateaus.
  void judge(double score, double violation) {
    const Merit own(score_, violation_), rival(score, violation);
    const bool better = rival.beats(own), mixing = climber_.stage >= 0;
    if (climber_.stage <= kNewcomer || better || (mixing && !own.beats(rival))) {
      copy_words(genome_, candidate_, words_);
      score_ = score, violation_ = violation;
    }
    if (climber_.stage <= kNewcomer) return begin_hill_climbing();
    climber_.note = mixing ? climber_.note | i64{better} : better ? 1 : i64(u64(climber_.note) + 1);
  }

  void propose() {
    if (climber_.stage == kHillClimbing) {
      if (size_t(climber_.note) < layout_.genes * tries_) return change_a_gene();
      enter(0, true);
    }
    while (size_t(climber_.stage) < pyramid_.level_count && members(size_t(climber_.stage))) {
      if (mix_in_a_cluster(size_t(climber_.stage))) return;
      enter(size_t(climber_.stage) + 1, climber_.note != 0);
    }
    climber_.stage = kNewcomer;
    sample(layout_, key_, candidate_, 0, 1, scratch_);
  }

 private:
  size_t members(size_t level) const {
    return std::min(size_t(pyramid_.levels[level].added), pyramid_.places);
  }
  u64* member(size_t level, size_t place) const {
    return pyramid_.members + (level * pyramid_.places + place) * words_;
  }
  u32* tree(size_t level) const { return pyramid_.trees + level * 5 * layout_.genes; }

  // A stride that shares no factor with their number visits all the genes.
  void begin_hill_climbing() {
    const u64 drawn = draw(key_, Purpose::shuffle);
    size_t stride = 1 + below(drawn >> 32, layout_.genes);
    while (std::gcd(stride, layout_.genes) != 1) ++stride;
    climber_ = {kHillClimbing, 0, i64(below(drawn, layout_.genes)), i64(stride), 0};
  }

  void change_a_gene() {
    const size_t cursor = size_t(climber_.cursor), alphabet = alphabet_of(layout_);
    const size_t gene =
        (size_t(climber_.start) + cursor / tries_ * size_t(climber_.stride)) % layout_.genes;
    const size_t shift =
        tries_ + 1 == alphabet ? cursor % tries_ : below(draw(key_, Purpose::mutate), alphabet - 1);
    const u64 symbol = gene_of(layout_, genome_, gene);
    copy_words(candidate_, genome_, words_);
    toggle(layout_, candidate_, gene, symbol ^ shifted_symbol(symbol, 1 + shift, alphabet));
    climber_.cursor = i64(cursor + 1);
  }

  // Goes on to a level, and joins it if the genome is an advance that the pyramid does not have.
  void enter(size_t level, bool advanced) {
    climber_ = {i64(level), 0, 0, 0, 0};
    if (!advanced || level >= pyramid_.level_count || score_ != score_) return;
    for (size_t other = 0; other < pyramid_.level_count; ++other) {
      for (size_t place = 0; place < members(other); ++place) {
        if (same_words(member(other, place), genome_, words_)) return;
      }
    }
    Level& own = pyramid_.levels[level];
    const size_t added = size_t(own.added) + 1, before = size_t(own.learnt_from);
    copy_words(member(level, (added - 1) % pyramid_.places), genome_, words_);
    own.added = i64(added);
    // A few more members change little, and learning is dear.
    if (added < 2 || added <= before + std::min(before, pyramid_.places) / 8) return;
    own.learnt_from = own.added;
    own.clusters = i64(learn_linkage(layout_, member(level, 0), members(level), tree(level),
                                     tree(level) + layout_.genes, scratch_));
  }

  // Copies the next cluster from a member that differs there. False if no cluster is left.
  bool mix_in_a_cluster(size_t level) {
    const size_t genes = layout_.genes, donors = members(level);
    const u32 *const order = tree(level), *const clusters = order + genes;
    Frame frame(scratch_);
    u64* const mask = frame.take<u64>(words_);
    while (size_t(climber_.cursor) < std::min(size_t(pyramid_.levels[level].clusters), 2 * genes)) {
      const auto number = size_t(climber_.cursor++);
      const size_t first = clusters[2 * number],
                   end = std::min(first + clusters[2 * number + 1], genes);
      std::fill_n(mask, words_ + kLanes, 0);
      for (size_t k = first; k < end; ++k)
        toggle(layout_, mask, std::min<size_t>(order[k], genes - 1), low_bits(layout_.gene_bits));
      size_t place = below(draw(key_, Purpose::donors, level * 2 * genes + number), donors);
      for (size_t k = 0; k < std::min(donors, kMostDonorsTried);
           ++k, place = place + 1 < donors ? place + 1 : 0) {
        U64 differs{};
        by_vectors(words_,
                   [&, donor = member(level, place)](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
                     const U64 own = load_first(genome_ + i, lanes),
                               change = (own ^ load_first(donor + i, lanes)) & load(mask + i);
                     store_first(candidate_ + i, own ^ change, lanes);
                     differs |= change;
                   });
        if (any(differs)) return true;
      }
    }
    return false;
  }

  const Layout& layout_;
  const Pyramid& pyramid_;
  Climber& climber_;
  const size_t words_, tries_;
  const u64 key_;
  u64 *const genome_, *const candidate_;
  double &score_, &violation_;
  Scratch& scratch_;
};

}  // namespace

bool climb(const Layout& layout, const Pyramid& pyramid, u64 key, const double* scores,
           const double* violations, Scratch& scratch) {
  for (size_t number = 0; number < pyramid.climber_count; ++number) {
    Ascent ascent(layout, pyramid, number, key, scratch);
    if (scores) ascent.judge(scores[number], violations ? violations[number] : 0);
    ascent.propose();
  }
  const std::span<const Level> levels(pyramid.levels, pyramid.level_count);
  return levels.back().added > 0 || std::ranges::any_of(levels, [&](const Level& level) {
           return size_t(level.added) + pyramid.climber_count > pyramid.places;
         });
}

}  // namespace gamete
