#include "sampling/cpt_steps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "exact/wide.hpp"
#include "support/buffer.hpp"

namespace sepset::sampling {

// What the steps need of a network, whatever the evidence.
struct PreparedNetwork {
  std::vector<VariableId> order;
  // One for a table. For a noisy-MAX, one for each parent and then the leak's.
  std::vector<DrawTable> draw_tables;
  // Both indexed [variable].
  std::vector<std::size_t> first_tables;
  std::vector<double> bits;

  explicit PreparedNetwork(const Network& network) : order(network.size()), bits(network.size()) {
    std::iota(order.begin(), order.end(), 0);
    order = ancestors_first(network, order);
    reserve_large(draw_tables, network.size()), first_tables.reserve(network.size());
    for (VariableId variable = 0; variable < network.size(); ++variable) {
      const Cpt& cpt = network.cpt(variable);
      first_tables.push_back(draw_tables.size());
      if (cpt.kind == Cpt::Kind::table) {
        draw_tables.emplace_back(cpt.values, cpt.rows, cpt.state_count);
        bits[variable] = range_bits({cpt.values, cpt.rows * cpt.state_count});
      } else if (cpt.kind == Cpt::Kind::noisy_max) {
        std::size_t row = 0;
        for (VariableId parent : network.parents(variable)) {
          draw_tables.emplace_back(cpt.row(row).data(), network.state_count(parent), cpt.state_count);
          row += network.state_count(parent);
        }
        draw_tables.emplace_back(cpt.leak().data(), 1, cpt.state_count);
      }
    }
  }

  const DrawTable* tables_of(VariableId variable) const { return &draw_tables[first_tables[variable]]; }
};

namespace {

// A finding's likelihood, with a power of two moved into `log_scale` where a product with it could overflow.
std::vector<double> safe_likelihood(const Finding& finding, double& log_scale) {
  std::vector<double> likelihood = finding.likelihood;
  const int power = std::ilogb(*std::max_element(likelihood.begin(), likelihood.end()));
  const int moved = power > 1000 ? 24 : std::min(power, 0);
  for (double& weight : likelihood) weight = std::ldexp(weight, -moved);
  log_scale += moved * exact::ln2;
  return likelihood;
}

}  // namespace

// A noisy-MAX can reach every state if its leak can, and every cause may stay absent.
bool has_no_zero(const Cpt& cpt) {
  if (cpt.kind == Cpt::Kind::deterministic) return cpt.state_count == 1;
  const Span<const double> all =
      cpt.kind == Cpt::Kind::table ? Span<const double>(cpt.values, cpt.rows * cpt.state_count) : cpt.leak();
  for (std::size_t row = 0; cpt.kind == Cpt::Kind::noisy_max && row < cpt.rows; ++row) {
    if ((cpt.strongest_first ? cpt.row(row).back() : cpt.row(row).front()) == 0) return false;
  }
  return std::find(all.begin(), all.end(), 0.0) == all.end();
}

StateId only_state(const Finding& finding) {
  if (finding.is_hard()) return finding.state;
  const auto possible = [](double weight) { return weight > 0; };
  const auto begin = finding.likelihood.begin(), end = finding.likelihood.end();
  return std::count_if(begin, end, possible) == 1
             ? static_cast<StateId>(std::find_if(begin, end, possible) - begin)
             : -1;
}

std::vector<VariableId> ancestors_first(const Network& network, Span<const VariableId> wanted) {
  std::vector<VariableId> order;
  std::vector<char> met(network.size());
  // Each variable on the path, with how many of its parents have been visited.
  std::vector<std::pair<VariableId, std::size_t>> path;
  const auto visit = [&](VariableId variable) {
    if (!std::exchange(met[variable], 1)) path.emplace_back(variable, 0);
  };
  for (VariableId start : wanted) {
    for (visit(start); !path.empty();) {
      auto& [variable, visited] = path.back();
      if (visited < network.parents(variable).size()) {
        visit(network.parents(variable)[visited++]);
      } else {
        order.push_back(variable);
        path.pop_back();
      }
    }
  }
  return order;
}

Span<const VariableId> drawing_order(const Network& network) {
  return network.derived<PreparedNetwork>().order;
}

CptSteps::CptSteps(const Network& network, ParticleProgram& program, std::vector<ColumnId> columns)
    : network_(network),
      prepared_(network.derived<PreparedNetwork>()),
      program_(program),
      columns_(std::move(columns)),
      fixed_(network.size(), -1) {}

void CptSteps::add_axis(TableIndex& index, VariableId variable, std::size_t stride) const {
  if (fixed_[variable] >= 0) {
    index.base += static_cast<std::uint32_t>(fixed_[variable] * stride);
  } else {
    index.axes.push_back({static_cast<std::uint32_t>(column(variable)), static_cast<std::uint32_t>(stride)});
  }
}

TableIndex CptSteps::row_index(VariableId variable, std::size_t row_length) const {
  TableIndex index;
  const Span<const VariableId> parents = network_.parents(variable);
  index.axes.reserve(parents.size() + 1);
  for (std::size_t i = parents.size(), stride = row_length; i-- > 0;
       stride *= network_.state_count(parents[i]))
    add_axis(index, parents[i], stride);
  return index;
}

void CptSteps::fix(VariableId variable, StateId state) {
  fixed_[variable] = state;
  program_.steps.push_back(fill_step(column(variable), state));
}

void CptSteps::draw(VariableId variable) {
  const Cpt& cpt = network_.cpt(variable);
  if (cpt.kind == Cpt::Kind::noisy_max) return draw_noisy_max(variable);
  program_.steps.push_back(
      cpt.kind == Cpt::Kind::table
          ? draw_step(column(variable), *prepared_.tables_of(variable), row_index(variable))
          : outcome_step(column(variable), cpt.outcomes, cpt.rows, row_index(variable)));
}

void CptSteps::weigh(VariableId variable, bool divide) {
  const Cpt& cpt = network_.cpt(variable);
  if (cpt.kind == Cpt::Kind::noisy_max) return weigh_noisy_max(variable, divide);
  if (cpt.kind == Cpt::Kind::deterministic) {
    if (!divide) program_.steps.push_back(agree_step(column(variable), cpt.outcomes, row_index(variable)));
    return;
  }
  TableIndex entry = row_index(variable, cpt.state_count);
  add_axis(entry, variable, 1);
  program_.steps.push_back(weigh_step(cpt.values, prepared_.bits[variable], std::move(entry), divide));
}

void CptSteps::weigh(const Finding& finding) {
  if (fixed_[finding.variable] >= 0) {
    program_.log_scale += std::log(finding.weight(fixed_[finding.variable]));
    return;
  }
  TableIndex state;
  add_axis(state, finding.variable, 1);
  program_.steps.push_back(weigh_step(safe_likelihood(finding, program_.log_scale), std::move(state)));
}

void CptSteps::draw_given(VariableId variable, const Finding* finding) {
  if (!finding) return draw(variable);
  if (const StateId state = only_state(*finding); state >= 0) {
    fix(variable, state);
    weigh(variable);
  } else if (network_.cpt(variable).kind == Cpt::Kind::table) {
    return draw_table_given(*finding);
  } else {
    draw(variable);
  }
  weigh(*finding);
}

// Draws from each row times the likelihood, and weighs by the row's total, so no particle is wasted on a
// state that the finding rules out.
void CptSteps::draw_table_given(const Finding& finding) {
  const Cpt& cpt = network_.cpt(finding.variable);
  const std::vector<double> likelihood = safe_likelihood(finding, program_.log_scale);
  std::vector<double> rows(cpt.rows * cpt.state_count), totals(cpt.rows);
  for (std::size_t row = 0; row < cpt.rows; ++row) {
    double* entries = &rows[row * cpt.state_count];
    for (StateId state = 0; state < cpt.state_count; ++state)
      totals[row] += entries[state] = cpt.row(row)[state] * likelihood[state];
    for (StateId state = 0; state < cpt.state_count; ++state)
      entries[state] = totals[row] > 0 ? entries[state] / totals[row] : cpt.row(row)[state];
  }
  const TableIndex row = row_index(finding.variable);
  program_.steps.push_back(draw_step(column(finding.variable), std::move(rows), cpt.state_count, row));
  program_.steps.push_back(weigh_step(std::move(totals), row));
}

void CptSteps::draw_noisy_max(VariableId variable) {
  const DrawTable* const tables = prepared_.tables_of(variable);
  const Span<const VariableId> parents = network_.parents(variable);
  const ColumnId own = column(variable);
  const bool lowest = network_.cpt(variable).strongest_first;
  program_.steps.push_back(draw_step(own, tables[parents.size()], {}));
  for (std::size_t i = 0; i < parents.size(); ++i) {
    TableIndex row;
    add_axis(row, parents[i], 1);
    program_.steps.push_back([own, lowest, row, &table = tables[i]](Block& block, Random& random) {
      Code *effects = block.scratch().states, *states = block.column(own);
      table.draw(block, row, random, effects);
      for (std::size_t lane = 0, lanes = block.lanes(); lane < lanes; ++lane)
        states[lane] = lowest ? std::min(states[lane], effects[lane]) : std::max(states[lane], effects[lane]);
    });
  }
}

// P(max = y) = P(max <= y) P(max = y | max <= y). The first factor is a product over the causes, which goes
// into the weights one cause at a time and so cannot underflow. The second grows by r += (1 - r) h, where h =
// P(effect = y | effect <= y), which keeps the precision of rare causes.
void CptSteps::weigh_noisy_max(VariableId variable, bool divide) {
  const Cpt& cpt = network_.cpt(variable);
  // Indexed like the CPT's values.
  std::vector<double> at_most((cpt.rows + 1) * cpt.state_count), hazard(at_most.size());
  for (std::size_t first = 0; first < at_most.size(); first += cpt.state_count) {
    double cumulative = 0;
    for (StateId rank = 0; rank < cpt.state_count; ++rank) {
      const std::size_t entry = first + (cpt.strongest_first ? cpt.state_count - 1 - rank : rank);
      at_most[entry] = cumulative += cpt.values[entry];
      hazard[entry] = cumulative > 0 ? cpt.values[entry] / cumulative : 0;
    }
  }
  const Span<const VariableId> parents = network_.parents(variable);
  std::vector<TableIndex> causes(parents.size() + 1);
  for (std::size_t i = 0, row = 0; i < causes.size(); ++i) {
    causes[i].base = static_cast<std::uint32_t>(row * cpt.state_count);
    add_axis(causes[i], variable, 1);
    if (i == parents.size()) break;
    add_axis(causes[i], parents[i], cpt.state_count);
    row += network_.state_count(parents[i]);
  }
  const double bits = range_bits(at_most), hazard_bits = range_bits(hazard);
  program_.steps.push_back([=](Block& block, Random&) {
    const auto scale = divide ? kernels::particle_kernels().divide : kernels::particle_kernels().multiply;
    const std::size_t lanes = block.lanes();
    double* reached = block.scratch().numbers;
    std::fill_n(reached, lanes, 0.0);
    for (const TableIndex& cause : causes) {
      const std::uint32_t* entries = block.positions(cause);
      scale(block.weights_to_scale(bits), at_most.data(), entries, lanes);
      for (std::size_t lane = 0; lane < lanes; ++lane)
        reached[lane] += (1 - reached[lane]) * hazard[entries[lane]];
    }
    std::iota(block.scratch().random, block.scratch().random + lanes, 0u);
    scale(block.weights_to_scale(hazard_bits), reached, block.scratch().random, lanes);
  });
}

}  // namespace sepset::sampling
