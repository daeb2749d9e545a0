#include "support/helpers.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace gamete {
namespace {

using Clock = std::chrono::steady_clock;
// Long enough to bridge the Python code between two generations.
constexpr std::chrono::microseconds kSpin{100};
// Helpers leave soon after a search, since Python warns when a process with threads forks.
constexpr std::chrono::milliseconds kIdleLife{20};

class Pool {
 public:
  void run(size_t helpers, const std::function<void()>& own, const std::function<void()>& help) {
    if (in_use_.exchange(true)) return own();  // Another search has the helpers.
    job_ = &help, finished_ = 0, seats_ = helpers;
    if (awake_ < helpers) summon(helpers);
    own();
    wait_for(helpers - seats_.exchange(0));
    in_use_ = false;
  }

 private:
  void summon(size_t helpers) {
    const std::lock_guard lock(mutex_);
    const size_t missing = helpers - std::min<size_t>(helpers, awake_);
    for (size_t k = 0; k < std::min(missing, asleep_); ++k) offered_.notify_one();
    try {
      for (size_t k = asleep_; k < missing; ++k, ++awake_)
        std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      // The system has no more threads to give; those we have do all the work.
    }
  }

  void wait_for(size_t seated) {
    const auto all_done = [&] { return finished_ == seated; };
    if (all_done()) return;
    for (const auto end = Clock::now() + kSpin; Clock::now() < end;)
      if (all_done()) return;
    std::unique_lock lock(mutex_);
    caller_sleeps_ = true;
    done_.wait(lock, all_done);
    caller_sleeps_ = false;
  }

  bool take_seat() {
    for (size_t free = seats_; free;)
      if (seats_.compare_exchange_weak(free, free - 1)) return true;
    return false;
  }

  // False once no job has come for `kIdleLife`.
  bool wait_for_seat() {
    for (const auto end = Clock::now() + kSpin; Clock::now() < end; std::this_thread::yield())
      if (take_seat()) return true;
    std::unique_lock lock(mutex_);
    --awake_, ++asleep_;
    const bool seated = offered_.wait_for(lock, kIdleLife, [&] { return take_seat(); });
    awake_ += seated, --asleep_;
    return seated;
  }

  void serve() {
    while (wait_for_seat()) {
      (*job_)();
      ++finished_;
      if (!caller_sleeps_) continue;
      const std::lock_guard lock(mutex_);
      done_.notify_one();
    }
  }

  const std::function<void()>* job_ = nullptr;
  std::atomic<bool> in_use_{false}, caller_sleeps_{false};
  // A helper joins the job by taking a seat, so the caller never waits for one that is late.
  std::atomic<size_t> seats_{0}, finished_{0}, awake_{0};
  size_t asleep_ = 0;
  std::mutex mutex_;
  std::condition_variable offered_, done_;
};

// Never deleted: helpers may still be asleep in it when the process exits.
Pool* pool = [] {
#ifndef _WIN32
  // A forked child has none of the threads, and its copy of the mutex may be locked.
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
#endif
  return new Pool;
}();

}  // namespace

void run_with_helpers(size_t helpers, const std::function<void()>& own,
                      const std::function<void()>& help) {
  helpers ? pool->run(helpers, own, help) : own();
}

}  // namespace gamete
