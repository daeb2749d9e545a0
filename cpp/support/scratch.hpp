// Temporary arrays from a stack of blocks, so that a generation allocates nothing.
#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "support/types.hpp"

namespace gamete {

class Scratch {
  friend class Frame;
  static constexpr std::align_val_t kAlignment{8 * kWidestVector};

  struct Free {
    void operator()(std::byte* bytes) const { ::operator delete(bytes, kAlignment); }
  };
  struct Block {
    std::unique_ptr<std::byte, Free> bytes;
    size_t size = 0;
  };

  std::vector<Block> blocks_;
  size_t taken_ = 0;
};

// Arrays that live until the frame ends. Each is aligned and has a spare vector at its end.
class Frame {
 public:
  explicit Frame(Scratch& scratch) : scratch_(scratch), first_(scratch.taken_) {}
  Frame(const Frame&) = delete;
  ~Frame() { scratch_.taken_ = first_; }

  template <class T>
  T* take(size_t count) {
    const size_t size = count * sizeof(T) + 8 * kWidestVector;
    if (scratch_.taken_ == scratch_.blocks_.size()) scratch_.blocks_.emplace_back();
    Scratch::Block& block = scratch_.blocks_[scratch_.taken_];
    if (block.size < size) {
      block.bytes.reset(static_cast<std::byte*>(::operator new(size, Scratch::kAlignment)));
      block.size = size;
    }
    ++scratch_.taken_;
    return reinterpret_cast<T*>(block.bytes.get());
  }

  template <class T>
  T* zeros(size_t count) {
    T* values = take<T>(count);
    std::fill_n(reinterpret_cast<std::byte*>(values), count * sizeof(T) + 8 * kWidestVector,
                std::byte{});
    return values;
  }

 private:
  Scratch& scratch_;
  size_t first_;
};

}  // namespace gamete
