// Calls the user's compiled functions on a batch. `gamete.evaluation.compiled` makes them.
#include <atomic>
#include <cstring>

#include "bindings/families.hpp"
#include "bindings/quick.hpp"

namespace gamete::bindings {
namespace {

// Each thread only reads its genomes, so threads pay far sooner than in other kernels.
constexpr Grain kFine{20e3, 4e3};
// Below this many nanoseconds, handing over the interpreter's lock could cost more than the work.
constexpr double kWorthUnlocking = 5e3;
// An answer has up to three fields: a score, constraints and equalities.
constexpr size_t kFields = 3;

struct Evaluation;
// With the interpreter's lock: takes an answer as an object, or null if an exception is set.
using Keep = void (*)(Evaluation* evaluation, PyObject* answer);
using CFunction = double (*)(void* genes, i64 count);
// Calls a Numba function. It writes an answer that fits the `columns`, a first one and a count for
// each field, to `numbers`, and passes anything else to `keep`.
using Adapter = void (*)(void* function, void* arguments, void* genes, i64 count, double* numbers,
                         const i64* columns, Keep keep, Evaluation* evaluation);

struct Function {
  Adapter adapter;  // Null for a C function.
  void *address, *arguments;
};

// What is shared while a batch is evaluated. The objects need the interpreter's lock.
struct Job {
  py::handle detach;
  bool tolerant;
  std::atomic<size_t> end;  // No row from here on is begun.
  py::object others{};      // The answers and exceptions that were kept, by row and function.

  void end_at(size_t row) {
    for (size_t now = end; row < now && !end.compare_exchange_weak(now, row);) continue;
  }
};

struct Evaluation {
  Job& job;
  size_t row, function;
  bool raised;
};

void keep(Evaluation* evaluation, PyObject* answer) {
  Job& job = evaluation->job;
  // Nothing may be thrown through the compiled code that called.
  try {
    py::object kept;
    try {
      if (!answer && !PyErr_Occurred())
        PyErr_SetString(PyExc_RuntimeError, "an objmode block of the compiled function raised");
      if (!answer) throw py::error_already_set();
      kept = job.detach(py::reinterpret_steal<py::object>(answer));
    } catch (const py::error_already_set& error) {
      kept = error.value(), evaluation->raised = true;
      if (!job.tolerant || !error.matches(PyExc_Exception)) job.end_at(evaluation->row + 1);
    }
    py::dict fresh;  // Made first: an allocation can run a finaliser, and so switch threads.
    if (!job.others) job.others = std::move(fresh);
    job.others[py::make_tuple(evaluation->row, evaluation->function)] = kept;
  } catch (const std::exception&) {
    evaluation->raised = true, job.end_at(evaluation->row);
  }
}

// Several Python threads may use one caller at once.
class Caller {
 public:
  Caller(const py::array& addresses, py::object detach, size_t threads)
      : detach_(std::move(detach)), threads_(threads) {
    const u64* own = data_of<const u64>(addresses, "addresses", {kAny, 3});
    for (size_t k = 0; k < extent(addresses, 0); ++k, own += 3) {
      require(own[1] != 0, "a function's address is null");
      functions_.push_back({reinterpret_cast<Adapter>(own[0]), reinterpret_cast<void*>(own[1]),
                            reinterpret_cast<void*>(own[2])});
    }
  }

  // Gives a row of numbers for each genome if all answers fit. Otherwise it gives those, the
  // number of rows that were finished, the other answers, and what a signal's handler raised.
  py::object call(py::handle genomes, py::handle layout, py::handle tolerant) {
    const Rows rows = read_rows(genomes);
    const i64* const columns =
        data_of<const i64>(layout, "columns", {functions_.size(), kFields, 2});
    const size_t width = width_of(columns);
    py::array table =
        width == 1 ? new_array<double>({rows.count}) : new_array<double>({rows.count, width});
    auto* const numbers = static_cast<double*>(table.mutable_data());
    Job job{detach_, tolerant.ptr() == Py_True, rows.count};
    py::object interruption;
    try {
      evaluate(rows, columns, numbers, width, job);
    } catch (const py::error_already_set& error) {
      interruption = error.value();
    }
    if (!job.others && !interruption && job.end == rows.count) return py::object(table);
    return py::make_tuple(table, size_t(job.end), job.others ? job.others : py::dict(),
                          interruption ? interruption : py::none());
  }

 private:
  struct Rows {
    u8* bytes;
    size_t count, genes, row_bytes;
  };

  // A row of genes, or a record, for each genome.
  static Rows read_rows(py::handle genomes) {
    require(py::isinstance<py::array>(genomes), "genomes must be an array");
    auto array = py::reinterpret_borrow<py::array>(genomes);
    require((array.ndim() == 1 || array.ndim() == 2) && array.flags() & py::array::c_style,
            "genomes must be contiguous rows");
    const size_t genes = array.ndim() == 2 ? extent(array, 1) : 1;
    return {static_cast<u8*>(array.mutable_data()), extent(array, 0), genes,
            genes * size_t(array.itemsize())};
  }

  size_t width_of(const i64* columns) const {
    size_t width = 1;
    for (size_t k = 0; k < functions_.size() * kFields; ++k) {
      const i64 first = columns[2 * k], count = columns[2 * k + 1];
      require(size_t(first) < u64{1} << 32 && size_t(count + 1) < u64{1} << 32,
              "columns is out of range");
      require(functions_[k / kFields].adapter || k % kFields || count == 1,
              "a C function gives one number");
      if (count > 0) width = std::max(width, size_t(first + count));
    }
    return width;
  }

  void evaluate(const Rows& rows, const i64* columns, double* numbers, size_t width, Job& job) {
    using Clock = std::chrono::steady_clock;
    ThreadGroup group = interruptible_threads(threads_);
    const double expected = nanoseconds_;
    const bool brief = double(rows.count) * expected < kWorthUnlocking;
    // Reading the clock costs as much as a quick evaluation. But later ones may be slow.
    const size_t between_checks = expected < 2e3 ? 15 : 0;
    size_t own_rows = 0;
    std::vector<u8> finished(rows.count);
    const auto work = [&](size_t begin, size_t end, Worker& worker) {
      Frame frame(worker);
      u8* const copy = functions_.size() > 1 ? frame.take<u8>(rows.row_bytes) : nullptr;
      for (size_t row = begin; row < end && row < job.end.load(std::memory_order_relaxed); ++row) {
        if (row > begin && !((row - begin) & between_checks)) worker.check_interrupt();
        call_all(rows, copy, columns, numbers + row * width, {job, row, 0, false});
        finished[row] = true;
      }
      if (&worker == &group.caller) own_rows += end - begin;
    };
    const auto began = Clock::now();
    try {
      const Unlocked unlocked(!brief);
      group.share(rows.count, expected, work, kFine);
    } catch (...) {
      job.end_at(size_t(std::ranges::find(finished, 0) - finished.begin()));
      throw;
    }
    const std::chrono::duration<double, std::nano> took = Clock::now() - began;
    if (own_rows) nanoseconds_ = std::max(1.0, took.count() / double(own_rows));
  }

  void call_all(const Rows& rows, u8* copy, const i64* columns, double* numbers,
                Evaluation evaluation) const {
    for (size_t& k = evaluation.function; k < functions_.size() && !evaluation.raised; ++k) {
      // A function may write to its genome, so only the last gets the row itself.
      void* genes = rows.bytes + evaluation.row * rows.row_bytes;
      if (k + 1 < functions_.size()) genes = std::memcpy(copy, genes, rows.row_bytes);
      const auto& [adapter, address, arguments] = functions_[k];
      const i64* const own = columns + k * 2 * kFields;
      if (adapter)
        adapter(address, arguments, genes, i64(rows.genes), numbers, own, keep, &evaluation);
      else
        numbers[own[0]] = reinterpret_cast<CFunction>(address)(genes, i64(rows.genes));
    }
  }

  std::vector<Function> functions_;
  py::object detach_;
  size_t threads_;
  // Of one genome, as last measured. Until then it counts as slow.
  double nanoseconds_ = 1e6;
};

}  // namespace

void bind_compiled(py::module_& module) {
  py::class_<Caller> type(module, "caller", py::module_local(), py::is_final());
  type.def(py::init<const py::array&, py::object, size_t>());
  def_quick<&Caller::call>(type, "call");
}

}  // namespace gamete::bindings
