#include "exact/step_writer.hpp"

#include <algorithm>
#include <utility>

namespace sepset::exact {
namespace {

using kernels::Offsets;

template <class T>
std::uint32_t count(const std::vector<T>& items) {
  return static_cast<std::uint32_t>(items.size());
}

}  // namespace

StepWriter::StepWriter(const Problem& problem, Code& code)
    : problem_(problem), code_(code), variables_(problem.variables.size()) {
  for (std::size_t v = 0; v < variables_.size(); ++v) {
    const Variable& variable = problem.variables[v];
    variables_[v] = {{variable.state_count, {0, 0, 0}}, variable.is_fixed() ? always : 0};
  }
}

std::size_t StepWriter::size(const Place& place) const {
  std::size_t entries = place.per_case ? code_.cases : 1;
  for (VariableId v : place.variables)
    entries *= variables_[v].is_stored_in(place) ? variables_[v].dimension.count : 1;
  return entries;
}

template <std::int32_t Offsets::* member, class Given>
void StepWriter::set_strides(const Place& place, Given&& given) {
  if (place.view) {
    for (const Axis& axis : problem_.axes_of(*place.view)) {
      if (is_given(axis.variable)) {
        given(axis.variable, static_cast<std::int32_t>(axis.stride));
      } else {
        variables_[axis.variable].dimension.strides.*member = static_cast<std::int32_t>(axis.stride);
      }
    }
    return;
  }
  auto stride = static_cast<std::int32_t>(place.per_case ? code_.cases : 1);
  for (VariableId v : place.variables) {
    Facts& facts = variables_[v];
    if (!facts.is_stored_in(place)) continue;
    facts.dimension.strides.*member = stride;
    stride *= facts.dimension.count;
  }
}

Step StepWriter::contract(const Place& out, const Place& a, const Place& b, Span<const VariableId> cluster,
                          bool maximise, bool accumulate) {
  const std::uint32_t first_binding = count(code_.bindings);
  set_strides<&Offsets::a>(
      a, [&](VariableId v, std::int32_t stride) { code_.bindings.push_back({v, {stride, 0, 0}}); });
  set_strides<&Offsets::b>(
      b, [&](VariableId v, std::int32_t stride) { code_.bindings.push_back({v, {0, stride, 0}}); });
  set_strides<&Offsets::out>(out, [](VariableId, std::int32_t) {});
  if (dimensions_.size() <= cluster.size()) dimensions_.resize(cluster.size() + 1);
  Dimension* end = dimensions_.data();
  std::int64_t operations = 1;
  if (code_.cases > 1 && (a.per_case || b.per_case || out.per_case)) {
    *end++ = {static_cast<std::int32_t>(code_.cases), {a.per_case, b.per_case, out.per_case}};
    operations = static_cast<std::int64_t>(code_.cases);
  }
  for (VariableId v : cluster) {
    Facts& facts = variables_[v];
    const Offsets strides = std::exchange(facts.dimension.strides, {0, 0, 0});
    if (facts.fixed_at == 0) {
      *end++ = {facts.dimension.count, strides};
      operations *= facts.dimension.count;
    } else if (strides.a || strides.b || strides.out) {
      code_.bindings.push_back({v, strides});
    }
  }
  const Layout& layout = book_for(static_cast<float>(operations))
                             .find({dimensions_.data(), static_cast<std::size_t>(end - dimensions_.data())});
  const auto bindings = static_cast<std::uint16_t>(count(code_.bindings) - first_binding);
  code_.contractions.push_back(
      {&layout, a.operand(), b.operand(), out.start, first_binding, bindings, maximise, accumulate});
  return {Step::Kind::contract, count(code_.contractions) - 1, static_cast<float>(operations)};
}

Step StepWriter::derive(Step sum, bool by_b, std::size_t adjoint, std::size_t output_adjoint,
                        bool accumulate) {
  const Contraction up = code_.contractions[sum.index];
  code_.contractions.push_back({&book_for(sum.operations).turn(*up.layout, by_b),
                                {nullptr, output_adjoint},
                                by_b ? up.a : up.b,
                                adjoint,
                                count(code_.bindings),
                                up.binding_count,
                                false,
                                accumulate});
  for (std::uint32_t i = 0; i < up.binding_count; ++i) {
    const Binding binding = code_.bindings[up.first_binding + i];
    code_.bindings.push_back({binding.variable, turned(binding.strides, by_b)});
  }
  return {Step::Kind::contract, count(code_.contractions) - 1, sum.operations};
}

Step StepWriter::load(FactorId factor, const Place& out) {
  const Span<const Axis> axes = problem_.axes_of(problem_.factors[factor]);
  Load load{factor, out.start, count(code_.load_axes), 0, 0};
  for (VariableId v : out.variables) {
    if (variables_[v].fixed_at != 0) continue;
    code_.load_axes.push_back(
        *std::find_if(axes.begin(), axes.end(), [&](const Axis& axis) { return axis.variable == v; }));
    ++load.free_axes;
  }
  for (const Axis& axis : axes) {
    if (variables_[axis.variable].fixed_at == 0) continue;
    code_.load_axes.push_back(axis);
    ++load.fixed_axes;
  }
  code_.loads.push_back(load);
  return {Step::Kind::load, count(code_.loads) - 1, static_cast<float>(3 * size(out))};
}

Step StepWriter::over(const Place& place, Step::Kind kind) {
  code_.ranges.push_back({place.start, size(place)});
  return {kind, count(code_.ranges) - 1, 0};
}

Pick StepWriter::pick(const Place& a, const Place& b, Span<const VariableId> cluster,
                      Span<const VariableId> known) {
  Pick pick{a.operand(), b.operand(), a.per_case, b.per_case, false, count(code_.pick_axes)};
  std::vector<Pick::Axis>& axes = code_.pick_axes;
  set_strides<&Offsets::a>(a, [&](VariableId v, std::int32_t stride) { axes.push_back({v, stride, 0}); });
  set_strides<&Offsets::b>(b, [&](VariableId v, std::int32_t stride) { axes.push_back({v, 0, stride}); });
  for (VariableId v : cluster) {
    const Offsets strides = std::exchange(variables_[v].dimension.strides, {0, 0, 0});
    axes.push_back({v, strides.a, strides.b});
    if (variables_[v].fixed_at == 0 && std::find(known.begin(), known.end(), v) == known.end())
      std::swap(axes.back(), axes[pick.first_axis + pick.free_axes++]);
  }
  pick.known_axes = count(axes) - pick.first_axis - pick.free_axes;
  return pick;
}

}  // namespace sepset::exact
