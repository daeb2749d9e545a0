// The children of a strip of pixels, before they are scored.
//
// Each operator takes one individual, or one pair, along the whole strip. Such a loop is short,
// keeps its constants in registers, and has turns that do not wait for each other.
#pragma once

#include "kernels/pixels.hpp"
#include "support/simd_narrow.hpp"

namespace gamete::pixels {

inline constexpr size_t kIndividuals = PixelGA::kIndividuals, kPairs = kIndividuals / 2;
inline constexpr size_t kPerBlock = PixelGA::kPixelsPerBlock, kPerVector = 2 * kLanes;
inline constexpr size_t kLargestTournament = 16;
inline constexpr u32 kBits = PixelGA::kBits, kDistanceAt = PixelGA::kDistanceAt;
inline constexpr u32 kGenome = low_bits(kBits), kSpare = low_bits(kDistanceAt) ^ kGenome;

// As many pixels as have room in the first cache for their parents and children.
inline constexpr size_t kPerStrip = 256, kVectorsPerStrip = kPerStrip / kPerVector;

// The same in every lane. As a known constant, a factor would become slower shifts and sums.
GAMETE_INLINE U32 in_register(u32 value) { return (U32)pinned((U64)(U32{} + value)); }

// The first of the cells that have the least distance. Their spare bits number them, so that one
// comparison of whole cells decides; the winner keeps its number.
template <class... Cells>
GAMETE_INLINE U32 numbered_best(U32 first, Cells... rivals) {
  static_assert(sizeof...(rivals) < 1 << (kDistanceAt - kBits));
  auto best = (I32)first;
  u32 number = 0;
  for (const U32 rival : {rivals...}) {
    const auto numbered = (I32)(rival | ++number << kBits);
    best = numbered < best ? numbered : best;
  }
  return (U32)best;
}

template <class... Cells>
GAMETE_INLINE U32 first_best(Cells... cells) {
  return numbered_best(cells...) & ~kSpare;
}

// A random word for each pixel. The offset is drawn afresh, so one pixel's words are uniform and
// independent. The factor, also fresh, makes those of two pixels independent in their higher bits,
// and likewise in the higher bits of their low halves.
struct Stream {
  u32 factor, offset;

  GAMETE_INLINE U32 words(U32 pixel_keys) const { return pixel_keys * factor + offset; }
  GAMETE_INLINE U32 genomes(U32 pixel_keys) const { return words(pixel_keys) >> (32 - kBits); }

  // All ones where the word is above `bar`.
  GAMETE_INLINE U32 above(U32 pixel_keys, u32 bar) const {
    constexpr u32 kSign = u32{1} << 31;  // Only signed lanes compare in one instruction.
    return (U32)((I32)Stream{factor, offset ^ kSign}.words(pixel_keys) > int(bar ^ kSign));
  }

  // Two bits' numbers, one from each half of the word.
  GAMETE_INLINE std::array<U32, 2> places(U32 pixel_keys) const {
    const auto both = (U32)multiply_high((U16)words(pixel_keys), U16{} + u16{kBits});
    return {both & 0xFFFF, both >> 16};
  }
};

class Breeder {
 public:
  // `key` is the generation's, which all pixels share.
  Breeder(const Plan& plan, u64 key)
      : selection_(plan.selection),
        crossover_(plan.recipes[0].crossover),
        mutation_(plan.recipes[0].mutation),
        key_(key) {}

  // Takes up the pixels of `count` blocks, which have these random keys.
  void go_to(const PixelGA::Block* blocks, const u32* keys, size_t count) {
    blocks_ = blocks, keys_ = keys, count_ = count;
  }

  void sample() {
    for (size_t i = 0; i < kIndividuals; ++i) {
      const Stream stream = stream_for(Purpose::sample, i);
      along_strip([&](const Place& at)
                      GAMETE_INLINE_LAMBDA { at.child(i) = stream.genomes(at.keys()); });
    }
  }

  // The children after the first `count` may be left unmutated.
  void breed(size_t count) {
    selection_.kind == Selection::Kind::tournament ? hold_tournaments() : spin_wheels();
    crossover_.kind == Crossover::Kind::uniform ? cross<true>() : cross<false>();
    mutation_.hits ? flip_at_rate(count) : flip_one();
  }

  // By individual, then by vector of pixels. The top bytes mean nothing.
  U32 children[kIndividuals][kVectorsPerStrip];

 private:
  static constexpr size_t kVectorsPerBlock = kPerBlock / kPerVector;

  // One vector of the strip.
  struct Place {
    size_t number;
    const u32 *parents, *pixel_keys;
    U32* children;

    GAMETE_INLINE U32 keys() const { return load<U32>(pixel_keys); }
    GAMETE_INLINE U32 parent(size_t i) const { return load<U32>(parents + kPerBlock * i); }
    GAMETE_INLINE U32& child(size_t i) const { return children[kVectorsPerStrip * i]; }
  };

  GAMETE_INLINE Place place(size_t number) {
    return {number,
            blocks_[number / kVectorsPerBlock].cells[0] + number % kVectorsPerBlock * kPerVector,
            keys_ + number * kPerVector, children[0] + number};
  }

  template <class Visit>
  GAMETE_INLINE void along_strip(Visit visit) {
    const Place first = place(0);
#pragma GCC unroll 1
    for (size_t block = 0, count = count_; block < count; ++block) {
#pragma GCC unroll 4
      for (size_t k = 0; k < kVectorsPerBlock; ++k) {
        const size_t number = block * kVectorsPerBlock + k;
        visit(Place{number, first.parents + block * kIndividuals * kPerBlock + k * kPerVector,
                    first.pixel_keys + number * kPerVector, first.children + number});
      }
    }
  }

  GAMETE_INLINE Stream stream_for(Purpose purpose, size_t position) const {
    const u64 word = draw(key_, purpose, position);
    return {u32(word), u32(word >> 32)};
  }

  // Calls use(thin), where thin(bits, at, stream) keeps the bits in this share of the lanes.
  template <class Use>
  static GAMETE_INLINE void at_rate(double share, Use use) {
    if (!(share < 1))
      return use([](U32 bits, const Place&, Stream) GAMETE_INLINE_LAMBDA { return bits; });
    const u32 bar = ~u32(std::max(0.0, share) * 0x1p32);
    use([=](U32 bits, const Place& at, Stream stream)
            GAMETE_INLINE_LAMBDA { return bits & stream.above(at.keys(), bar); });
  }

  // Two rivals at a time. Meeting the last one again changes nothing.
  void hold_tournaments() {
    const size_t last = selection_.size - 1;
    for (size_t i = 0; i < kIndividuals; ++i) {
      const u64 entrants = draw(key_, Purpose::shuffle, i);
      const auto meet = [&](size_t k, auto leader) GAMETE_INLINE_LAMBDA {
        const size_t second = entrants >> 4 * std::min(k, last) & 15,
                     third = entrants >> 4 * std::min(k + 1, last) & 15;
        along_strip([&](const Place& at) GAMETE_INLINE_LAMBDA {
          at.child(i) = numbered_best(leader(at), at.parent(second), at.parent(third));
        });
      };
      meet(1, [&](const Place& at) GAMETE_INLINE_LAMBDA { return at.parent(entrants & 15); });
      for (size_t k = 3; k <= last; k += 2)
        meet(k, [&](const Place& at) GAMETE_INLINE_LAMBDA { return at.child(i) & ~kSpare; });
    }
  }

  void spin_wheels() {
    Stream streams[kIndividuals];
    for (size_t i = 0; i < kIndividuals; ++i) streams[i] = stream_for(Purpose::select, i);
    for (size_t number = 0; number < count_ * kVectorsPerBlock; ++number) {
      const Place at = place(number);
      U32 ends[kIndividuals], total{};
      for (size_t i = 0; i < kIndividuals; ++i)
        ends[i] = total += kBits - (at.parent(i) >> kDistanceAt);
      // Where every score is 0, all are equally likely.
      if (narrow_bits_of((I32)(total == 0))) {
        for (u32 i = 0; i < kIndividuals; ++i) ends[i] = total == 0 ? U32{} + (i + 1) : ends[i];
      }
      // Several pointers go round together, to share the loads.
      constexpr size_t kTogether = 4;
      for (size_t i = 0; i < kIndividuals; i += kTogether) {
        U32 pointers[kTogether], winners[kTogether];
        for (size_t k = 0; k < kTogether; ++k) {
          pointers[k] = (streams[i + k].words(at.keys()) >> 9) * ends[kIndividuals - 1] >> 23;
          winners[k] = at.parent(kIndividuals - 1);
        }
#pragma GCC unroll 3
        for (size_t rival = kIndividuals - 1; rival-- > 0;) {
          const U32 cell = at.parent(rival);
          for (size_t k = 0; k < kTogether; ++k)
            winners[k] = (I32)pointers[k] < (I32)ends[rival] ? cell : winners[k];
        }
        for (size_t k = 0; k < kTogether; ++k) at.child(i + k) = winners[k];
      }
    }
  }

  template <bool kUniform>
  void cross() {
    const U32 cuts = in_register(kBits - 1);
    at_rate(crossover_.rate, [&](auto thin) GAMETE_INLINE_LAMBDA {
      for (size_t pair = 0; pair < kPairs; ++pair) {
        const Stream where = stream_for(Purpose::cross, pair),
                     whether = stream_for(Purpose::whether_to_cross, pair);
        along_strip([&](const Place& at) GAMETE_INLINE_LAMBDA {
          const U32 bits = where.genomes(at.keys());
          const U32 first = at.child(2 * pair), second = at.child(2 * pair + 1);
          const U32 exchanged = kUniform ? bits : (U32{} + ~u32{1}) << (bits * cuts >> kBits);
          const U32 changes = thin(exchanged, at, whether) & (first ^ second);
          at.child(2 * pair) = first ^ changes, at.child(2 * pair + 1) = second ^ changes;
        });
      }
    });
  }

  void flip_one() {
    at_rate(mutation_.rate, [&](auto thin) GAMETE_INLINE_LAMBDA {
      for (size_t i = 0; i < kIndividuals; i += 2) {
        const Stream where = stream_for(Purpose::mutate, i / 2);
        const Stream whether[2] = {stream_for(Purpose::sites, i),
                                   stream_for(Purpose::sites, i + 1)};
        along_strip([&](const Place& at) GAMETE_INLINE_LAMBDA {
          const auto [first, second] = where.places(at.keys());
          const U32 flips[2] = {thin((U32{} + 1) << first, at, whether[0]),
                                thin((U32{} + 1) << second, at, whether[1])};
          at.child(i) ^= flips[0], at.child(i + 1) ^= flips[1];
        });
      }
    });
  }

  // A Poisson number of hits at uniform places, as in `Hits`. Few children have more than four.
  void flip_at_rate(size_t count) {
    const auto bar = [&](size_t hit) { return u32(mutation_.hits->threshold(hit) - 1); };
    for (size_t i = 0; i < count; ++i) {
      const Stream luck = stream_for(Purpose::sites, i);
      // Makes the function that deals four hits, and says whether a pixel has more.
      const auto dealer = [&](size_t hit) GAMETE_INLINE_LAMBDA {
        const Stream where[2] = {stream_for(Purpose::mutate, hit / 2 * kIndividuals + i),
                                 stream_for(Purpose::mutate, (hit / 2 + 1) * kIndividuals + i)};
        const u32 bars[5] = {bar(hit), bar(hit + 1), bar(hit + 2), bar(hit + 3), bar(hit + 4)};
        return [=](const Place& at) GAMETE_INLINE_LAMBDA {
          const U32 keys = at.keys();
          // Each hit inverts all bits from its place up, which saves masking it down to one.
          U32 tails{};
          for (size_t k = 0; k < 4; ++k)
            tails ^= luck.above(keys, bars[k]) << where[k / 2].places(keys)[k % 2];
          at.child(i) ^= tails ^ (tails + tails);
          return narrow_bits_of((I32)luck.above(keys, bars[4])) != 0;
        };
      };
      const auto deal = dealer(0);
      static_assert(kVectorsPerStrip <= 64);
      u64 with_more = 0;
      along_strip([&](const Place& at)
                      GAMETE_INLINE_LAMBDA { with_more |= u64{deal(at)} << at.number; });
      for (; with_more; with_more &= with_more - 1) {
        const Place at = place(size_t(std::countr_zero(with_more)));
        for (size_t hit = 4; hit < Hits::kMost && dealer(hit)(at);) hit += 4;
      }
    }
  }

  const Selection& selection_;
  const Crossover& crossover_;
  const Mutation& mutation_;
  const u64 key_;
  const PixelGA::Block* blocks_ = nullptr;
  const u32* keys_ = nullptr;
  size_t count_ = 0;
};

}  // namespace gamete::pixels
