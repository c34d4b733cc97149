#include "exact/factor_pool.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sepset::exact {
namespace {

auto axis_of(FactorPool::View& view, VariableId v) {
  return std::find_if(view.axes.begin(), view.axes.end(),
                      [&](const auto& axis) { return axis.variable == v; });
}

}  // namespace

FactorPool::FactorPool(Problem problem)
    : problem_(std::move(problem)), factors_of_(problem_.variables.size()), degrees_(factors_of_.size()) {
  for (const Factor& factor : problem_.factors) {
    const FactorId id = factor_count();
    View& view = views_.emplace_back();
    view.source = factor;
    view.axes.reserve(factor.axis_count);
    for (const Axis& axis : problem_.axes_of(factor)) {
      if (state_count(axis.variable) == 1) {
        view.source.base += problem_.offset(axis, 0);
        continue;
      }
      std::vector<std::int64_t> offsets(state_count(axis.variable));
      for (StateId state = 0; state < state_count(axis.variable); ++state)
        offsets[state] = problem_.offset(axis, state);
      view.axes.push_back({axis.variable, std::move(offsets)});
      factors_of_[axis.variable].push_back(id);
      ++degrees_[axis.variable];
    }
    list(id);
  }
}

std::vector<VariableId> FactorPool::scope(FactorId factor) const {
  std::vector<VariableId> scope;
  scope.reserve(views_[factor].axes.size());
  for (const OpenAxis& axis : views_[factor].axes) scope.push_back(axis.variable);
  return scope;
}

double FactorPool::entries(FactorId factor) const {
  double entries = 1;
  for (const OpenAxis& axis : views_[factor].axes) entries *= static_cast<double>(axis.offsets.size());
  return entries;
}

void FactorPool::read(FactorId factor, std::vector<double>& values) const {
  const View& view = views_[factor];
  positions_.resize(static_cast<std::size_t>(entries(factor)));
  positions_[0] = view.source.base;
  std::size_t filled = 1;
  for (auto axis = view.axes.rbegin(); axis != view.axes.rend(); filled *= axis++->offsets.size()) {
    for (std::size_t state = axis->offsets.size(); state-- > 0;) {
      const std::int64_t offset = axis->offsets[state];
      for (std::size_t i = 0; i < filled; ++i) positions_[state * filled + i] = positions_[i] + offset;
    }
  }
  values.resize(filled);
  for (std::size_t i = 0; i < filled; ++i) values[i] = view.source.at(positions_[i]);
}

const std::vector<FactorId>& FactorPool::factors_of(VariableId v) {
  auto& factors = factors_of_[v];
  if (factors.size() == degrees_[v]) return factors;
  const auto is_stale = [&](FactorId factor) {
    return axis_of(views_[factor], v) == views_[factor].axes.end();
  };
  std::sort(factors.begin(), factors.end());
  factors.erase(std::remove_if(factors.begin(), std::unique(factors.begin(), factors.end()), is_stale),
                factors.end());
  return factors;
}

FactorId FactorPool::take_listed() {
  while (!listed_.empty()) {
    const FactorId factor = listed_.front();
    listed_.pop_front();
    views_[factor].listed = false;
    if (views_[factor].alive) return factor;
  }
  return -1;
}

void FactorPool::list(FactorId factor) {
  if (!std::exchange(views_[factor].listed, true)) listed_.push_back(factor);
}

VariableId FactorPool::add_variable(StateId state_count, Role role) {
  factors_of_.emplace_back();
  degrees_.push_back(0);
  return problem_.add_variable(state_count, role);
}

FactorId FactorPool::add(const std::vector<VariableId>& scope, std::vector<double> values) {
  const FactorId id = factor_count();
  View& view = views_.emplace_back();
  auto stride = static_cast<std::int64_t>(values.size());
  view.source.values = problem_.owned_tables.emplace_back(std::move(values)).data();
  for (const VariableId v : scope) {
    stride /= state_count(v);
    OpenAxis& axis = view.axes.emplace_back(OpenAxis{v, std::vector<std::int64_t>(state_count(v))});
    for (StateId state = 0; state < state_count(v); ++state) axis.offsets[state] = state * stride;
    factors_of_[v].push_back(id);
    ++degrees_[v];
  }
  list(id);
  return id;
}

void FactorPool::remove(FactorId factor) {
  View& view = views_[factor];
  for (const OpenAxis& axis : view.axes) --degrees_[axis.variable];
  view.axes.clear();
  view.alive = false;
}

void FactorPool::slice(FactorId factor, std::size_t axis, StateId state) {
  View& view = views_[factor];
  view.source.base += view.axes[axis].offsets[state];
  --degrees_[view.axes[axis].variable];
  view.axes.erase(view.axes.begin() + static_cast<std::ptrdiff_t>(axis));
  list(factor);
}

void FactorPool::substitute(VariableId v, VariableId by, std::vector<StateId> states) {
  std::vector<std::int64_t> offsets(states.size());
  for (const FactorId factor : factors_of(v)) {
    View& view = views_[factor];
    const auto axis = axis_of(view, v), other = axis_of(view, by);
    const auto index = static_cast<std::size_t>(axis - view.axes.begin());
    for (std::size_t s = 0; s < states.size(); ++s) offsets[s] = axis->offsets[states[s]];
    axis->offsets = offsets;
    list(factor);
    if (states.size() == 1) {
      slice(factor, index, 0);
    } else if (other == view.axes.end()) {
      axis->variable = by;
      factors_of_[by].push_back(factor);
      ++degrees_[by];
      --degrees_[v];
    } else if (by != v) {
      for (std::size_t s = 0; s < states.size(); ++s) other->offsets[s] += offsets[s] - offsets[0];
      slice(factor, index, 0);
    }
  }
  Variable &old = problem_.variables[v], &replacement = problem_.variables[by];
  replacement.wanted |= old.wanted;
  old.state_count = by == v ? static_cast<StateId>(states.size()) : 1;

  substitutions_.push_back({v, {by, std::move(states)}});
}

Problem FactorPool::close(std::vector<Alias>& aliases) && {
  aliases.assign(problem_.variables.size(), {});
  for (VariableId v = 0; v < static_cast<VariableId>(aliases.size()); ++v) {
    aliases[v] = {v, std::vector<StateId>(state_count(v))};
    std::iota(aliases[v].states.begin(), aliases[v].states.end(), 0);
  }
  for (auto step = substitutions_.rbegin(); step != substitutions_.rend(); ++step) {
    Alias alias = aliases[step->second.variable];
    for (StateId& state : alias.states) state = step->second.states[state];
    aliases[step->first] = std::move(alias);
  }

  problem_.factors.clear();
  problem_.axes.clear();
  problem_.offsets.clear();
  for (const View& view : views_) {
    if (!view.alive) continue;
    Factor& factor = problem_.factors.emplace_back(view.source);
    factor.first_axis = static_cast<std::uint32_t>(problem_.axes.size());
    factor.axis_count = static_cast<std::uint32_t>(view.axes.size());
    for (const OpenAxis& axis : view.axes)
      problem_.axes.push_back(problem_.make_axis(factor, axis.variable, axis.offsets));
  }
  return std::move(problem_);
}

}  // namespace sepset::exact
