#include "kernels/cmaes.hpp"

#include <atomic>

#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"
#include "bindings/shares.hpp"
#include "support/random.hpp"

namespace gamete::bindings {
namespace {

class Cmaes {
 public:
  Cmaes(const py::object& layout, const py::object& state, const py::object& samples,
        size_t threads)
      : layout_(read_layout(layout)), shares_(threads) {
    require(layout_.family == Family::numbers, "CMA-ES needs numbers");
    const size_t genes = layout_.genes, padded = padded_ = round_up(genes, kWidestVector);
    vectors_ = held_.take<double>(state, "vectors", {kAny, 6, padded});
    const size_t runs = runs_ = held_.last_extent(0);
    matrices_ = held_.take<double>(state, "matrices", {runs, kAny, genes, padded});
    correlated_ = held_.last_extent(1) > 0;
    require(held_.last_extent(1) == (correlated_ ? 2 : 0), "matrices has the wrong shape");
    weights_ = held_.take<double>(state, "weights", {runs, kAny});
    const size_t capacity = capacity_ = held_.last_extent(1);
    rates_ = held_.take<double>(state, "rates", {runs, sizeof(Rates) / 8});
    progress_ = held_.take<double>(state, "progress", {runs, sizeof(Progress) / 8});
    keys_ = held_.take<u64>(state, "keys", {runs});
    sizes_ = held_.take<i64>(state, "size", {runs});
    generations_ = held_.take<i64>(state, "generation", {runs});
    spent_ = held_.take<bool>(state, "spent", {runs});
    genomes_ = held_.take<u64>(state, "genomes", {runs, capacity, genes});
    scores_ = held_.take<double>(state, "scores", {runs, capacity, 1});
    violations_ = held_.take<double>(state, "violations", {runs, capacity});
    sampled_ = held_.take<u64>(samples, "genomes", {runs * capacity, genes});
    draws_ = held_.take<double>(samples, "draws", {runs, 2, capacity + kSpareRows, padded});
  }

  void ask(py::handle runs, py::handle attempt) {
    const u64 salt = attempt.cast<u64>() << 32;
    const Busy busy(busy_);
    read(runs);
    shares_.for_each(nanoseconds_per_row(), [&](Share share, Worker&) {
      sample_distribution(layout_, distribution(share),
                          subkey(keys_[share.run], u64(generations_[share.run]) + salt));
    });
  }

  bool tell(py::handle runs, py::handle scores, py::handle violations, py::handle merits) {
    const Busy busy(busy_);
    const size_t count = read(runs);
    const double* const values = data_of<const double>(scores, "scores", {count});
    const double* const violated = data_or_null<const double>(violations, "violations", {count});
    const double* const ranked = data_or_null<const double>(merits, "merits", {count});
    std::atomic<bool> any_spent{false};
    shares_.for_each(nanoseconds_per_row(), [&](Share share, Worker& worker) {
      const Distribution own = distribution(share);
      const size_t run = share.run, first = share.first, place = run * capacity_;
      std::memcpy(genomes_ + place * layout_.genes, own.genomes, 8 * own.size * layout_.genes);
      std::memcpy(scores_ + place, values + first, 8 * own.size);
      if (violated) std::memcpy(violations_ + place, violated + first, 8 * own.size);
      spent_[run] = update_distribution(layout_, own, (ranked ? ranked : values) + first,
                                        violated && !ranked ? violated + first : nullptr, worker);
      if (spent_[run]) any_spent = true;
      ++generations_[run];
    });
    return any_spent;
  }

 private:
  static constexpr size_t kSpareRows = 4;

  size_t read(py::handle runs) {
    return shares_.read(runs, runs_, [&](size_t run) {
      require(sizes_[run] >= 2 && size_t(sizes_[run]) <= capacity_,
              "a population's size is out of range");
      return size_t(sizes_[run]);
    });
  }

  double nanoseconds_per_row() const {
    return double(padded_) * (1 + (correlated_ ? 0.05 * double(padded_) : 0));
  }

  Distribution distribution(Share share) const {
    const size_t run = share.run, matrix = layout_.genes * padded_,
                 rows = (capacity_ + kSpareRows) * padded_;
    double *const vectors = vectors_ + run * 6 * padded_, *const draws = draws_ + run * 2 * rows;
    double* const matrices = correlated_ ? matrices_ + run * 2 * matrix : nullptr;
    return {share.size,
            vectors,
            vectors + padded_,
            vectors + 2 * padded_,
            vectors + 3 * padded_,
            vectors + 4 * padded_,
            vectors + 5 * padded_,
            weights_ + run * capacity_,
            matrices,
            matrices ? matrices + matrix : nullptr,
            reinterpret_cast<const Rates*>(rates_) + run,
            reinterpret_cast<Progress*>(progress_) + run,
            draws,
            draws + rows,
            reinterpret_cast<double*>(sampled_) + run * capacity_ * layout_.genes};
  }

  Layout layout_;
  Shares shares_;
  Held held_;
  size_t runs_, padded_, capacity_;
  bool correlated_, busy_ = false;
  double *vectors_, *matrices_, *weights_, *rates_, *progress_, *scores_, *violations_, *draws_;
  u64 *keys_, *genomes_, *sampled_;
  i64 *sizes_, *generations_;
  bool* spent_;
};

}  // namespace

void bind_cmaes(py::module_& module) {
  py::class_<Cmaes> type(module, "cmaes", py::module_local(), py::is_final());
  type.def(py::init<const py::object&, const py::object&, const py::object&, size_t>());
  def_quick<&Cmaes::ask>(type, "ask");
  def_quick<&Cmaes::tell>(type, "tell");
}

}  // namespace gamete::bindings
