#include "bindings/families.hpp"
#include "bindings/quick.hpp"
#include "bindings/settings.hpp"
#include "kernels/hamming.hpp"
#include "kernels/sines.hpp"

namespace gamete::bindings {
namespace {

class BitDecoder {
 public:
  BitDecoder(const py::array& lengths, const py::array& low, const py::array& high, bool gray,
             size_t threads)
      : decoder_(checked(lengths), vector_of<double>(low, "low", extent(lengths, 0)),
                 vector_of<double>(high, "high", extent(lengths, 0)), gray),
        threads_(threads) {}

  py::array decode(py::handle genomes, py::handle rows) {
    const size_t width = decoder_.variables();
    const Chosen chosen(genomes, rows, decoder_.words());
    auto values = new_array<double>({chosen.count, width});
    double* target = values.mutable_data();
    share(chosen.count, 2.0 * double(width), threads_, [&](size_t begin, size_t end) {
      decoder_.decode(chosen.genomes, chosen.rows + begin, end - begin, target + begin * width);
    });
    return values;
  }

  py::array sines(py::handle genomes, py::handle rows) {
    require(decoder_.variables() == 2, "Sines has two variables");
    const Chosen chosen(genomes, rows, decoder_.words());
    auto scores = new_array<double>({chosen.count});
    double* target = scores.mutable_data();
    share(chosen.count, 8, threads_, [&](size_t begin, size_t end) {
      score_sines(decoder_, chosen.genomes, chosen.rows + begin, end - begin, target + begin);
    });
    return scores;
  }

 private:
  static std::span<const i64> checked(const py::array& array) {
    const auto lengths = vector_of<i64>(array, "lengths");
    require(!lengths.empty() &&
                std::ranges::all_of(lengths, [](i64 n) { return n >= 1 && n <= i64(kMaxGenes); }),
            "each variable needs 1 to 2^30 bits");
    return lengths;
  }

  Decoder decoder_;
  size_t threads_;
};

py::array matches(const py::array& genomes, const py::array& rows, const py::array& runs,
                  size_t bits, const py::array& targets, size_t threads) {
  require(bits >= 1 && bits <= kMaxGenes, "bits is out of range");
  const size_t words = divide_up(bits, 64);
  const Chosen chosen(genomes, rows, words);
  const u64* wanted = data_of<const u64>(targets, "targets", {kAny, words});
  const auto owners = vector_of<i64>(runs, "runs", chosen.count);
  const bool shared = extent(targets, 0) == 1;
  if (!shared) check_indices(owners, extent(targets, 0), "runs");
  auto scores = new_array<double>({chosen.count});
  double* target = scores.mutable_data();
  share(chosen.count, 1 + 0.3 * double(words), threads, [&](size_t begin, size_t end) {
    for (size_t next; begin < end; begin = next) {
      next = shared ? end : end_of_run(owners.data(), begin, end);
      score_matches(chosen.genomes, chosen.rows + begin, next - begin, bits,
                    wanted + (shared ? 0 : size_t(owners[begin]) * words), target + begin);
    }
  });
  return scores;
}

py::array hamming(const py::array& genomes, const py::array& target, size_t threads) {
  const auto wanted = vector_of<bool>(target, "target");
  const size_t length = wanted.size();
  const auto* rows =
      reinterpret_cast<const u8*>(data_of<const bool>(genomes, "genomes", {kAny, length}));
  const size_t count = extent(genomes, 0);
  auto distances = new_array<i64>({count});
  i64* found = distances.mutable_data();
  released(threads, [&](ThreadGroup& group) {
    group.each(count, 2 + 0.04 * double(length), [&](size_t i, Worker&) {
      found[i] = i64(
          hamming_distance(rows + i * length, reinterpret_cast<const u8*>(wanted.data()), length));
    });
  });
  return distances;
}

}  // namespace

void bind_bits(py::module_& module) {
  py::class_<BitDecoder> type(module, "decoder", py::module_local(), py::is_final());
  type.def(py::init<const py::array&, const py::array&, const py::array&, bool, size_t>());
  def_quick<&BitDecoder::decode>(type, "decode");
  def_quick<&BitDecoder::sines>(type, "sines");
  module.def("matches", matches);
  module.def("hamming", hamming);
}

}  // namespace gamete::bindings
