#include "bindings/record.hpp"

#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"

namespace gamete::bindings {

Record read_record(const py::object& source, size_t words, Held& held) {
  Record record{};
  record.best_genome = held.take<u64>(source, "best_genome", {kAny, record.words = words});
  const size_t runs = record.runs = held.last_extent(0);
  record.summary = held.take<double>(source, "summary", {runs, kAny});
  record.objectives = held.last_extent(1) / 3;
  require(record.objectives && held.last_extent(1) == record.summary_size(),
          "summary has the wrong shape");
  record.best_score = held.take<double>(source, "best_score", {runs});
  record.best_violation = held.take<double>(source, "best_violation", {runs});
  record.best_row = held.take<i64>(source, "best_row", {runs});
  record.found_by = held.take<i64>(source, "found_by", {runs});
  record.generation = held.take<i64>(source, "generation", {runs});
  record.evaluations = held.take<i64>(source, "evaluations", {runs});
  record.failures = held.take<i64>(source, "failures", {runs});
  record.rejections = held.take<i64>(source, "rejections", {runs});
  record.last_improved = held.take<i64>(source, "last_improved", {runs});
  record.last_evaluated = held.take<i64>(source, "last_evaluated", {runs});
  return record;
}

namespace {

class Recorder {
 public:
  Recorder(const py::object& arrays, const py::object& layout, double target, size_t)
      : layout_(read_layout(layout)),
        record_(read_record(arrays, layout_.words(), held_)),
        target_(target) {}

  bool add(py::handle genomes, py::handle rows, py::handle runs, py::handle parts,
           py::handle scores, py::handle violations, py::handle sources) {
    const Chosen chosen(genomes, rows, record_.words);
    const size_t count = chosen.count;
    const ScoredBatch batch{
        chosen.genomes,
        chosen.rows,
        data_of<const i64>(runs, "runs", {count}),
        count,
        record_.objectives == 1
            ? data_of<const double>(scores, "scores", {count})
            : data_of<const double>(scores, "scores", {count, record_.objectives}),
        data_or_null<const double>(violations, "violations", {count}),
        data_or_null<const u8>(sources, "sources", {count})};
    const bool one_part = PyLong_Check(parts.ptr());
    const i64* const each_part =
        one_part ? nullptr : data_or_null<const i64>(parts, "parts", {count});
    bool reached = false;
    for (size_t begin = 0, end; begin < count; begin = end) {
      const auto run = size_t(batch.runs[begin]);
      require(run < record_.runs, "runs holds an index out of range");
      end = record_.runs == 1 ? count : end_of_run(batch.runs, begin, count);
      if (!add_scores(record_, batch, begin, end)) continue;
      record_.found_by[run] = each_part ? each_part[record_.best_row[run]] : parts.cast<i64>();
      reached |= record_.best_score[run] <= target_ && record_.best_violation[run] == 0;
    }
    return reached;
  }

  void keep_history(const py::array& history, bool best_ever) {
    const size_t fields = record_.summary_size();
    by_run_ = history.ndim() == 3;
    history_ = by_run_ ? data_of<double>(history, "history", {kAny, record_.runs, fields})
                       : data_of<double>(history, "history", {kAny, fields});
    history_source_ = history, generations_ = extent(history, 0), best_ever_ = best_ever;
  }

  void close(py::handle runs, py::handle genomes, py::handle scores, py::handle violations) {
    const auto ended = vector_of<i64>(runs, "runs");
    check_indices(ended, record_.runs, "runs");
    Populations populations{};
    populations.genomes =
        data_of<const u64>(genomes, "genomes", {ended.size(), kAny, record_.words});
    const size_t places = populations.places = extent(genomes, 1), fields = record_.summary_size();
    require(places > 0, "a population needs a place");
    populations.scores =
        data_of<const double>(scores, "scores", {ended.size(), places, record_.objectives});
    populations.violations =
        data_or_null<const double>(violations, "violations", {ended.size(), places});
    for (size_t slot = 0; slot < ended.size(); ++slot) {
      const auto run = size_t(ended[slot]), now = size_t(record_.generation[run]);
      require(now < generations_, "the history has no row for this generation");
      summarise(record_, run, populations, slot, best_ever_, by_run_ ? &layout_ : nullptr,
                scratch_);
      const double* const summary = record_.summary + run * fields;
      double* const row = history_ + (by_run_ ? now * record_.runs + run : now) * fields;
      for (size_t k = 0; k < fields; ++k) row[k] = by_run_ ? summary[k] : row[k] + summary[k];
      ++record_.generation[run];
    }
  }

 private:
  Layout layout_;
  Held held_;
  Record record_;
  double target_;
  py::object history_source_;
  double* history_ = nullptr;
  size_t generations_ = 0;
  bool by_run_ = false, best_ever_ = false;
  Scratch scratch_;
};

}  // namespace

void bind_record(py::module_& module) {
  py::class_<Recorder> type(module, "recorder", py::module_local(), py::is_final());
  type.def(py::init<const py::object&, const py::object&, double, size_t>())
      .def("keep_history", &Recorder::keep_history);
  def_quick<&Recorder::add>(type, "add");
  def_quick<&Recorder::close>(type, "close");
}

}  // namespace gamete::bindings
