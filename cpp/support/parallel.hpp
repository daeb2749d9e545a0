// Sharing a kernel's work among threads, and stopping it on Ctrl-C.
#pragma once

#include <chrono>
#include <functional>

#include "support/scratch.hpp"

namespace gamete {

// What a long kernel needs from its caller's thread.
class Worker : public Scratch {
 public:
  // `poll` throws to stop the work, as on Ctrl-C.
  explicit Worker(std::function<void()> poll = {}) : poll_(std::move(poll)) {}

  // Cheap enough to call every few microseconds of work.
  void check_interrupt();

 private:
  friend class Uninterrupted;
  std::function<void()> poll_;
  std::chrono::steady_clock::time_point last_poll_{};
};

// Within its scope, work runs to its end.
class Uninterrupted {
 public:
  explicit Uninterrupted(Worker& worker) : worker_(worker) { poll_.swap(worker.poll_); }
  ~Uninterrupted() { poll_.swap(worker_.poll_); }

 private:
  Worker& worker_;
  std::function<void()> poll_;
};

// In nanoseconds: the least work that is shared, and how much of it a thread takes at a time.
struct Grain {
  double worth_threads, chunk;
};

// For kernels that write much memory, which is slow to pass between processors.
inline constexpr Grain kCoarse{400e3, 50e3};

class ThreadGroup {
 public:
  ThreadGroup(size_t threads, std::function<void()> poll)
      : caller(std::move(poll)), threads_(threads) {}

  // Calls task(begin, end, worker) on ranges that cover 0 .. count. `nanoseconds` is a rough
  // cost of one item; it decides whether threads would pay, never what is computed.
  template <class Task>
  void share(size_t count, double nanoseconds, Task&& task, Grain grain = kCoarse) {
    if (double(count) * nanoseconds >= grain.worth_threads)
      return spread(count, nanoseconds, grain, task);
    if (count) task(size_t{0}, count, caller);
  }

  // Calls task(item, worker) for each item.
  template <class Task>
  void each(size_t count, double nanoseconds, Task&& task) {
    share(count, nanoseconds, [&](size_t begin, size_t end, Worker& worker) {
      for (size_t item = begin; item < end; ++item) task(item, worker);
    });
  }

  Worker caller;

 private:
  void spread(size_t count, double nanoseconds, Grain grain,
              const std::function<void(size_t, size_t, Worker&)>& task);

  size_t threads_;
};

}  // namespace gamete
