// The runs of a batch, each with its place in it, for kernels that work on one run at a time.
#pragma once

#include "bindings/arrays.hpp"

namespace gamete::bindings {

class Shares {
 public:
  struct Share {
    size_t run, size, first;
  };

  explicit Shares(size_t threads) : group_(interruptible_threads(threads)) {}

  // Notes the runs, which `size_of` gives their sizes. Returns the whole batch's size.
  template <class SizeOf>
  size_t read(py::handle runs, size_t limit, SizeOf size_of) {
    shares_.clear(), count_ = 0;
    for (const i64 run : vector_of<i64>(runs, "runs")) {
      require(size_t(run) < limit && (shares_.empty() || size_t(run) > shares_.back().run),
              "runs must ascend within range");
      shares_.push_back({size_t(run), size_of(size_t(run)), count_});
      count_ += shares_.back().size;
    }
    return count_;
  }

  // Calls work(share, worker), on threads if there is enough to do. Ctrl-C waits until the end.
  template <class Work>
  void for_each(double nanoseconds_per_row, Work work) {
    const double nanoseconds = nanoseconds_per_row * double(count_);
    const Uninterrupted whole(group_.caller);
    const Unlocked unlocked(nanoseconds > 4 * kFewWords);
    group_.each(shares_.size(), nanoseconds / double(shares_.size() + 1),
                [&](size_t slot, Worker& worker) { work(shares_[slot], worker); });
  }

 private:
  ThreadGroup group_;
  std::vector<Share> shares_;
  size_t count_ = 0;
};

using Share = Shares::Share;

}  // namespace gamete::bindings
