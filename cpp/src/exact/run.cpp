#include "exact/run.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>
#include <utility>

#include "support/buffer.hpp"

namespace sepset::exact {
namespace {

constexpr double operations_between_polls = 1e6;

// Writes read(position) for every joint state of the axes, the first axis fastest.
template <class Number, class Read>
void copy_entries(const Problem& problem, Span<const Axis> axes, std::int64_t base, Number* out, Read read) {
  constexpr std::size_t most_listed = 256;
  const auto states_of = [&](const Axis& axis) { return problem.variables[axis.variable].state_count; };
  // The inner axes become one list of offsets.
  std::int64_t list[most_listed];
  list[0] = 0;
  std::size_t listed = 1, listed_axes = 0;
  for (; listed_axes + 1 < axes.size() && listed * states_of(axes[listed_axes]) <= most_listed;
       ++listed_axes) {
    const Axis& axis = axes[listed_axes];
    for (StateId state = states_of(axis); state-- > 0;) {
      const std::int64_t shift = problem.offset(axis, state);
      for (std::size_t i = 0; i < listed; ++i) list[state * listed + i] = list[i] + shift;
    }
    listed *= states_of(axis);
  }
  const auto walk = [&](auto& self, std::size_t remaining, std::int64_t position) -> void {
    const Axis axis = axes[remaining - 1];
    for (StateId state = 0, states = states_of(axis); state < states; ++state) {
      const std::int64_t shifted = position + problem.offset(axis, state);
      if (remaining - 1 > listed_axes) {
        self(self, remaining - 1, shifted);
      } else {
        for (std::size_t i = 0; i < listed; ++i) *out++ = read(shifted + list[i]);
      }
    }
  };
  if (axes.empty()) {
    *out = read(base);
  } else {
    walk(walk, axes.size(), base);
  }
}

}  // namespace

template <class Number>
Run<Number>::Run(const Program& program)
    : program_(program),
      code_(&program.code()),
      arena_(allocate<Number>(code_->arena_size)),
      states_(program.problem().variables.size()),
      exponents_(code_->cases),
      rescaled_(code_->rescales.size()) {
  arena_[0] = 1.0;
  std::fill_n(&arena_[code_->inputs.start], code_->inputs.size, Number(1.0));
  for (const Step& step : code_->prologue) load(code_->loads[step.index]);
}

template <class Number>
void Run<Number>::load(const Load& load) {
  const Problem& problem = program_.problem();
  const Factor& factor = problem.factors[load.factor];
  const Span<const Axis> free_axes(code_->load_axes.data() + load.first_axis, load.free_axes);
  std::int64_t base = factor.base;
  for (const Axis& axis : Span<const Axis>(free_axes.end(), load.fixed_axes)) {
    base += problem.offset(axis, states_[axis.variable]);
  }
  if (factor.source == Factor::Source::values) {
    copy_entries(problem, free_axes, base, &arena_[load.out],
                 [values = factor.values](std::int64_t at) { return values[at]; });
  } else {
    copy_entries(problem, free_axes, base, &arena_[load.out],
                 [&factor](std::int64_t at) { return factor.outcome_at(at); });
  }
}

template <class Number>
void Run<Number>::rescale(const Rescale& rescale, std::size_t index, Job& job) {
  if constexpr (std::is_same_v<Number, double>) {
    constexpr std::int64_t bias = 1023, harmless = 32;
    contract(rescale.measure, job);
    double* const factors = &arena_[rescale.factors.start];
    bool changed = false;
    for (std::size_t lane = 0; lane < rescale.factors.size; ++lane) {
      std::int64_t bits;
      std::memcpy(&bits, &factors[lane], sizeof bits);
      std::int64_t exponent = bits == 0 ? 0 : std::clamp<std::int64_t>((bits >> 52) - bias, -1000, 1000);
      if (exponent > -harmless && exponent < harmless) exponent = 0;
      bits = (bias - exponent) << 52;
      std::memcpy(&factors[lane], &bits, sizeof bits);
      if (exponent == 0) continue;
      changed = true;
      // A table that all cases share has one factor for them all.
      for (std::size_t i = lane; i < exponents_.size(); i += rescale.factors.size) exponents_[i] += exponent;
    }
    if ((rescaled_[index] = changed)) contract(rescale.apply, job);
  }
}

template <class Number>
bool Run<Number>::execute(Span<const Step> steps, Job& job) {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::contract) {
      contract(step.index, job);
    } else if (step.kind == Step::Kind::load) {
      load(code_->loads[step.index]);
    } else if (step.kind == Step::Kind::rescale) {
      rescale(code_->rescales[step.index], step.index, job);
    } else if (step.kind == Step::Kind::rescale_adjoint) {
      if (rescaled_[step.index]) contract(code_->rescales[step.index].apply_to_adjoint, job);
    } else if (step.kind == Step::Kind::clear) {
      std::fill_n(&arena_[code_->ranges[step.index].start], code_->ranges[step.index].size, Number());
    } else if (step.kind == Step::Kind::stop_if_zero) {
      const Span<const Number> table(&arena_[code_->ranges[step.index].start],
                                     code_->ranges[step.index].size);
      if (std::none_of(table.begin(), table.end(), [](Number entry) { return entry > Number(); }))
        return false;
    } else {
      const Routine& routine = code_->routines[step.index];
      const bool up = step.kind == Step::Kind::call_up;
      for (StateId round = 0; round < rounds(routine); ++round) {
        begin_round(routine, round);
        const bool alive = execute({routine.up.data(), up ? routine.up.size() : routine.before_top}, job);
        if (alive && !up) execute(routine.down, job);
      }
    }
    if ((operations_done_ += step.operations + step_overhead) < next_poll_) continue;
    next_poll_ = operations_done_ + operations_between_polls;
    if (progress_span_ > 0) {
      const double done = operations_done_ * seconds_per_operation / program_.seconds();
      job.set_progress(progress_from_ + progress_span_ * std::min(done, 1.0));
    }
    job.poll();
  }
  return true;
}

template <class Number>
void Run<Number>::upward(Job& job) {
  std::fill(exponents_.begin(), exponents_.end(), 0);
  next_poll_ -= std::exchange(operations_done_, 0);
  next_poll_ = next_poll_ > 0 ? next_poll_ : operations_between_polls;
  execute(code_->routines[0].up, job);
  caches_spoiled_ = false;
}

template <class Number>
void Run<Number>::downward(Job& job, const Number* weights) {
  if (weights) {
    std::copy_n(weights, code_->weights.size, &arena_[code_->weights.start]);
  } else {
    std::fill_n(&arena_[code_->weights.start], code_->weights.size, Number(1.0));
  }
  if (caches_spoiled_) upward(job);
  std::fill_n(&arena_[code_->results.start], code_->results.size, Number());
  for (VariableId v : code_->fixed_wanted) {
    std::fill_n(&arena_[code_->marginal_starts[v] + states_[v] * code_->cases], code_->cases, Number(1.0));
  }
  execute(code_->routines[0].down, job);
}

template class Run<double>;
template class Run<Wide>;

}  // namespace sepset::exact
