#include "kernels/pixels.hpp"

#include <atomic>

#include "kernels/costs.hpp"
#include "kernels/pixel_breeder.hpp"

namespace gamete {
namespace {

using namespace pixels;

// Of distances, a few of which fit 32 bits: wider lanes would take twice as long.
u64 sum_of(const u32* values, size_t count, int shift) {
  constexpr size_t kAtOnce = 1 << 16;
  u64 total = 0;
  for (size_t first = 0; first < count; first += kAtOnce) {
    u32 part = 0;
    for (size_t i = first; i < std::min(count, first + kAtOnce); ++i) part += values[i] >> shift;
    total += part;
  }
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
    best_[slot] = u32(std::popcount(best ^ targets_[slot])) << kDistanceAt | best;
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
  std::atomic<u64> lowest{0}, all{0}, highest{0};
  group.share(divide_up(left_, kPerBlock), 4.0 * kPerBlock, [&](size_t begin, size_t end, Worker&) {
    Breeder breeder(plan_, key);
    begin *= kPerBlock, end = std::min(left_, end * kPerBlock);
    for (size_t slot = begin; slot < end; slot += kPerStrip) {
      const size_t count = std::min(kPerStrip, end - slot);
      breeder.go_to(blocks_ + slot / kPerBlock, &keys_[slot], divide_up(count, kPerBlock));
      generation_ ? breeder.breed(plan_.children()) : breeder.sample();
      if (generation_ && plan_.elites)
        std::memcpy(breeder.children[kIndividuals - 1], &leaders_[slot], count * sizeof(u32));
      settle(breeder, slot, count);
    }
    lowest += sum_of(&leaders_[begin], end - begin, kDistanceAt);
    all += sum_of(&distances_[begin], end - begin, 0);
    highest += sum_of(&worst_[begin], end - begin, kDistanceAt);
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

void PixelGA::settle(const Breeder& breeder, size_t first, size_t count) {
  // The product with this sums a lane's three low bytes where a cell has its distance.
  const U32 byte_summer = in_register(0x010101 << (kDistanceAt - 16));
  const auto settle_vector = [&](size_t done, auto keep) GAMETE_INLINE_LAMBDA {
    const size_t slot = first + done;
    u32* const cells = blocks_[slot / kPerBlock].cells[0] + slot % kPerBlock;
    const U32 targets = load<U32>(&targets_[slot]);
    // Tournaments read a strip in no order that the processor foresees, so fetch the next one now.
    const u32* const ahead = slot + kPerStrip < left_ ? cells + kPerStrip * kIndividuals : cells;
    I32 worst{};
    U64 wrong_by_byte{};
    const auto score = [&](size_t i) GAMETE_INLINE_LAMBDA {
      const U32 genome = (U32)pinned((U64)breeder.children[i][done / kPerVector]);
      const U64 wrong = popcount_bytes((U64)(genome ^ targets));
      const U32 cell = with_top_bytes(genome, (U32)wrong * byte_summer);
      keep(cells + kPerBlock * i, cell);
      __builtin_prefetch(ahead + kPerBlock * i);
      wrong_by_byte = pinned(wrong_by_byte + wrong);
      worst = (I32)pinned((U64)((I32)cell > worst ? (I32)cell : worst));
      return cell;
    };
    const auto best_of_four = [&](auto cell, size_t step, size_t i) GAMETE_INLINE_LAMBDA {
      const U32 four[4] = {cell(i), cell(i + step), cell(i + 2 * step), cell(i + 3 * step)};
      return (U32)pinned((U64)first_best(four[0], four[1], four[2], four[3]));
    };
    const U32 leader = best_of_four(
        [&](size_t i) GAMETE_INLINE_LAMBDA { return best_of_four(score, 1, i); }, 4, 0);
    const auto bytes = (U32)wrong_by_byte;
    const U32 distances = (bytes & 255) + (bytes >> 8 & 255) + (bytes >> 16 & 255);
    keep(&best_[slot], generation_ ? first_best(load<U32>(&best_[slot]), leader) : leader);
    store(&leaders_[slot], leader), store(&worst_[slot], worst),
        store(&distances_[slot], distances);
  };
  size_t done = 0;
  for (; done + kPerVector <= count; done += kPerVector)
    settle_vector(done, [](u32* place, U32 value) GAMETE_INLINE_LAMBDA { store(place, value); });
  if (done == count) return;
  // The last vector reaches into the slots of pixels that have stopped.
  const I32 live = (I32)(lane_numbers() * 0x200000002 + (u64{1} << 32)) < int(count - done);
  settle_vector(done, [&](u32* place, U32 value)
                          GAMETE_INLINE_LAMBDA { store(place, live ? value : load<U32>(place)); });
}

u64 PixelGA::spent_by_each() const {
  return kIndividuals + u64(generation_ - 1) * plan_.children();
}

// From the end, so that the pixel that fills a gap has been looked at.
void PixelGA::retire_finished() {
  const int too_far = (close_enough_ + 1) * (1 << kDistanceAt);
  constexpr size_t kAtOnce = 64;
  for (size_t end = left_, first; end > 0; end = first) {
    first = (end - 1) / kAtOnce * kAtOnce;
    u64 finished = 0;
    for (size_t slot = first; slot < end; slot += kPerVector)
      finished |= u64{narrow_bits_of(load<I32>(&best_[slot]) < too_far)} << (slot - first);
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
    unrecorded_.lowest += leaders_[slot] >> kDistanceAt,
        unrecorded_.highest += worst_[slot] >> kDistanceAt;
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
  return i64(sum_of(best.data(), size(), kDistanceAt)) - i64(size() * kBits);
}

void PixelGA::update_record() const {
  for (size_t slot = 0; record_ && slot < left_; ++slot) record_slot(slot);
}

void PixelGA::record_slot(size_t slot) const {
  const Record& record = *record_;
  const size_t run = pixels_[slot];
  if (generation_ == recorded_ || run >= record.runs) return;
  const auto score = [](u32 cell) { return -double(int(kBits - (cell >> kDistanceAt))); };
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
