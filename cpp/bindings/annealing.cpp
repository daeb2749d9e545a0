#include "kernels/annealing.hpp"

#include <atomic>
#include <cmath>

#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"
#include "bindings/shares.hpp"
#include "support/random.hpp"

namespace gamete::bindings {
namespace {

class Annealer {
 public:
  Annealer(const py::object& layout, const py::object& mutations, const py::object& state,
           const py::object& batch, size_t constraints, size_t threads)
      : layout_(read_layout(layout)), shares_(threads) {
    require(layout_.family != Family::opaque, "opaque genes cannot evolve");
    for (const py::handle mutation : mutations)
      recipes_.push_back(read_recipe(py::none(), mutation, layout_));
    const size_t words = layout_.words(), padded = round_up(1 + constraints, kWidestVector);
    genomes_ = held_.take<u64>(state, "genomes", {kAny, kAny, words});
    const size_t runs = runs_ = held_.last_extent(0), size = held_.last_extent(1);
    least_ = size_t(*held_.take<i64>(batch, "least_size", {1}));
    require(least_ >= 2 && least_ <= size && !recipes_.empty() && constraints < padded,
            "annealing needs a batch and a move");
    scores_ = held_.take<double>(state, "scores", {runs, size, 1});
    violations_ = held_.take<double>(state, "violations", {runs, size});
    keys_ = held_.take<u64>(state, "keys", {runs});
    generations_ = held_.take<i64>(state, "generation", {runs});
    all_.size = size, all_.constraints = constraints, all_.padded = padded;
    all_.schedule =
        reinterpret_cast<Schedule*>(held_.take<double>(batch, "schedule", {sizeof(Schedule) / 8}));
    all_.notes = reinterpret_cast<AnnealingNotes*>(
        held_.take<double>(state, "notes", {runs, sizeof(AnnealingNotes) / 8}));
    all_.pace = reinterpret_cast<Pace*>(held_.take<i64>(state, "pace", {runs, sizeof(Pace) / 8}));
    all_.current = held_.take<u64>(state, "current", {runs, words});
    all_.values = held_.take<double>(state, "values", {runs, 3, padded});
    all_.tries = held_.take<double>(state, "successes", {runs, 2, recipes_.size() + 1});
    all_.effects = held_.take<double>(state, "effects", {runs, kAny, padded});
    const size_t alphabet = layout_.family == Family::bits ? 2 : layout_.alphabet;
    effect_rows_ = held_.last_extent(1);
    require(!effect_rows_ || (alphabet > 1 && effect_rows_ == layout_.genes * alphabet),
            "effects has the wrong shape");
    all_.genomes = held_.take<u64>(batch, "genomes", {runs * size, words});
    all_.moves = held_.take<i64>(batch, "moves", {runs, size, 4});
  }

  void ask(py::handle runs) {
    const Busy busy(busy_);
    read(runs);
    shares_.for_each(nanoseconds_per_row(), [&](Share share, Worker& worker) {
      propose(layout_, recipes_, walk(share), key(share.run), worker);
    });
  }

  bool tell(py::handle runs, py::handle scores, py::handle violations, py::handle constraints) {
    const Busy busy(busy_);
    const size_t count = read(runs), width = all_.constraints, size = all_.size,
                 words = layout_.words();
    const double* const values = data_of<const double>(scores, "scores", {count});
    const double* const violated = data_or_null<const double>(violations, "violations", {count});
    const double* const each =
        width ? data_of<const double>(constraints, "constraints", {count, width}) : values;
    std::atomic<bool> resized{false};
    shares_.for_each(nanoseconds_per_row(), [&](Share share, Worker& worker) {
      const Walk own = walk(share);
      const size_t first = share.run * size;
      std::copy_n(own.genomes, own.size * words, genomes_ + first * words);
      std::copy_n(values + share.first, own.size, scores_ + first);
      std::fill(scores_ + first + own.size, scores_ + first + size, std::nan(""));
      if (violated) std::copy_n(violated + share.first, own.size, violations_ + first);
      step(layout_, recipes_.size(), own, key(share.run), values + share.first,
           violated ? violated + share.first : nullptr, each + share.first * width, worker);
      if (u64(++generations_[share.run]) % kBatchesAtOneSize) return;
      // Weights and effects are learnt batch by batch.
      const size_t next = width || effect_rows_ ? least_ : next_size(own, least_, size);
      *own.pace = {i64(next), 0};
      if (next != own.size) resized = true;
    });
    return resized;
  }

 private:
  size_t read(py::handle runs) {
    return shares_.read(runs, runs_, [&](size_t run) {
      return std::clamp(size_t(all_.pace[run].size), least_, all_.size);
    });
  }

  double nanoseconds_per_row() const {
    return double(20 + layout_.words() / 4 + all_.constraints + (effect_rows_ ? 500 : 0));
  }
  u64 key(size_t run) const { return subkey(keys_[run], u64(generations_[run])); }

  Walk walk(Share share) const {
    const size_t run = share.run;
    Walk own = all_;
    own.notes += run, own.current += run * layout_.words(),
        own.genomes += run * own.size * layout_.words();
    own.values += run * 3 * own.padded, own.weights = own.values + own.padded,
                                        own.units = own.weights + own.padded;
    own.tries += run * 2 * (recipes_.size() + 1), own.wins = own.tries + recipes_.size() + 1;
    own.effects = effect_rows_ ? own.effects + run * effect_rows_ * own.padded : nullptr;
    own.moves += run * own.size * 4;
    own.pace += run, own.size = share.size;
    return own;
  }

  Layout layout_;
  std::vector<Recipe> recipes_;
  Shares shares_;
  Held held_;
  Walk all_{};
  size_t runs_, effect_rows_, least_;  // `all_.size` is the most that a batch holds.
  bool busy_ = false;
  double *scores_, *violations_;
  u64 *keys_, *genomes_;
  i64* generations_;
};

}  // namespace

void bind_annealing(py::module_& module) {
  py::class_<Annealer> type(module, "annealer", py::module_local(), py::is_final());
  type.def(py::init<const py::object&, const py::object&, const py::object&, const py::object&,
                    size_t, size_t>());
  def_quick<&Annealer::ask>(type, "ask");
  def_quick<&Annealer::tell>(type, "tell");
}

}  // namespace gamete::bindings
