// A most-significant-digit radix sort whose digit fits the range of the keys. It takes a few
// linear passes, where a comparison sort loses most of its time to mispredicted branches.
#include "support/sort.hpp"

#include <numeric>

#include "support/random.hpp"

namespace gamete {
namespace {

struct Entry {
  u64 key;
  i64 index;
};

constexpr size_t kFew = 12;

u64 ordered_bits(double value) {
  const u64 bits = std::bit_cast<u64>(value + 0.0);  // The sum turns -0 into 0.
  return bits ^ (u64(i64(bits) >> 63) | u64{1} << 63);
}

double value_of(u64 key) {
  return std::bit_cast<double>(key ^ (u64(~i64(key) >> 63) | u64{1} << 63));
}

void sort_roughly(Entry* entries, Entry* spare, size_t count, bool by_value, Scratch& scratch);

// Deals the entries into buckets that ascend, and sorts the full ones further.
template <class Bucket>
void deal(Entry* entries, Entry* spare, size_t count, size_t buckets, Bucket bucket_of,
          Scratch& scratch) {
  Frame frame(scratch);
  u32 *ends = frame.zeros<u32>(buckets), *own = frame.take<u32>(count);
  for (size_t i = 0; i < count; ++i) own[i] = u32(bucket_of(entries[i].key));
  for (size_t i = 0; i < count; ++i) ++ends[own[i]];
  u32 total = 0, fullest = 0;
  for (size_t bucket = 0; bucket < buckets; ++bucket) {
    const u32 size = ends[bucket];
    ends[bucket] = total;
    total += size;
    fullest = std::max(fullest, size);
  }
  for (size_t i = 0; i < count; ++i) spare[ends[own[i]]++] = entries[i];
  std::copy_n(spare, count, entries);
  if (fullest <= kFew) return;
  for (size_t bucket = 0, begin = 0; bucket < buckets; begin = ends[bucket++]) {
    const size_t size = ends[bucket] - begin;
    if (size > kFew) sort_roughly(entries + begin, spare, size, false, scratch);
  }
}

// Leaves every entry within kFew places of its own. Scores tend to spread more evenly `by_value`
// than their bits do, but only dealing by bits is sure to end soon.
void sort_roughly(Entry* entries, Entry* spare, size_t count, bool by_value, Scratch& scratch) {
  if (count <= kFew) return;
  u64 lowest = ~u64{0}, highest = 0;
  for (size_t i = 0; i < count; ++i) {
    lowest = std::min(lowest, entries[i].key);
    highest = std::max(highest, entries[i].key);
  }
  if (lowest == highest) return;
  const int digit_bits = std::min(count < 8192 ? 13 : 11, int(std::bit_width(count)) + 1);
  if (const double low = value_of(lowest), range = by_value ? value_of(highest) - low : 0;
      range > 1e-300 && range < 1e300) {
    const size_t buckets = size_t{1} << digit_bits;
    const double scale = double(buckets - 1) / range;
    return deal(
        entries, spare, count, buckets, [=](u64 key) { return int((value_of(key) - low) * scale); },
        scratch);
  }
  const int shift = std::max(0, int(std::bit_width(highest - lowest)) - digit_bits);
  deal(
      entries, spare, count, ((highest - lowest) >> shift) + 1,
      [=](u64 key) { return (key - lowest) >> shift; }, scratch);
}

void sort_entries(Entry* entries, i64* order, size_t count, bool by_value, Scratch& scratch) {
  Frame frame(scratch);
  sort_roughly(entries, frame.take<Entry>(count), count, by_value, scratch);
  for (size_t i = 1; i < count; ++i) {
    if (entries[i - 1].key <= entries[i].key) continue;
    const Entry moving = entries[i];
    size_t place = i;
    for (; place > 0 && entries[place - 1].key > moving.key; --place) {
      entries[place] = entries[place - 1];
    }
    entries[place] = moving;
  }
  for (size_t i = 0; i < count; ++i) order[i] = entries[i].index;
}

}  // namespace

void sort_by(const double* values, size_t stride, i64* order, size_t count, Scratch& scratch) {
  Frame frame(scratch);
  Entry* entries = frame.take<Entry>(count);
  for (size_t i = 0; i < count; ++i) {
    entries[i] = {ordered_bits(values[size_t(order[i]) * stride]), order[i]};
  }
  sort_entries(entries, order, count, true, scratch);
}

void stable_order(const double* values, i64* order, size_t count, Scratch& scratch) {
  std::iota(order, order + count, 0);
  sort_by(values, 1, order, count, scratch);
}

void random_order(u64 key, i64* order, size_t count, Scratch& scratch) {
  Frame frame(scratch);
  Entry* entries = frame.take<Entry>(count);
  for (size_t i = 0; i < count; ++i) entries[i] = {draw(key, Purpose::shuffle, i), i64(i)};
  sort_entries(entries, order, count, false, scratch);
}

}  // namespace gamete
