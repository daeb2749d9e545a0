#include "kernels/record.hpp"

#include <cmath>

#include "kernels/summary.hpp"

namespace gamete {
namespace {

void count_rows(const Record& record, const ScoredBatch& batch, size_t begin, size_t end) {
  const auto run = size_t(batch.runs[begin]);
  i64 evaluated = 0, failed = 0, rejected = record.rejections[run];
  if (!batch.sources && record.objectives == 1) {
    Mask failures{};
    by_vectors(end - begin, [&](size_t i, size_t lanes) GAMETE_INLINE_LAMBDA {
      const F64 scores = load_first<F64>(batch.scores + begin + i, lanes);
      failures -= scores != scores;
    });
    failed = i64(sum((U64)failures));
    evaluated = i64(end - begin), rejected = 0;
  } else {
    for (size_t i = begin; i < end; ++i) {
      const u8 source = batch.sources ? batch.sources[i] : kEvaluated;
      evaluated += source == kEvaluated;
      failed += source == kEvaluated && std::isnan(batch.scores[i * record.objectives]);
      rejected = source == kEvaluated ? 0 : rejected + (source == kRejected);
    }
  }
  if (evaluated || rejected > record.rejections[run])
    record.last_evaluated[run] = record.generation[run];
  record.evaluations[run] += evaluated;
  record.failures[run] += failed;
  record.rejections[run] = rejected;
}

bool any_positive(const double* values, size_t count) {
  U64 bits{};
  for (size_t i = 0; i < count; i += kLanes) bits |= load_first(values + i, count - i);
  return any(bits);
}

}  // namespace

bool add_scores(const Record& record, const ScoredBatch& batch, size_t begin, size_t end) {
  count_rows(record, batch, begin, end);
  if (record.objectives > 1) return false;
  const auto run = size_t(batch.runs[begin]);
  const double* const violations = batch.violations ? batch.violations + begin : nullptr;
  const size_t best = begin + place_of_best(batch.scores + begin, violations, end - begin);
  const double score = batch.scores[best], violation = violations ? batch.violations[best] : 0;
  if (!Merit(score, violation).beats({record.best_score[run], record.best_violation[run]}))
    return false;
  copy_words(record.best_genome + run * record.words,
             batch.genomes + size_t(batch.rows[best]) * record.words, record.words);
  record.best_score[run] = score, record.best_violation[run] = violation;
  record.best_row[run] = i64(best);
  record.last_improved[run] = record.generation[run];
  return true;
}

void summarise(const Record& record, size_t run, const Populations& populations, size_t slot,
               bool best_ever, const Layout* layout, Scratch& scratch) {
  const size_t objectives = record.objectives, first = slot * populations.places;
  const double* const scores = populations.scores + first * objectives;
  size_t size = populations.places;
  while (size > 1 && std::isnan(scores[(size - 1) * objectives])) --size;
  double* const summary = record.summary + run * record.summary_size();
  Frame frame(scratch);
  double* const column = objectives > 1 ? frame.take<double>(size) : nullptr;
  for (size_t k = 0; k < objectives; ++k) {
    for (size_t i = 0; i < size && column; ++i) column[i] = scores[i * objectives + k];
    const auto [lowest, mean, highest] = spread_of(column ? column : scores, size);
    summary[3 * k] = lowest, summary[3 * k + 1] = mean, summary[3 * k + 2] = highest;
  }
  if (objectives == 1 && best_ever) {
    summary[0] = record.best_score[run];
  } else if (objectives == 1 && populations.violations &&
             any_positive(populations.violations + first, size)) {
    summary[0] = scores[place_of_best(scores, populations.violations + first, size)];
  }
  summary[3 * objectives] = double(record.evaluations[run]);
  summary[3 * objectives + 1] =
      layout ? diversity_of(*layout, populations.genomes + first * record.words, size) : kNaN;
}

}  // namespace gamete
