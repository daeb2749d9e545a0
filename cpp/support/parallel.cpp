#include "support/parallel.hpp"

#include <atomic>
#include <exception>

#include "support/helpers.hpp"

namespace gamete {

void Worker::check_interrupt() {
  using namespace std::chrono;
  if (!poll_) return;
  const auto now = steady_clock::now();
  // Polling takes the interpreter's lock, so it is kept rare, and short work does without.
  if (last_poll_ == steady_clock::time_point{}) last_poll_ = now;
  if (now - last_poll_ < milliseconds(50)) return;
  last_poll_ = now;
  poll_();
}

void ThreadGroup::spread(size_t count, double nanoseconds, Grain grain,
                         const std::function<void(size_t, size_t, Worker&)>& task) {
  const size_t chunk = std::max<size_t>(1, size_t(grain.chunk / nanoseconds));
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

  const size_t worthwhile = size_t(2 * double(count) * nanoseconds / grain.worth_threads);
  const size_t threads = std::min({threads_, divide_up(count, chunk), worthwhile});
  run_with_helpers(std::max<size_t>(threads, 1) - 1, [&] { work(caller); }, help);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gamete
