#include "bindings/families.hpp"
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

  py::array decode(const py::array& genomes) const {
    const size_t words = decoder_.words(), width = decoder_.variables();
    const u64* source = data_of<const u64>(genomes, "genomes", {kAny, words});
    const size_t count = extent(genomes, 0);
    auto values = new_array<double>({count, width});
    double* target = values.mutable_data();
    released(threads_, [&](Crew& crew) {
      crew.share(count, 2.0 * double(width), [&](size_t begin, size_t end, Worker&) {
        decoder_.decode(source + begin * words, end - begin, target + begin * width);
      });
    });
    return values;
  }

  void sines(const py::array& genomes, const py::array& scores) const {
    require(decoder_.variables() == 2, "Sines has two variables");
    const u64* source = data_of<const u64>(genomes, "genomes", {kAny, decoder_.words()});
    const size_t count = extent(genomes, 0);
    double* target = data_of<double>(scores, "scores", {count, 1});
    released(threads_, [&](Crew& crew) {
      crew.share(count, 8, [&](size_t begin, size_t end, Worker&) {
        score_sines(decoder_, source + begin * decoder_.words(), end - begin, target + begin);
      });
    });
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

void matches(const py::array& genomes, size_t bits, const py::array& targets,
             const py::array& target_of, const py::array& scores, size_t threads) {
  require(bits >= 1 && bits <= kMaxGenes, "bits is out of range");
  const size_t words = divide_up(bits, 64);
  const u64* source = data_of<const u64>(genomes, "genomes", {kAny, words});
  const u64* wanted = data_of<const u64>(targets, "targets", {kAny, words});
  const auto groups = vector_of<i64>(target_of, "target_of");
  const size_t count = extent(genomes, 0);
  double* target = data_of<double>(scores, "scores", {count, 1});
  check_indices(groups, extent(targets, 0), "target_of");
  require(!groups.empty() && count % groups.size() == 0, "the groups must be of one size");
  const size_t size = count / groups.size();
  released(threads, [&](Crew& crew) {
    // Many groups are shared out whole, and a single one by rows.
    const bool single = groups.size() == 1;
    const size_t rows = single ? 1 : size;
    crew.share(single ? size : groups.size(), 0.3 * double(rows * words),
               [&](size_t begin, size_t end, Worker&) {
                 count_matches(source + begin * rows * words, single ? 1 : end - begin,
                               single ? end - begin : size, bits, wanted,
                               &groups[single ? 0 : begin], target + begin * rows);
               });
  });
}

py::array hamming(const py::array& genomes, const py::array& target, size_t threads) {
  const auto wanted = vector_of<bool>(target, "target");
  const size_t length = wanted.size();
  const auto* rows =
      reinterpret_cast<const u8*>(data_of<const bool>(genomes, "genomes", {kAny, length}));
  const size_t count = extent(genomes, 0);
  auto distances = new_array<i64>({count});
  i64* found = distances.mutable_data();
  released(threads, [&](Crew& crew) {
    crew.each(count, 2 + 0.04 * double(length), [&](size_t i, Worker&) {
      found[i] = i64(
          hamming_distance(rows + i * length, reinterpret_cast<const u8*>(wanted.data()), length));
    });
  });
  return distances;
}

}  // namespace

void bind_bits(py::module_& module) {
  py::class_<BitDecoder>(module, "Decoder", py::module_local())
      .def(py::init<const py::array&, const py::array&, const py::array&, bool, size_t>())
      .def("decode", &BitDecoder::decode)
      .def("sines", &BitDecoder::sines);
  module.def("matches", matches);
  module.def("hamming", hamming);
}

}  // namespace gamete::bindings
