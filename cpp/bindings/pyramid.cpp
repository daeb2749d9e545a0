#include "kernels/pyramid.hpp"

#include <atomic>

#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"
#include "bindings/shares.hpp"
#include "support/random.hpp"

namespace gamete::bindings {
namespace {

class Pyramids {
 public:
  Pyramids(const py::object& layout, const py::object& state, size_t threads)
      : layout_(read_layout(layout)), shares_(threads) {
    require(layout_.family == Family::bits || layout_.family == Family::symbols,
            "linkage needs bits or symbols");
    const size_t words = layout_.words();
    all_.genomes = held_.take<u64>(state, "genomes", {kAny, kAny, words});
    const size_t runs = runs_ = held_.last_extent(0),
                 count = all_.climber_count = held_.last_extent(1);
    all_.candidates = held_.take<u64>(state, "candidates", {runs, count, words});
    all_.scores = held_.take<double>(state, "scores", {runs, count, 1});
    all_.violations = held_.take<double>(state, "violations", {runs, count});
    all_.climbers = reinterpret_cast<Climber*>(
        held_.take<i64>(state, "climbers", {runs, count, sizeof(Climber) / 8}));
    all_.members = held_.take<u64>(state, "members", {runs, kAny, kAny, words});
    const size_t levels = all_.level_count = held_.last_extent(1);
    all_.places = held_.last_extent(2);
    require(levels && all_.places, "a pyramid needs a level and a place");
    all_.levels = reinterpret_cast<Level*>(
        held_.take<i64>(state, "levels", {runs, levels, sizeof(Level) / 8}));
    all_.trees = held_.take<u32>(state, "trees", {runs, levels, 5 * layout_.genes});
    keys_ = held_.take<u64>(state, "keys", {runs});
    generations_ = held_.take<i64>(state, "generation", {runs});
  }

  bool climb(py::handle runs, py::handle scores, py::handle violations) {
    const Busy busy(busy_);
    const size_t count = shares_.read(runs, runs_, [&](size_t) { return all_.climber_count; });
    const double* const values = data_or_null<const double>(scores, "scores", {count});
    const double* const violated = data_or_null<const double>(violations, "violations", {count});
    std::atomic<bool> crowded{false};
    shares_.for_each(double(50 + layout_.words()), [&](Share share, Worker& worker) {
      const u64 key = subkey(keys_[share.run], u64(generations_[share.run]));
      if (gamete::climb(layout_, pyramid(share.run), key, values ? values + share.first : nullptr,
                        violated ? violated + share.first : nullptr, worker))
        crowded = true;
      ++generations_[share.run];
    });
    return crowded;
  }

 private:
  Pyramid pyramid(size_t run) const {
    Pyramid own = all_;
    const size_t climbers = run * own.climber_count, levels = run * own.level_count,
                 words = layout_.words();
    own.climbers += climbers, own.scores += climbers, own.violations += climbers;
    own.genomes += climbers * words, own.candidates += climbers * words;
    own.levels += levels, own.members += levels * own.places * words,
        own.trees += levels * 5 * layout_.genes;
    return own;
  }

  Layout layout_;
  Shares shares_;
  Held held_;
  Pyramid all_{};
  size_t runs_;
  bool busy_ = false;
  u64* keys_;
  i64* generations_;
};

}  // namespace

void bind_pyramid(py::module_& module) {
  py::class_<Pyramids> type(module, "pyramids", py::module_local(), py::is_final());
  type.def(py::init<const py::object&, const py::object&, size_t>());
  def_quick<&Pyramids::climb>(type, "climb");
}

}  // namespace gamete::bindings
