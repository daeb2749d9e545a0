#include "kernels/rows.hpp"

#include <atomic>

#include "kernels/codec.hpp"
#include "support/random.hpp"

namespace gamete {
namespace {

double copy_cost(const Layout& layout) { return 5 + 0.1 * double(row_bytes(layout)); }

// Where operators find a chunk of a caller's rows: in place if they can work on that form, and
// otherwise packed into scratch memory.
class Chunk {
 public:
  Chunk(const Layout& layout, bool in_place, Frame& frame)
      : genomes(frame.take<u64*>(Layout::kLargestChunk)),
        layout_(layout),
        bytes_(row_bytes(layout)),
        packed_(in_place ? nullptr : frame.take<u64>(layout.chunk() * layout.words())) {}

  void aim(const u8* rows, size_t first, size_t count) {
    rows_ = const_cast<u8*>(rows) + first * bytes_, count_ = count;
    for (size_t i = 0; i < count; ++i) {
      genomes[i] =
          packed_ ? packed_ + i * layout_.words() : reinterpret_cast<u64*>(rows_ + i * bytes_);
    }
  }

  // Fills the chunk from these rows, which may be its own. False if one is not a genome.
  bool read(const u8* rows, size_t first, Scratch& scratch) const {
    bool fit = true;
    for (size_t i = 0; i < count_; ++i) {
      const u8* const row = rows + (first + i) * bytes_;
      if (packed_) {
        fit &= pack(layout_, row, genomes[i], scratch);
      } else {
        u8* const own = rows_ + i * bytes_;
        fit &= own == row ? well_formed(layout_, genomes[i], scratch) : copy_row(layout_, row, own);
      }
    }
    return fit;
  }

  void write() const {
    for (size_t i = 0; i < count_ && packed_; ++i) unpack(layout_, genomes[i], rows_ + i * bytes_);
  }

  u64** const genomes;

 private:
  const Layout& layout_;
  const size_t bytes_;
  u64* const packed_;
  u8* rows_ = nullptr;
  size_t count_ = 0;
};

// Calls vary(first, count, keys, worker) on each chunk, until one returns false.
template <class Vary>
bool by_chunks(const Layout& layout, size_t rows, size_t size, u64 key, double passes,
               ThreadGroup& group, Vary vary) {
  std::atomic<bool> fit{true};
  group.each(divide_up(rows, size), passes * double(size) * copy_cost(layout),
             [&](size_t chunk, Worker& worker) {
               const size_t first = chunk * size, count = std::min(size, rows - first);
               u64 keys[Layout::kLargestChunk];
               for (size_t i = 0; i < count; i += kLanes) store(keys + i, row_keys(key, first + i));
               if (fit && !vary(first, count, keys, worker)) fit = false;
             });
  return fit;
}

}  // namespace

bool cross_rows(const Crossover& crossover, const Layout& layout, const u8* first_parents,
                const u8* second_parents, size_t rows, u64 key, u8* left, u8* right,
                ThreadGroup& group) {
  const bool in_place = layout.gene_bits == 64;
  return by_chunks(
      layout, rows, layout.chunk(), key, 2, group,
      [&](size_t first, size_t count, const u64* keys, Worker& worker) {
        Frame frame(worker);
        Chunk a(layout, in_place, frame), b(layout, in_place, frame);
        Chunk lefts(layout, in_place, frame), rights(layout, in_place && right, frame);
        a.aim(first_parents, first, count), b.aim(second_parents, first, count);
        lefts.aim(left, first, count), rights.aim(right ? right : left, first, count);
        if (!a.read(first_parents, first, worker) || !b.read(second_parents, first, worker))
          return false;
        auto* populations = frame.take<const u64*>(count);
        i64* own = frame.take<i64>(count);
        for (size_t i = 0; i < count; ++i) {
          populations[i] = reinterpret_cast<const u64*>(first_parents), own[i] = i64(first + i);
        }
        const Lineage lineage{populations, own, own, rows, layout.words()};
        cross(crossover, layout,
              {a.genomes, b.genomes, lefts.genomes, rights.genomes, keys, count, right != nullptr,
               lineage},
              worker);
        lefts.write();
        if (right) rights.write();
        return true;
      });
}

bool mutate_rows(const Mutation& mutation, const Layout& layout, const u8* genomes, size_t rows,
                 u64 key, u8* mutated, ThreadGroup& group) {
  if (mutation.per_population) {
    Frame frame(group.caller);
    u64* packed = frame.take<u64>(rows * layout.words());
    pack_rows(layout, genomes, rows, packed, group);
    flip_among(mutation.per_population, layout, packed, rows, key, group.caller);
    unpack_rows(layout, packed, nullptr, rows, mutated, group);
    return true;
  }
  // Mutations in place are few and far apart, and it takes many rows to fill their vectors.
  const bool in_place = !takes_whole_genomes(mutation, layout);
  const size_t size = in_place ? std::clamp((size_t{1} << 18) / row_bytes(layout), layout.chunk(),
                                            Layout::kLargestChunk)
                               : layout.chunk();
  return by_chunks(layout, rows, size, key, 1, group,
                   [&](size_t first, size_t count, const u64* keys, Worker& worker) {
                     Frame frame(worker);
                     Chunk chunk(layout, in_place, frame);
                     chunk.aim(mutated, first, count);
                     if (!chunk.read(genomes, first, worker)) return false;
                     mutate(mutation, layout,
                            {chunk.genomes, keys, count, 0, 8 * row_bytes(layout) / layout.genes},
                            worker);
                     chunk.write();
                     return true;
                   });
}

bool pack_rows(const Layout& layout, const u8* rows, size_t count, u64* genomes,
               ThreadGroup& group) {
  const size_t bytes = row_bytes(layout), words = layout.words();
  std::atomic<bool> fit{true};
  group.each(count, copy_cost(layout), [&](size_t i, Worker& worker) {
    if (!pack(layout, rows + i * bytes, genomes + i * words, worker)) fit = false;
  });
  return fit;
}

void unpack_rows(const Layout& layout, const u64* genomes, const i64* chosen, size_t count,
                 u8* rows, ThreadGroup& group) {
  const size_t bytes = row_bytes(layout), words = layout.words();
  group.each(count, copy_cost(layout) / 2, [&](size_t i, Worker&) {
    unpack(layout, genomes + (chosen ? size_t(chosen[i]) : i) * words, rows + i * bytes);
  });
}

}  // namespace gamete
