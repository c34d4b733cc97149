#include "dynamic/trellis_run.hpp"

#include <algorithm>
#include <utility>

#include "dynamic/stage.hpp"
#include "kernels/trellis.hpp"
#include "support/buffer.hpp"

namespace sepset::dynamic {
namespace {

using exact::log_of;

constexpr std::size_t block_entries = 1024, operations_between_reports = 1 << 16;

std::size_t block_rows(std::size_t width) { return std::max<std::size_t>(block_entries / width, 2); }
std::size_t table_entries(std::size_t width) { return (block_rows(width) + 1) * width; }

// out[i] = term(i) / the sum of all terms, unless that sum is outside [least, most]. A `fixed` size lets the
// compiler unroll this.
template <std::size_t fixed, class Term>
bool write_shares(double* out, std::size_t size, Term term, double least = 0, double most = HUGE_VAL) {
  if (fixed) size = fixed;
  double total = term(0);
  for (std::size_t i = 1; i < size; ++i) total += term(i);
  if (total < least || total > most) return false;
  const double factor = 1 / total;
  for (std::size_t i = 0; i < size; ++i) out[i] = term(i) * factor;
  return true;
}

}  // namespace

template <class Number>
TrellisRun<Number>::TrellisRun(const HiddenMarkov<Number>& hmm, const Question& question, const Sink& sink,
                               std::size_t longest, bool drifts, std::function<void(std::size_t)> report)
    : hmm_(hmm),
      task_(question.task),
      sink_(sink),
      report_(std::move(report)),
      readings_(hmm, question.findings, std::min(block_rows(hmm.width), longest)) {
  const std::size_t entries = std::min(table_entries(hmm.width), (longest + 1) * hmm.width);
  for (auto* table : {&before_, &after_}) {
    *table = allocate<Number>(entries);
    std::fill_n(table->get(), entries, Number());
  }
  if constexpr (maximises) {
    origins_ = allocate<std::uint16_t>(longest * hmm.states + hmm.width);
  } else {
    marginals_.resize(entries), zeros_.resize(drifts * hmm.states), factors_.resize(drifts * 2 * hmm.states);
    for (const auto& matrix : {hmm.forward, hmm.backward}) {
      if (drifts && matrix) drifts_.emplace_back(matrix.get(), hmm.states, hmm.width);
    }
  }
}

template <class Number>
std::size_t TrellisRun<Number>::bytes(const HiddenMarkov<Number>& hmm, Task task, std::size_t longest,
                                      bool drifts) {
  const std::size_t stretch = 2 * (hmm.states + 1) * sizeof(std::int64_t);
  const std::size_t each_step =
      maximises ? hmm.states * sizeof(std::uint16_t) : (drifts && task == Task::smooth) * stretch;
  return 5 * table_entries(hmm.width) * sizeof(Number) + drifts * 2 * Drift::bytes(hmm.width) +
         longest * each_step;
}

// Fills the rows after `row`, as far as the kernel goes, and returns the last that it filled.
template <class Number>
std::size_t TrellisRun<Number>::take_steps(Block block, std::size_t row) {
  static_assert(sizeof(Number) == sizeof(double));
  const auto plain = [](const auto& table) { return reinterpret_cast<double*>(table.get()); };
  const bool drifts = !drifts_.empty();
  const kernels::Trellis trellis{
      maximises ? kernels::Walk::best
      : drifts  ? kernels::Walk::bounded_sum
                : kernels::Walk::sum,
      hmm_.states,
      hmm_.width,
      drifts ? drift(block.direction).matrix() : plain(block.direction > 0 ? hmm_.forward : hmm_.backward),
      reinterpret_cast<const double* const*>(readings_.emissions()),
      plain(before_),
      plain(after_),
      maximises ? &origins_[block.first * hmm_.states] : nullptr};
  return kernels::trellis_kernels().walk(trellis, row + 1, block.rows + 1) - 1;
}

template <class Number>
template <class Visit>
void TrellisRun<Number>::cross(Block block, Outcome& outcome, Visit visit) {
  const std::size_t width = hmm_.width;
  for (std::size_t row = 0; row < block.rows;) {
    if (starts(block, row + 1)) {
      const Number* const start = (block.direction > 0 ? hmm_.start : hmm_.ones).data();
      std::copy_n(start, width, &before_[width]);
      std::transform(start, start + width, readings_.emissions()[++row], &after_[width], std::multiplies());
    } else {
      row = take_steps(block, row);
    }
    const Number total = normalise(&after_[row * width], &after_[row * width], hmm_.states, 1);
    if (block.direction > 0) outcome.log_probability += log_of(total);
    if (total > Number()) continue;
    outcome.impossible_step = static_cast<std::size_t>(block.step(row));
    return;
  }
  visit(block, nullptr);
}

// Shows `visit` each stretch of rows, with the exponents of `after_` going forward and of `before_` going
// back.
template <class Number>
template <class Visit>
void TrellisRun<Number>::cross_drifting(Block block, Outcome& outcome, Visit visit) {
  Drift& wide = drift(block.direction);
  const bool forward = block.direction > 0;
  for (std::size_t row = 0; row < block.rows;) {
    const bool at_start = starts(block, row + 1);
    if (const std::size_t last = at_start ? row : take_steps(block, row); last > row) {
      visit(block.part(std::exchange(row, last), last), wide.exponents());
      if (row == block.rows) break;
    }
    const double* const emission = readings_.emissions()[++row];
    double *const before = &before_[row * hmm_.width], *const after = &after_[row * hmm_.width];
    if (!(at_start ? wide.start((forward ? hmm_.start : hmm_.ones).data(), emission, before, after)
                   : wide.step(after - hmm_.width, emission, before, after))) {
      outcome = {-HUGE_VAL, static_cast<std::size_t>(block.step(row))};
      return;
    }
    visit(block.part(row - 1, row), forward ? wide.exponents() : wide.exponents_before());
  }
  if (block.step(block.rows) == sequence_.steps - 1)
    outcome.log_probability = wide.log_total(&after_[block.rows * hmm_.width]);
}

// Leaves the last message in row 0. Stops early at an impossible step or a loss of range.
template <class Number>
template <class Visit>
Outcome TrellisRun<Number>::walk(std::int64_t direction, Visit visit) {
  const std::size_t width = hmm_.width, steps = sequence_.steps;
  Outcome outcome;
  for (std::size_t done = 0; done < steps && !lost_range_ && !outcome.impossible_step;) {
    const auto first = static_cast<std::int64_t>(direction > 0 ? done : steps - 1 - done);
    const Block block{first, direction, std::min(block_rows(width), steps - done)};
    const exact::RangeWatch watch;
    readings_.load(sequence_, block);
    if (drifts_.empty()) cross(block, outcome, visit);
    if constexpr (!maximises) {
      lost_range_ = watch.lost();
      if (!drifts_.empty() && !lost_range_) cross_drifting(block, outcome, visit);
    }
    std::copy_n(&after_[block.rows * width], width, after_.get());
    done += block.rows;
    if ((unreported_ += block.rows) * width * (width + hmm_.sensors.size()) > operations_between_reports) {
      report_(std::exchange(unreported_, 0));
    }
  }
  return outcome;
}

template <>
double* TrellisRun<double>::kept_forward(std::int64_t step) const {
  return sink_.marginals[hmm_.chain] + (sequence_.first_result + step) * hmm_.states;
}

template <>
void TrellisRun<double>::keep_forward(Block block, const std::int64_t* exponents) {
  const std::size_t states = hmm_.states;
  const std::int64_t first = block.step(block.skipped + 1);
  if (exponents &&
      (stretches_.empty() || !std::equal(exponents, exponents + states, &stretches_.back() - states))) {
    stretches_.insert(stretches_.end(), exponents, exponents + states);
    stretches_.push_back(first);
  }
  double* kept = kept_forward(first);
  for (std::size_t row = block.skipped + 1; row <= block.rows; ++row, kept += states) {
    const double* const message = &after_[row * hmm_.width];
    // Copying whole padded rows is faster, and the next row covers the excess.
    const bool has_room = (block.rows - row + 1) * states >= hmm_.width;
    if (has_room && hmm_.width == kernels::trellis_padding) {
      std::copy_n(message, kernels::trellis_padding, kept);
    } else {
      std::copy_n(message, states, kept);
    }
  }
}

// Null for a step that has no result.
template <>
double* TrellisRun<double>::marginal_at(Block block, std::size_t row) {
  const std::int64_t result = sequence_.at(block.step(row)).result;
  double* const results = sink_.marginals[hmm_.chain];
  return result == Cursor::none ? nullptr
         : results              ? results + result * hmm_.states
                                : &marginals_[row * hmm_.width];
}

template <>
template <std::size_t fixed>
void TrellisRun<double>::write_chain(Block block, const std::int64_t* exponents) {
  const std::size_t states = fixed ? fixed : hmm_.states;
  const bool smooths = task_ == Task::smooth;
  double* const factors = factors_.data();
  bool has_factors = false;
  for (std::size_t row = block.skipped + 1; row <= block.rows; ++row) {
    double* const marginal = marginal_at(block, row);
    if (!marginal) continue;
    const double *a = smooths ? marginal : hmm_.ones.data(),
                 *b = &(smooths ? before_ : after_)[row * hmm_.width];
    if (!exponents) {
      write_shares<fixed>(marginal, states, [&](std::size_t i) { return a[i] * b[i]; });
      continue;
    }
    if (smooths && stretches_.back() > block.step(row))
      stretches_.resize(stretches_.size() - states - 1), has_factors = false;
    const auto term = [&](std::size_t i) { return a[i] * b[i] * factors[i] * factors[states + i]; };
    // While the total is at least 1, a term that underflows would do so in the result too.
    if (has_factors && write_shares<fixed>(marginal, states, term, 1, 0x1p1000)) continue;
    choose_factors({a, smooths ? &stretches_.back() - states : zeros_.data()}, {b, exponents}, states,
                   factors);
    has_factors = write_shares<fixed>(marginal, states, term);
  }
}

template <>
void TrellisRun<double>::write_marginals(Block block, const std::int64_t* exponents) {
  if (sequence_.first_shown > std::max(block.first, block.step(block.rows))) return;
  hmm_.states == 2   ? write_chain<2>(block, exponents)
  : hmm_.states == 3 ? write_chain<3>(block, exponents)
                     : write_chain<0>(block, exponents);
  for (const auto& sensor : hmm_.sensors) {
    double* const own = sink_.marginals[sensor.variable];
    for (std::size_t row = block.skipped + 1; own && row <= block.rows; ++row) {
      const Cursor cursor = sequence_.at(block.step(row));
      if (const double* chain = marginal_at(block, row))
        readings_.write_marginal(sensor, cursor, block.step(row), chain,
                                 own + cursor.result * sensor.state_count);
    }
  }
}

template <>
void TrellisRun<LogMax>::write_path() {
  StateId* const path = sink_.states[hmm_.chain] + sequence_.first_result;
  const std::size_t states = hmm_.states;
  std::size_t best = largest_entry(after_.get(), states, 1);
  for (std::int64_t step = sequence_.steps - 1; step > 0; --step) {
    path[step] = static_cast<StateId>(best);
    best = origins_[(step + 1) * states + best];
  }
  path[0] = static_cast<StateId>(best);
  for (const auto& sensor : hmm_.sensors)
    readings_.write_best_states(sensor, sequence_, path,
                                sink_.states[sensor.variable] + sequence_.first_result);
}

template <class Number>
std::optional<Outcome> TrellisRun<Number>::run(const Sequence& sequence) {
  sequence_ = sequence;
  lost_range_ = false;
  stretches_.clear();
  Outcome outcome;
  if constexpr (maximises) {
    outcome = walk(1, [](Block, const std::int64_t*) {});
    if (!outcome.impossible_step) write_path();
  } else {
    const auto is_set = [](const double* marginals) { return marginals != nullptr; };
    const bool writes = std::any_of(sink_.marginals.begin(), sink_.marginals.end(), is_set);
    outcome = walk(1, [&](Block block, const std::int64_t* exponents) {
      if (writes) task_ == Task::smooth ? keep_forward(block, exponents) : write_marginals(block, exponents);
    });
    if (task_ == Task::smooth && !outcome.impossible_step)
      walk(-1, [&](Block block, const std::int64_t* exponents) { write_marginals(block, exponents); });
  }
  return lost_range_ ? std::nullopt : std::optional(outcome);
}

template class TrellisRun<double>;
template class TrellisRun<LogMax>;

}  // namespace sepset::dynamic
