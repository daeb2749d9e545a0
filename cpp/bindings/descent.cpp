#include "kernels/descent.hpp"

#include <atomic>

#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"
#include "bindings/shares.hpp"
#include "support/random.hpp"

namespace gamete::bindings {
namespace {

class Descents {
 public:
  Descents(const py::object& layout, const py::object& state, const py::object& batch, size_t width,
           size_t threads)
      : layout_(read_layout(layout)), shares_(threads) {
    require(layout_.family == Family::numbers, "a descent needs numbers");
    const size_t genes = layout_.genes, padded = padded_ = round_up(genes, kWidestVector);
    all_.vectors = held_.take<double>(state, "vectors", {kAny, DescentArrays::kVectors, padded});
    const size_t runs = runs_ = held_.last_extent(0);
    all_.pairs = held_.take<double>(state, "pairs", {runs, 2, kAny, padded});
    all_.memory = held_.last_extent(2);
    all_.probed = held_.take<double>(state, "probed", {runs, kAny, 2, padded});
    const size_t values = held_.last_extent(1);
    all_.values = held_.take<double>(state, "values", {runs, DescentArrays::kValues, values});
    all_.notes = reinterpret_cast<DescentNotes*>(
        held_.take<double>(state, "notes", {runs, sizeof(DescentNotes) / 8}));
    keys_ = held_.take<u64>(state, "keys", {runs});
    generations_ = held_.take<i64>(state, "generation", {runs});
    genomes_ = held_.take<u64>(state, "genomes", {runs, kAny, genes});
    const size_t capacity = all_.greatest_batch = held_.last_extent(1);
    require(values && all_.memory && width && width <= capacity && capacity >= 8,
            "a descent's arrays are too small");
    all_.constraints = values - 1, all_.width = width;
    scores_ = held_.take<double>(state, "scores", {runs, capacity, 1});
    violations_ = held_.take<double>(state, "violations", {runs, capacity});
    sampled_ = held_.take<u64>(batch, "genomes", {runs * capacity, genes});
    rows_ = held_.take<i64>(batch, "rows", {runs * capacity});
    owners_ = held_.take<i64>(batch, "runs", {runs * capacity});
  }

  size_t ask(py::handle runs) {
    const Busy busy(busy_);
    const size_t count = read(runs);
    shares_.for_each(double(padded_), [&](Share share, Worker& worker) {
      const size_t place = share.run * all_.greatest_batch;
      sample_descent(layout_, arrays(share.run),
                     subkey(keys_[share.run], u64(generations_[share.run])),
                     reinterpret_cast<double*>(sampled_) + place * layout_.genes, worker);
      for (size_t k = 0; k < share.size; ++k)
        rows_[share.first + k] = i64(place + k), owners_[share.first + k] = i64(share.run);
    });
    return count;
  }

  bool tell(py::handle runs, py::handle scores, py::handle violations, py::handle constraints) {
    const Busy busy(busy_);
    const size_t count = read(runs), width = all_.constraints, capacity = all_.greatest_batch;
    const double* const values = data_of<const double>(scores, "scores", {count});
    const double* const violated = data_or_null<const double>(violations, "violations", {count});
    const double* const each =
        width ? data_of<const double>(constraints, "constraints", {count, width}) : values;
    std::atomic<bool> any_ended{false};
    shares_.for_each(double(padded_ * (4 + width)), [&](Share share, Worker& worker) {
      const size_t place = share.run * capacity;
      std::copy_n(sampled_ + place * layout_.genes, share.size * layout_.genes,
                  genomes_ + place * layout_.genes);
      for (size_t k = 0; k < capacity; ++k) {
        scores_[place + k] =
            k < share.size ? values[share.first + k] : std::numeric_limits<double>::quiet_NaN();
        violations_[place + k] = k < share.size && violated ? violated[share.first + k] : 0;
      }
      if (update_descent(layout_, arrays(share.run), values + share.first,
                         each + share.first * width, worker))
        any_ended = true;
      ++generations_[share.run];
    });
    return any_ended;
  }

 private:
  size_t read(py::handle runs) {
    return shares_.read(runs, runs_,
                        [&](size_t run) { return descent_batch_size(layout_, arrays(run)); });
  }

  DescentArrays arrays(size_t run) const {
    DescentArrays own = all_;
    own.vectors += run * DescentArrays::kVectors * padded_,
        own.pairs += run * 2 * own.memory * padded_;
    own.probed += run * (1 + own.constraints) * 2 * padded_;
    own.values += run * DescentArrays::kValues * (1 + own.constraints), own.notes += run;
    return own;
  }

  Layout layout_;
  Shares shares_;
  Held held_;
  DescentArrays all_;
  size_t runs_, padded_;
  bool busy_ = false;
  double *scores_, *violations_;
  u64 *keys_, *genomes_, *sampled_;
  i64 *generations_, *rows_, *owners_;
};

}  // namespace

void bind_descent(py::module_& module) {
  py::class_<Descents> type(module, "descents", py::module_local(), py::is_final());
  type.def(py::init<const py::object&, const py::object&, const py::object&, size_t, size_t>());
  def_quick<&Descents::ask>(type, "ask");
  def_quick<&Descents::tell>(type, "tell");
}

}  // namespace gamete::bindings
