#include "variational/expected_log.hpp"

#include <algorithm>
#include <cmath>

namespace sepset::variational {
namespace {

constexpr std::size_t nobody = std::numeric_limits<std::size_t>::max();
// A series ends where its terms fall below exp(-40), past the precision of a double.
constexpr double negligible_exponent = 40;

}  // namespace

ExpectedLog::ExpectedLog(const factors::FactorGraph& graph, VariableId child, Job& job)
    : graph_(graph), family_(graph.families[child]), child_(child) {
  if (auto dense = DenseFamily::of(graph, child)) {
    dense_.emplace(graph, std::move(*dense), job);
    return;
  }
  for (const factors::Row& row : family_.rows) {
    for (StateId i = 0; i < row.count; ++i) logs_.push_back(std::log(row.values[i]));
  }
  for (StateId state = 0; family_.is_noisy() && state < family_.state_count; ++state) {
    series_.push_back(graph.weights_of(child)[state] > 0 ? expand(family_.ranked(state)) : Series());
  }
}

ExpectedLog::Series ExpectedLog::expand(StateId rank) const {
  Series series;
  std::vector<double> rates;  // -ln y
  double slowest = negligible_exponent;
  for (const factors::Cause& cause : family_.causes) {
    for (StateId state = 0; state < cause.state_count; ++state) {
      const double* effect = cause.effects + static_cast<std::size_t>(state) * family_.state_count;
      const double equal = effect[family_.ranked(rank)];
      double below = 0;
      for (StateId lower = 0; lower < rank; ++lower) below += effect[family_.ranked(lower)];
      series.log_at_most.push_back(std::log(below + equal));
      series.produces.push_back(equal > 0);
      rates.push_back(below > 0 ? std::log1p(equal / below) : -log_zero);
      if (equal > 0) slowest = std::min(slowest, rates.back());
    }
  }
  series.terms = 2 + static_cast<std::size_t>(std::log2(negligible_exponent) - std::log2(slowest));
  for (double rate : rates) {
    for (std::size_t k = 0; k < series.terms; ++k, rate *= 2) series.powers.push_back(std::exp(-rate));
  }
  return series;
}

ExpectedLog::Moments ExpectedLog::take_moments(const Series& series, std::size_t skipped,
                                               const double* marginals) {
  Moments moments;
  scratch_.assign(series.terms, 1.0);
  std::size_t at = 0;
  for (std::size_t i = 0; i < family_.causes.size(); at += family_.causes[i++].state_count) {
    if (i == skipped) continue;
    const factors::Cause& cause = family_.causes[i];
    partial_.assign(series.terms, 0.0);
    bool produces = true;
    for (StateId state = 0; state < cause.state_count; ++state) {
      const double weight = cause.variable < 0 ? 1 : marginals[graph_.offsets[cause.variable] + state];
      if (weight == 0) continue;
      moments.log_at_most += weight * series.log_at_most[at + state];
      produces = produces && series.produces[at + state];
      const double* powers = &series.powers[(at + state) * series.terms];
      for (std::size_t k = 0; k < series.terms; ++k) partial_[k] += weight * powers[k];
    }
    moments.surely_produced |= produces;
    for (std::size_t k = 0; k < series.terms; ++k) scratch_[k] *= partial_[k];
  }
  return moments;
}

// Replaces each -ln(1 + m) by its tangent at the present m, which lies below it, so an update never loses.
void ExpectedLog::score_cause(std::size_t position, const double* marginals, double* scores) {
  const factors::Cause& cause = family_.causes[position];
  const double* own = marginals + graph_.offsets[cause.variable];
  std::size_t at = 0;
  for (std::size_t i = 0; i < position; ++i) at += family_.causes[i].state_count;
  for (StateId outcome = 0; outcome < family_.state_count; ++outcome) {
    const double weight = marginals[graph_.offsets[child_] + outcome];
    if (weight == 0) continue;
    const Series& series = series_[outcome];
    const Moments others = take_moments(series, position, marginals);
    const double* powers = &series.powers[at * series.terms];
    for (std::size_t k = 0; k < series.terms; ++k) {
      double moment = 0;
      for (StateId s = 0; s < cause.state_count; ++s) moment += own[s] * powers[s * series.terms + k];
      scratch_[k] /= 1 + scratch_[k] * moment;
    }
    for (StateId s = 0; s < cause.state_count; ++s) {
      double score =
          others.surely_produced || series.produces[at + s] ? series.log_at_most[at + s] : log_zero;
      for (std::size_t k = 0; k < series.terms; ++k) score -= scratch_[k] * powers[s * series.terms + k];
      scores[s] += weight * score;
    }
  }
}

// Leaves in `scratch_` each row's probability under all parents but one. A possible row never gets zero.
void ExpectedLog::weigh_rows(std::size_t skipped, const double* marginals) {
  scratch_.resize(family_.rows.size());
  scratch_[0] = 1;
  std::size_t size = 1;
  for (std::size_t position = 0; position < family_.parents.size(); ++position) {
    const std::size_t count = graph_.state_count(family_.parents[position]);
    const double* marginal = marginals + graph_.offsets[family_.parents[position]];
    for (std::size_t i = size; i-- > 0;) {
      const double before = scratch_[i];
      for (std::size_t s = 0; s < count; ++s) {
        const double weight = position == skipped ? 1 : marginal[s];
        scratch_[i * count + s] = before > 0 && weight > 0 ? std::max(before * weight, 1e-150) : 0;
      }
    }
    size *= count;
  }
}

void ExpectedLog::score_child(const double* marginals, double* scores) {
  if (dense_)
    return dense_->score(family_.parents.size(), marginals, scores + std::max(graph_.observed[child_], 0));
  if (family_.is_noisy()) {
    for (StateId state = 0; state < family_.state_count; ++state) {
      const Series& series = series_[state];
      const Moments moments = series.terms ? take_moments(series, nobody, marginals) : Moments();
      scores[state] += moments.surely_produced ? moments.log_at_most : log_zero;
      for (std::size_t k = 0; k < series.terms; ++k) scores[state] -= std::log1p(scratch_[k]);
    }
    return;
  }
  weigh_rows(nobody, marginals);
  StateId first = 0, end = family_.state_count;
  const double* logs = logs_.data();
  for (std::size_t r = 0; r < family_.rows.size(); logs += family_.rows[r++].count) {
    const factors::Row& row = family_.rows[r];
    if (scratch_[r] == 0) continue;
    first = std::max(first, row.first), end = std::min(end, row.first + row.count);
    for (StateId i = 0; i < row.count; ++i) scores[row.first + i] += scratch_[r] * logs[i];
  }
  std::fill(scores, scores + first, log_zero);
  std::fill(scores + end, scores + family_.state_count, log_zero);
}

void ExpectedLog::score_parent(std::size_t position, const double* marginals, double* scores) {
  if (dense_) return dense_->score(position, marginals, scores);
  if (family_.is_noisy()) return score_cause(position, marginals, scores);
  weigh_rows(position, marginals);
  const double* own = marginals + graph_.offsets[child_];
  const auto possible = std::count_if(own, own + family_.state_count, [](double p) { return p > 0; });
  const std::size_t count = graph_.state_count(family_.parents[position]);
  std::size_t stride = 1;
  for (std::size_t later = position + 1; later < family_.parents.size(); ++later) {
    stride *= graph_.state_count(family_.parents[later]);
  }
  const double* logs = logs_.data();
  for (std::size_t r = 0; r < family_.rows.size(); logs += family_.rows[r++].count) {
    const factors::Row& row = family_.rows[r];
    if (scratch_[r] == 0) continue;
    double expected = 0;
    StateId covered = 0;
    for (StateId i = 0; i < row.count; ++i) {
      if (own[row.first + i] > 0) expected += own[row.first + i] * logs[i], ++covered;
    }
    scores[r / stride % count] += covered == possible ? scratch_[r] * expected : log_zero;
  }
}

}  // namespace sepset::variational
