#include "kernels/rows.hpp"

#include <atomic>

#include "kernels/codec.hpp"
#include "support/random.hpp"

namespace gamete {
namespace {

double copy_cost(const Layout& layout) { return 5 + 0.1 * double(row_bytes(layout)); }

// A chunk of a caller's rows in the form that operators take.
class Chunk {
 public:
  Chunk(const Layout& layout, Frame& frame)
      : words(frame.zeros<u64>(layout.chunk() * layout.stride())), layout_(layout) {}

  bool read(const u8* rows, size_t first, size_t count, Scratch& scratch) {
    bool fit = true;
    for (size_t i = 0; i < count; ++i) {
      fit &= pack(layout_, rows + (first + i) * row_bytes(layout_), words + i * layout_.stride(),
                  scratch);
    }
    return fit;
  }

  void write(u8* rows, size_t first, size_t count) const {
    for (size_t i = 0; i < count; ++i) {
      unpack(layout_, words + i * layout_.stride(), rows + (first + i) * row_bytes(layout_));
    }
  }

  u64* const words;

 private:
  const Layout& layout_;
};

// Calls vary(first, count, keys, chunks, worker) on each chunk, until one returns false.
template <class Vary>
bool by_chunks(const Layout& layout, size_t rows, u64 key, double passes, Crew& crew, Vary vary) {
  const size_t size = layout.chunk();
  std::atomic<bool> fit{true};
  const double nanoseconds = passes * double(size) * copy_cost(layout);
  crew.share(divide_up(rows, size), nanoseconds, [&](size_t begin, size_t end, Worker& worker) {
    Frame frame(worker);
    Chunk chunks[2] = {{layout, frame}, {layout, frame}};
    u64* keys = frame.take<u64>(size);
    for (size_t first = begin * size; first < end * size && fit; first += size) {
      const size_t count = std::min(size, rows - first);
      for (size_t i = 0; i < count; i += kLanes) store(keys + i, row_keys(key, first + i));
      if (!vary(first, count, keys, chunks, worker)) fit = false;
    }
  });
  return fit;
}

}  // namespace

bool cross_rows(const Crossover& crossover, const Layout& layout, const u8* first_parents,
                const u8* second_parents, size_t rows, u64 key, u8* left, u8* right, Crew& crew) {
  return by_chunks(
      layout, rows, key, 2, crew,
      [&](size_t first, size_t count, const u64* keys, Chunk* chunks, Worker& worker) {
        if (!chunks[0].read(first_parents, first, count, worker) ||
            !chunks[1].read(second_parents, first, count, worker)) {
          return false;
        }
        Frame frame(worker);
        auto* populations = frame.take<const u64*>(count);
        i64* own = frame.take<i64>(count);
        for (size_t i = 0; i < count; ++i) {
          populations[i] = reinterpret_cast<const u64*>(first_parents), own[i] = i64(first + i);
        }
        const Kin kin{populations, own, own, rows};
        cross(crossover, layout,
              {chunks[0].words, chunks[1].words, keys, count, right != nullptr, kin}, worker);
        chunks[0].write(left, first, count);
        if (right) chunks[1].write(right, first, count);
        return true;
      });
}

bool mutate_rows(const Mutation& mutation, const Layout& layout, const u8* genomes, size_t rows,
                 u64 key, u8* mutated, Crew& crew) {
  if (mutation.per_population) {
    Frame frame(crew.caller);
    u64* packed = frame.take<u64>(rows * layout.words());
    pack_rows(layout, genomes, rows, packed, crew);
    flip_among(mutation.per_population, layout, packed, rows, key, crew.caller);
    unpack_rows(layout, packed, nullptr, rows, mutated, crew);
    return true;
  }
  return by_chunks(layout, rows, key, 1, crew,
                   [&](size_t first, size_t count, const u64* keys, Chunk* chunks, Worker& worker) {
                     if (!chunks[0].read(genomes, first, count, worker)) return false;
                     mutate(mutation, layout, {chunks[0].words, keys, count}, worker);
                     chunks[0].write(mutated, first, count);
                     return true;
                   });
}

bool pack_rows(const Layout& layout, const u8* rows, size_t count, u64* genomes, Crew& crew) {
  const size_t bytes = row_bytes(layout), words = layout.words();
  std::atomic<bool> fit{true};
  crew.each(count, copy_cost(layout), [&](size_t i, Worker& worker) {
    if (!pack(layout, rows + i * bytes, genomes + i * words, worker)) fit = false;
  });
  return fit;
}

void unpack_rows(const Layout& layout, const u64* genomes, const i64* chosen, size_t count,
                 u8* rows, Crew& crew) {
  const size_t bytes = row_bytes(layout), words = layout.words();
  crew.each(count, copy_cost(layout), [&](size_t i, Worker&) {
    unpack(layout, genomes + (chosen ? size_t(chosen[i]) : i) * words, rows + i * bytes);
  });
}

}  // namespace gamete
