#include "kernels/pixels.hpp"

#include <atomic>

#include "kernels/costs.hpp"

namespace gamete {
namespace {

constexpr size_t kIndividuals = PixelGA::kIndividuals, kPairs = kIndividuals / 2;
constexpr size_t kPerBlock = PixelGA::kPixelsPerBlock, kPerVector = 2 * kLanes;
constexpr size_t kLargestTournament = 16, kHitsPerDraw = 4, kHitDraws = Hits::kMost / kHitsPerDraw;
constexpr u32 kBits = PixelGA::kBits, kGenome = low_bits(kBits);

// A pixel's random word for one purpose. Both keys are well mixed already, so two rounds suffice.
GAMETE_INLINE U32 random_word(U32 pixel_keys, u32 stream) {
  U32 x = (pixel_keys ^ stream) * 0x7FEB352D;
  x = (x ^ x >> 15) * 0x846CA68B;
  return x ^ x >> 16;
}

// `rival` where its distance is smaller, so that a tie keeps `own`.
GAMETE_INLINE U32 better_of(U32 own, U32 rival) {
  return (I32)(rival | kGenome) < (I32)own ? rival : own;
}

GAMETE_INLINE U32 with_distance(U32 genomes, U32 targets) {
  // The product sums the three low bytes' counts into the top byte.
  const U32 counted =
      (U32)popcount_bytes((U64)(genomes ^ targets)) * (U32)pinned((U64)(U32{} + 0x01010100));
  return (U32)choose((U64)(U32{} + kGenome), (U64)genomes, (U64)counted);
}

// What all pixels share in a generation: the tournaments' entrants, and a key for each draw.
struct Streams {
  u32 entrants[kIndividuals][kLargestTournament];
  u32 sample[kIndividuals], select[kIndividuals], sites[kIndividuals];
  u32 whether_to_cross[kPairs], cross[kPairs], mutate[kHitDraws * kIndividuals];

  explicit Streams(u64 key) {
    const auto fill = [&](auto& streams, Purpose purpose) {
      for (size_t i = 0; i < std::size(streams); ++i) streams[i] = u32(draw(key, purpose, i));
    };
    fill(sample, Purpose::sample), fill(select, Purpose::select), fill(sites, Purpose::sites);
    fill(whether_to_cross, Purpose::whether_to_cross), fill(cross, Purpose::cross);
    fill(mutate, Purpose::mutate);
    for (size_t i = 0; i < kIndividuals; ++i) {
      const u64 word = draw(key, Purpose::shuffle, i);
      for (size_t k = 0; k < kLargestTournament; ++k) entrants[i][k] = word >> 4 * k & 15;
    }
  }
};

// Makes the children of one vector of pixels. Each step is a short loop over the individuals, so
// that its choice of operator is made once.
class PixelBreeder {
 public:
  PixelBreeder(const Plan& plan, u64 key)
      : plan_(plan),
        crossover_(plan.recipes[0].crossover),
        mutation_(plan.recipes[0].mutation),
        streams_(key) {}

  GAMETE_INLINE void sample(U32 keys) {
    for (size_t i = 0; i < kIndividuals; ++i) children[i] = random_word(keys, streams_.sample[i]);
  }

  GAMETE_INLINE void breed(const u32* cells, U32 keys) {
    plan_.selection.kind == Selection::Kind::tournament ? hold_tournaments(cells)
                                                        : spin_wheels(cells, keys);
    cross(keys);
    mutation_.hits ? flip_at_rate(keys) : flip_one(keys);
  }

  U32 children[kIndividuals];

 private:
  // True in a share of the lanes, from the top 24 bits of a word.
  static GAMETE_INLINE I32 happens(U32 word, double share) {
    return (I32)(word >> 8) < int(share * 0x1p24);
  }

  GAMETE_INLINE void hold_tournaments(const u32* cells) {
    const auto hold = [&](auto size) GAMETE_INLINE_LAMBDA {
      for (size_t i = 0; i < kIndividuals; ++i) {
        U32 winner = load<U32>(cells + kPerBlock * streams_.entrants[i][0]);
        for (size_t k = 1; k < size; ++k)
          winner = better_of(winner, load<U32>(cells + kPerBlock * streams_.entrants[i][k]));
        children[i] = winner;
      }
    };
    const size_t size = plan_.selection.size;
    size == 3 ? hold(std::integral_constant<size_t, 3>()) : hold(size);
  }

  GAMETE_INLINE void spin_wheels(const u32* cells, U32 keys) {
    U32 ends[kIndividuals], total{};
    for (size_t i = 0; i < kIndividuals; ++i)
      ends[i] = total += kBits - (load<U32>(cells + kPerBlock * i) >> kBits);
    // Where every score is 0, all are equally likely.
    for (u32 i = 0; i < kIndividuals; ++i) ends[i] = total == 0 ? U32{} + (i + 1) : ends[i];
    for (size_t i = 0; i < kIndividuals; ++i) {
      const U32 pointer =
          (random_word(keys, streams_.select[i]) >> 9) * ends[kIndividuals - 1] >> 23;
      U32 winner = load<U32>(cells + kPerBlock * (kIndividuals - 1));
      for (size_t k = kIndividuals - 1; k-- > 0;)
        winner = (I32)pointer < (I32)ends[k] ? load<U32>(cells + kPerBlock * k) : winner;
      children[i] = winner;
    }
  }

  GAMETE_INLINE void cross(U32 keys) {
    const bool uniform = crossover_.kind == Crossover::Kind::uniform;
    const double rate = crossover_.rate;
    for (size_t pair = 0; pair < kPairs; ++pair) {
      const U32 word = random_word(keys, streams_.cross[pair]);
      U32 exchanged = uniform ? word : ~U32{} << (1 + ((word >> 8) * (kBits - 1) >> 24));
      if (rate < 1)
        exchanged &= (U32)happens(random_word(keys, streams_.whether_to_cross[pair]), rate);
      exchanged &= children[2 * pair] ^ children[2 * pair + 1];
      children[2 * pair] ^= exchanged, children[2 * pair + 1] ^= exchanged;
    }
  }

  GAMETE_INLINE void flip_one(U32 keys) {
    const double share = mutation_.rate;
    for (size_t pair = 0; pair < kPairs; ++pair) {
      U32 rest = random_word(keys, streams_.mutate[pair]);
      for (size_t i = 2 * pair; i < 2 * pair + 2; ++i) {
        const U32 bit = (U32{} + 1) << next_place(rest);
        children[i] ^=
            share < 1 ? bit & (U32)happens(random_word(keys, streams_.sites[i]), share) : bit;
      }
    }
  }

  // A Poisson number of hits at uniform places, as in `Hits`.
  GAMETE_INLINE void flip_at_rate(U32 keys) {
    for (size_t i = 0; i < kIndividuals; ++i) {
      const auto luck = (I32)(random_word(keys, streams_.sites[i]) >> 1);
      const auto has = [&](size_t hit) GAMETE_INLINE_LAMBDA {
        return luck > int((mutation_.hits->threshold(hit) - 1) >> 1);
      };
      U32 child = children[i];
      for (size_t word = 0; word == 0 || (word < kHitDraws && any((U64)has(word * kHitsPerDraw)));
           ++word) {
        U32 rest = random_word(keys, streams_.mutate[word * kIndividuals + i]);
        for (size_t k = 0; k < kHitsPerDraw; ++k)
          child ^= ((U32{} + 1) << next_place(rest)) & (U32)has(word * kHitsPerDraw + k);
      }
      children[i] = child;
    }
  }

  // A bit's number, from the low 27 bits. What is left there serves for the next.
  static GAMETE_INLINE U32 next_place(U32& rest) {
    rest = (rest & u32(low_bits(27))) * (U32)pinned((U64)(U32{} + kBits));
    return rest >> 27;
  }

  const Plan& plan_;
  const Crossover& crossover_;
  const Mutation& mutation_;
  const Streams streams_;
};

u64 sum_of(const u32* values, size_t count, int shift) {
  u64 total = 0;
  for (size_t i = 0; i < count; ++i) total += values[i] >> shift;
  return total;
}

}  // namespace

bool PixelGA::suits(const Plan& plan) {
  const auto& [crossover, mutation, parts] = plan.recipes[0];
  const Selection& selection = plan.selection;
  const bool selects =
      selection.kind == Selection::Kind::tournament
          ? selection.size <= kLargestTournament
          : selection.kind == Selection::Kind::roulette && !selection.squared && !selection.offset;
  return plan.layout.family == Family::bits && plan.layout.genes == kBits && !plan.layout.ones &&
         plan.population == kIndividuals && plan.elites <= 1 && plan.generational() && selects &&
         (crossover.kind == Crossover::Kind::uniform ||
          crossover.kind == Crossover::Kind::one_point) &&
         (mutation.hits || mutation.per_child == 1);
}

PixelGA::PixelGA(const Plan& plan, Block* blocks, std::span<u32> pixels,
                 const std::optional<Record>& record, const u32* targets, u64 key, u64 first_pixel,
                 int close_enough)
    : plan_(plan),
      blocks_(blocks),
      pixels_(pixels),
      record_(record),
      key_(key),
      close_enough_(close_enough),
      left_(pixels.size()) {
  for (auto* by_slot : {&keys_, &targets_, &best_, &leaders_, &worst_, &distances_})
    by_slot->resize(round_up(left_, kPerBlock));
  for (size_t slot = 0; slot < left_; ++slot) {
    keys_[slot] = u32(subkey(key, first_pixel + pixels[slot]));
    targets_[slot] = targets[pixels[slot]] & kGenome;
  }
  if (record && left_)
    generation_ = *std::max_element(record->generation, record->generation + left_);
  recorded_ = generation_;
  if (!generation_) return;
  for (size_t slot = 0; slot < left_; ++slot) {
    const u32 best = u32(record->best_genome[pixels[slot]]) & kGenome;
    best_[slot] = u32(std::popcount(best ^ targets_[slot])) << kBits | best;
    leaders_[slot] = ~u32{0};
    for (const auto& cells : blocks[slot / kPerBlock].cells) {
      if (const u32 cell = cells[slot % kPerBlock]; (cell | kGenome) < leaders_[slot])
        leaders_[slot] = cell;
    }
  }
  retire_finished();
}

size_t PixelGA::step(double* totals, ThreadGroup& group) {
  const Uninterrupted whole(group.caller);
  const u64 key = subkey(subkey(key_, ~u64{0}), u64(generation_));
  const bool first = generation_ == 0, elitist = plan_.elites;
  std::atomic<u64> lowest{0}, all{0}, highest{0};
  group.share(divide_up(left_, kPerBlock), 4.0 * kPerBlock, [&](size_t begin, size_t end, Worker&) {
    PixelBreeder breeder(plan_, key);
    begin *= kPerBlock, end = std::min(left_, end * kPerBlock);
    for (size_t slot = begin; slot < end; slot += kPerVector) {
      u32* const cells = blocks_[slot / kPerBlock].cells[0] + slot % kPerBlock;
      const U32 keys = load<U32>(&keys_[slot]), targets = load<U32>(&targets_[slot]);
      first ? breeder.sample(keys) : breeder.breed(cells, keys);
      if (elitist && !first) breeder.children[kIndividuals - 1] = load<U32>(&leaders_[slot]);
      // The last vector may reach into the slots of pixels that have stopped.
      const I32 live = (I32)(lane_numbers() * 0x200000002 + (u64{1} << 32)) < int(end - slot);
      const bool full = end - slot >= kPerVector;
      U32 leader = U32{} + u32(low_bits(31)), worst{}, distances{};
      for (size_t i = 0; i < kIndividuals; ++i) {
        const U32 cell = with_distance(breeder.children[i], targets);
        store(cells + kPerBlock * i, full ? cell : live ? cell : load<U32>(cells + kPerBlock * i));
        leader = better_of(leader, cell), worst = cell > worst ? cell : worst;
        distances += cell >> kBits;
      }
      const U32 best = load<U32>(&best_[slot]);
      store(&best_[slot], first ? leader : live ? better_of(best, leader) : best);
      store(&leaders_[slot], leader), store(&worst_[slot], worst),
          store(&distances_[slot], distances);
    }
    lowest += sum_of(&leaders_[begin], end - begin, kBits);
    all += sum_of(&distances_[begin], end - begin, 0);
    highest += sum_of(&worst_[begin], end - begin, kBits);
  });
  ++generation_;
  const auto perfect = double((left_ + unrecorded_.pixels) * kBits);
  totals[0] = double(lowest + unrecorded_.lowest) - perfect;
  totals[1] = double(all + unrecorded_.all) / kIndividuals - perfect;
  totals[2] = double(highest + unrecorded_.highest) - perfect;
  totals[3] = double(left_) * double(spent_by_each()) + double(unrecorded_.spent);
  totals[4] = kNaN;
  retire_finished();
  return left_;
}

u64 PixelGA::spent_by_each() const {
  return kIndividuals + u64(generation_ - 1) * plan_.children();
}

// From the end, so that the pixel that fills a gap has been looked at.
void PixelGA::retire_finished() {
  const int too_far = (close_enough_ + 1) * (1 << kBits);
  constexpr size_t kAtOnce = 64;
  for (size_t end = left_, first; end > 0; end = first) {
    first = (end - 1) / kAtOnce * kAtOnce;
    u64 finished = 0;
    for (size_t slot = first; slot < end; slot += kPerVector)
      finished |= u64{bits_of(load<I32>(&best_[slot]) < too_far)} << (slot - first);
    for (finished &= low_bits(end - first); finished; finished ^= std::bit_floor(finished))
      retire(first + size_t(std::bit_width(finished)) - 1);
  }
}

void PixelGA::retire(size_t slot) {
  const size_t last = --left_;
  u32* const gap = blocks_[slot / kPerBlock].cells[0] + slot % kPerBlock;
  u32* const filler = blocks_[last / kPerBlock].cells[0] + last % kPerBlock;
  if (record_) {
    record_slot(slot);
    for (size_t i = 0; i < kIndividuals; ++i) std::swap(gap[kPerBlock * i], filler[kPerBlock * i]);
  } else {
    ++unrecorded_.pixels, unrecorded_.spent += spent_by_each();
    unrecorded_.lowest += leaders_[slot] >> kBits, unrecorded_.highest += worst_[slot] >> kBits;
    unrecorded_.all += distances_[slot];
    for (size_t i = 0; i < kIndividuals; ++i) gap[kPerBlock * i] = filler[kPerBlock * i];
  }
  std::swap(pixels_[slot], pixels_[last]), std::swap(best_[slot], best_[last]);
  for (auto* by_slot : {&keys_, &targets_, &leaders_, &worst_, &distances_})
    (*by_slot)[slot] = (*by_slot)[last];
}

i64 PixelGA::paint(u8* colours) const {
  const std::span<const u32> pixels = pixels_, best = best_;
  for (size_t slot = 0; slot < pixels.size(); ++slot) {
    if (pixels[slot] < pixels.size())
      std::memcpy(colours + 3 * size_t{pixels[slot]}, &best[slot], 3);
  }
  return i64(sum_of(best.data(), size(), kBits)) - i64(size() * kBits);
}

void PixelGA::update_record() const {
  for (size_t slot = 0; record_ && slot < left_; ++slot) record_slot(slot);
}

void PixelGA::record_slot(size_t slot) const {
  const Record& record = *record_;
  const size_t run = pixels_[slot];
  if (generation_ == recorded_ || run >= record.runs) return;
  const auto score = [](u32 cell) { return -double(int(kBits - (cell >> kBits))); };
  const i64 spent = i64(spent_by_each());
  record.best_genome[run] = best_[slot] & kGenome;
  record.best_score[run] = score(best_[slot]);
  record.generation[run] = generation_;
  record.evaluations[run] = spent;
  double* const summary = record.summary + run * record.summary_size();
  summary[0] = score(leaders_[slot]);
  summary[1] = double(int(distances_[slot])) / kIndividuals - kBits;
  summary[2] = score(worst_[slot]);
  summary[3] = double(spent);
}

}  // namespace gamete
