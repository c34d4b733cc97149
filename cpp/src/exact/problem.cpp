#include "exact/problem.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "sepset/network.hpp"
#include "support/machine.hpp"

namespace sepset::exact {
namespace {

// `stride` is that of the last variable.
Factor& add_strided(Problem& problem, Factor::Source source, Span<const VariableId> scope,
                    std::int64_t stride = 1) {
  Factor& factor = problem.factors.emplace_back();
  factor.source = source;
  factor.first_axis = static_cast<std::uint32_t>(problem.axes.size());
  factor.axis_count = static_cast<std::uint32_t>(scope.size());
  for (VariableId v : scope) problem.axes.emplace_back().variable = v;
  for (std::size_t i = scope.size(); i-- > 0; stride *= problem.variables[scope[i]].state_count)
    problem.axes[factor.first_axis + i].stride = stride;
  return factor;
}

void check_link_size(const Cpt& cpt) {
  const double entries = static_cast<double>(cpt.rows) * cpt.state_count * cpt.state_count;
  if (entries <= static_cast<double>(max_table_entries) && fits_in_memory(entries * sizeof(double))) return;
  throw TooExpensive("a noisy-MAX node with " + std::to_string(cpt.state_count) + " states needs " +
                     show(entries * sizeof(double)) + " bytes of tables; use LikelihoodWeighting");
}

// A chain that starts with the leak. Each link is P(strongest after this parent | strongest before it,
// parent), made of sums of the effect's entries alone: with no subtraction, a rare cause keeps its precision.
// Parents come by rising id, so the chains of nodes that share parents run side by side and do not tangle.
void add_noisy_max(Problem& problem, const Cpt& cpt, Span<const VariableId> parents, VariableId child) {
  check_link_size(cpt);
  const std::size_t width = cpt.state_count;
  std::vector<std::pair<VariableId, std::size_t>> first_rows;
  for (std::size_t i = 0, row = 0; i < parents.size(); row += problem.variables[parents[i++]].state_count) {
    first_rows.emplace_back(parents[i], row);
  }
  std::sort(first_rows.begin(), first_rows.end());
  std::size_t links_left = first_rows.size();
  const auto next_in_chain = [&] {
    return links_left-- == 0 ? child : problem.add_variable(cpt.state_count);
  };
  VariableId before = next_in_chain();
  problem.add_table({&before, 1}, cpt.leak().data());
  for (const auto& [parent, first_row] : first_rows) {
    const std::size_t causes = problem.variables[parent].state_count;
    std::vector<double>& link = problem.owned_tables.emplace_back(width * causes * width);
    for (StateId held = 0; held < cpt.state_count; ++held) {
      for (std::size_t cause = 0; cause < causes; ++cause) {
        for (StateId effect = 0; effect < cpt.state_count; ++effect) {
          link[(held * causes + cause) * width + cpt.stronger(held, effect)] +=
              cpt.row(first_row + cause)[effect];
        }
      }
    }
    const std::array<VariableId, 3> scope{before, parent, next_in_chain()};
    problem.add_table(scope, link.data());
    before = scope.back();
  }
}

}  // namespace

VariableId Problem::add_variable(StateId state_count, Role role, bool wanted) {
  variables.push_back({state_count, role, wanted});
  return static_cast<VariableId>(variables.size()) - 1;
}

FactorId Problem::add_table(Span<const VariableId> scope, const double* values) {
  add_strided(*this, Factor::Source::values, scope).values = values;
  return static_cast<FactorId>(factors.size()) - 1;
}

FactorId Problem::add_input(Span<const VariableId> scope, bool gradient_wanted) {
  add_strided(*this, Factor::Source::input, scope).wanted = gradient_wanted;
  return static_cast<FactorId>(factors.size()) - 1;
}

void Problem::add_cpt(const Cpt& cpt, Span<const VariableId> parents, VariableId child) {
  if (cpt.kind == Cpt::Kind::noisy_max) return add_noisy_max(*this, cpt, parents, child);
  const bool is_table = cpt.kind == Cpt::Kind::table;
  Factor& factor = is_table ? add_strided(*this, Factor::Source::values, parents, cpt.state_count)
                            : add_strided(*this, Factor::Source::outcomes, parents);
  factor.values = cpt.values, factor.outcomes = cpt.outcomes, factor.padded = is_table;
  Axis& own = axes.emplace_back();
  own.variable = child, own.stride = is_table ? 1 : Factor::outcome_stride;
  ++factor.axis_count;
}

Axis Problem::make_axis(Factor& factor, VariableId variable, Span<const std::int64_t> state_offsets) {
  const std::int64_t stride = state_offsets.size() > 1 ? state_offsets[1] - state_offsets[0] : 1;
  const auto uneven = [&](std::int64_t offset, std::int64_t next) { return next - offset != stride; };
  if (stride > 0 &&
      std::adjacent_find(state_offsets.begin(), state_offsets.end(), uneven) == state_offsets.end()) {
    factor.base += state_offsets[0];
    return {variable, Axis::unlisted, stride};
  }
  offsets.insert(offsets.end(), state_offsets.begin(), state_offsets.end());
  return {variable, static_cast<std::uint32_t>(offsets.size() - state_offsets.size())};
}

}  // namespace sepset::exact
