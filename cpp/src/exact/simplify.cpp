#include "exact/simplify.hpp"

#include <utility>

#include "exact/possible_states.hpp"
#include "exact/rewrite.hpp"

namespace sepset::exact {
namespace {

// Multiplies numbers together for as long as that is far from leaving the range of doubles.
class Constants {
 public:
  void multiply(double value) {
    constexpr double least = 1e-100, most = 1e100;
    const auto in_range = [](double x) { return x > least && x < most; };
    if (!products_.empty() && in_range(value) && in_range(products_.back())) {
      products_.back() *= value;
    } else {
      products_.push_back(value);
    }
  }
  void add_to(Problem& problem) && {
    for (const double& product : problem.owned_tables.emplace_back(std::move(products_)))
      problem.add_table({}, &product);
  }

 private:
  std::vector<double> products_;
};

// The variables with a choice left keep their order. The others share one last variable with a single state.
std::vector<VariableId> renumber(Problem& problem, const StateLists& possible) {
  std::vector<Variable>& variables = problem.variables;
  std::vector<VariableId> images(variables.size());
  VariableId count = 0;
  bool wanted_any = false;
  for (VariableId v = 0; v < static_cast<VariableId>(images.size()); ++v) {
    Variable& variable = variables[count] = variables[v];
    variable.state_count = static_cast<StateId>(possible.of(v).size());
    const bool stays = (variable.state_count > 1) | (variable.role == Role::kept);
    images[v] = stays ? count : -1;
    count += stays, wanted_any |= variable.wanted;
  }
  variables.resize(count);
  std::size_t nested = 0;
  for (VariableId v : problem.nesting) problem.nesting[nested] = images[v], nested += images[v] >= 0;
  problem.nesting.resize(nested);
  const VariableId known = problem.add_variable(1, Role::summed, wanted_any);
  for (VariableId& image : images) image = image < 0 ? known : image;
  return images;
}

Recovery keep_only(Problem& problem, StateLists possible) {
  std::vector<VariableId> images = renumber(problem, possible);
  Constants constants;
  std::vector<std::int64_t> offsets;
  std::size_t kept_factors = 0;
  std::uint32_t kept_axes = 0;
  for (Factor factor : problem.factors) {
    const Span<const Axis> axes = problem.axes_of(factor);
    factor.first_axis = kept_axes;
    for (const Axis axis : axes) {
      const Span<const StateId> states = possible.of(axis.variable);
      if (static_cast<std::size_t>(states.back() - states.front()) < states.size()) {
        factor.base += axis.stride * states.front();
        problem.axes[kept_axes] = {images[axis.variable], Axis::unlisted, axis.stride};
        kept_axes += states.size() > 1;
        continue;
      }
      offsets.clear();
      for (StateId state : states) offsets.push_back(axis.stride * state);
      problem.axes[kept_axes++] = problem.make_axis(factor, images[axis.variable], offsets);
    }
    factor.axis_count = kept_axes - factor.first_axis;
    factor.row_masks = nullptr;
    if (factor.axis_count > 0) {
      problem.factors[kept_factors++] = factor;
    } else {
      constants.multiply(factor.at(factor.base));
    }
  }
  problem.factors.resize(kept_factors), problem.axes.resize(kept_axes);
  std::move(constants).add_to(problem);
  return {std::move(images), std::move(possible.first), std::move(possible.states)};
}

// Rewriting reads every entry several times and often gains nothing, so it must cost little beside the run.
bool worth_rewriting(const Problem& problem, const Shape& shape) {
  constexpr double for_a_factor = 40000, for_an_entry = 100;
  if (shape.elimination.size <= for_a_factor * static_cast<double>(problem.factors.size())) return false;
  double least_size = 0;
  for (const Factor& factor : problem.factors) {
    double entries = 1;
    for (const Axis& axis : problem.axes_of(factor)) entries *= problem.variables[axis.variable].state_count;
    least_size += for_a_factor + for_an_entry * entries;
  }
  return shape.elimination.size > least_size;
}

// Makes a recovery lead to the rewritten problem, where before it led to the one that was rewritten.
void follow(Recovery& recovery, const std::vector<Alias>& aliases) {
  std::vector<StateId> states;
  for (std::size_t v = 0; v < recovery.images.size(); ++v) {
    const Alias& alias = aliases[recovery.images[v]];
    const std::uint32_t first =
        std::exchange(recovery.first_state[v], static_cast<std::uint32_t>(states.size()));
    for (StateId state : alias.states) states.push_back(recovery.states[first + state]);
    recovery.images[v] = alias.variable;
  }
  recovery.states = std::move(states);
}

}  // namespace

Simplified simplify(Problem problem, Span<const StateId> given, Purpose purpose, Job& job) {
  Recovery recovery = keep_only(problem, possible_states(problem, given, job));
  Shape shape(problem, job);
  if (worth_rewriting(problem, shape)) {
    Rewritten rewritten = rewrite(std::move(problem), purpose == Purpose::assignments, job);
    follow(recovery, rewritten.aliases);
    problem = std::move(rewritten.problem);
    shape = Shape(problem, job);
  }
  return {std::move(problem), std::move(recovery), std::move(shape)};
}

}  // namespace sepset::exact
