#include "support/parallel.hpp"

#include <atomic>
#include <exception>
#include <system_error>
#include <thread>

namespace gamete {

void Worker::check_interrupt() {
  using namespace std::chrono;
  if (!poll_) return;
  const auto now = steady_clock::now();
  // Polling takes the interpreter's lock, so it is kept rare.
  if (now - last_poll_ < milliseconds(50)) return;
  last_poll_ = now;
  poll_();
}

void ThreadGroup::spread(size_t count, double nanoseconds,
                         const std::function<void(size_t, size_t, Worker&)>& task) {
  constexpr double kChunkNanoseconds = 50e3;
  const size_t chunk = std::max<size_t>(1, size_t(kChunkNanoseconds / nanoseconds));
  std::atomic<size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;

  const auto work = [&](Worker& worker) {
    try {
      for (size_t begin; !failed && (begin = next.fetch_add(chunk)) < count;) {
        task(begin, std::min(count, begin + chunk), worker);
        worker.check_interrupt();
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  const auto help = [&] {
    Worker worker([&] {
      if (failed) throw std::exception();
    });
    work(worker);
  };

  const size_t worthwhile = size_t(2 * double(count) * nanoseconds / kWorthThreads);
  const size_t threads = std::min({threads_, divide_up(count, chunk), worthwhile});
  std::vector<std::thread> helpers;
  helpers.reserve(threads);
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(help);
  } catch (const std::system_error&) {
    // The system has no more threads to give; those we have do all the work.
  }
  work(caller);
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gamete
