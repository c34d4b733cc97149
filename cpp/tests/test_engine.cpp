// The exact engine on random products of factors, against enumeration: every role, lane count and budget.
#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "check.hpp"
#include "exact/run.hpp"

using namespace sepset;
using namespace sepset::exact;

namespace {

struct Sample {
  std::vector<Variable> variables;
  std::vector<StateId> given;
  std::vector<std::vector<VariableId>> scopes;
  // Indexed [scope...], and for an input then by case.
  std::vector<std::vector<double>> tables;
  std::vector<char> is_input;
  std::size_t cases;
};

Sample random_sample(std::mt19937& random) {
  const auto below = [&](std::size_t count) { return random() % count; };
  Sample sample;
  sample.cases = std::vector<std::size_t>{1, 1, 3, 8, 32}[below(5)];
  const std::size_t most_states = std::vector<std::size_t>{2, 3, 5, 13, 40}[below(5)];
  for (std::size_t joint = sample.cases; joint * most_states < 60000 && sample.variables.size() < 12;) {
    const auto states = static_cast<StateId>(below(8) ? 2 + below(most_states - 1) : 1);
    const Role role = below(8) == 0 ? Role::given : below(7) == 0 ? Role::kept : Role::summed;
    sample.variables.push_back({states, role, role != Role::given && below(3) > 0});
    sample.given.push_back(static_cast<StateId>(below(states)));
    joint *= states;
  }
  std::vector<VariableId> ids(sample.variables.size());
  std::iota(ids.begin(), ids.end(), 0);
  for (std::size_t factors = 1 + below(12); factors-- > 0;) {
    std::shuffle(ids.begin(), ids.end(), random);
    sample.scopes.emplace_back(ids.begin(), ids.begin() + below(std::min<std::size_t>(ids.size(), 5) + 1));
    sample.is_input.push_back(below(3) == 0);
    std::size_t size = sample.is_input.back() ? sample.cases : 1;
    for (VariableId v : sample.scopes.back()) size *= sample.variables[v].state_count;
    for (double& entry : sample.tables.emplace_back(size)) entry = below(6) ? 1e-9 * (1 + below(1000)) : 0;
  }
  return sample;
}

struct Expected {
  std::vector<double> output;
  std::vector<std::vector<double>> marginals, gradients;
};

Expected enumerate(const Sample& sample, const std::vector<double>& weights) {
  Expected sums{std::vector<double>(weights.size()), {}, {}};
  for (const Variable& variable : sample.variables)
    sums.marginals.emplace_back(variable.state_count * sample.cases);
  for (const auto& table : sample.tables) sums.gradients.emplace_back(table.size());
  std::vector<StateId> states(sample.variables.size());
  std::vector<std::size_t> rows(sample.tables.size());
  for (bool more = true; more;) {
    std::size_t cell = 0;
    bool allowed = true;
    for (std::size_t v = 0; v < states.size(); ++v) {
      if (sample.variables[v].role == Role::kept) cell = cell * sample.variables[v].state_count + states[v];
      allowed &= sample.variables[v].role != Role::given || states[v] == sample.given[v];
    }
    for (std::size_t f = 0; f < rows.size(); ++f) {
      rows[f] = 0;
      for (VariableId v : sample.scopes[f]) rows[f] = rows[f] * sample.variables[v].state_count + states[v];
    }
    for (std::size_t lane = 0; allowed && lane < sample.cases; ++lane) {
      const auto at = [&](std::size_t f) {
        return sample.is_input[f] ? rows[f] * sample.cases + lane : rows[f];
      };
      const auto product_without = [&](std::size_t skipped) {
        double product = 1;
        for (std::size_t f = 0; f < rows.size(); ++f) product *= f == skipped ? 1 : sample.tables[f][at(f)];
        return product;
      };
      const double product = product_without(rows.size()), weight = weights[cell * sample.cases + lane];
      sums.output[cell * sample.cases + lane] += product;
      for (std::size_t v = 0; v < states.size(); ++v)
        sums.marginals[v][states[v] * sample.cases + lane] += weight * product;
      for (std::size_t f = 0; f < rows.size(); ++f) {
        if (sample.is_input[f]) sums.gradients[f][at(f)] += weight * product_without(f);
      }
    }
    more = false;
    for (std::size_t v = 0; v < states.size() && !more; ++v) {
      more = ++states[v] < sample.variables[v].state_count;
      if (!more) states[v] = 0;
    }
  }
  return sums;
}

template <class Number>
void check_proportional(const Number* found, const std::vector<double>& expected, std::size_t cases) {
  for (std::size_t lane = 0; lane < cases; ++lane) {
    double found_total = 0, total = 0;
    for (std::size_t i = lane; i < expected.size(); i += cases)
      found_total += to_double(found[i]), total += expected[i];
    for (std::size_t i = lane; total > 0 && i < expected.size(); i += cases) {
      CHECK_NEAR(to_double(found[i]) / found_total, expected[i] / total, 1e-10 * expected[i] / total);
    }
  }
}

template <class Number>
void check_sample(const Sample& sample, std::size_t memory, bool balance, bool gradients, Job& job) {
  Problem problem;
  problem.variables = sample.variables;
  for (std::size_t f = 0; f < sample.scopes.size(); ++f) {
    if (sample.is_input[f]) {
      problem.add_input(sample.scopes[f], gradients);
      continue;
    }
    // Kernels may read a padded table where it lies, and must not let the padding into an answer.
    const bool padded = f % 4 > 0;
    std::vector<double>& table = problem.owned_tables.emplace_back(sample.tables[f]);
    table.resize(table.size() + (padded ? Cpt::padding : 0), NAN);
    problem.add_table(sample.scopes[f], table.data());
    problem.factors.back().padded = padded;
  }
  PlanOptions options;
  options.memory = memory, options.cases = sample.cases, options.balance = balance, options.runs = 2;
  Run<Number> run(Program(std::move(problem), options, job));
  for (std::size_t f = 0; f < sample.scopes.size(); ++f) {
    if (sample.is_input[f])
      std::copy(sample.tables[f].begin(), sample.tables[f].end(), run.input(static_cast<FactorId>(f)));
  }
  for (std::size_t v = 0; v < sample.given.size(); ++v) run.give(static_cast<VariableId>(v), sample.given[v]);
  std::vector<double> weights(run.output().size());
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = static_cast<double>(1 + i * i % 7);
  const std::vector<Number> seed(weights.begin(), weights.end());
  const Expected expected = enumerate(sample, weights);

  for (int repeat = 0; repeat < 2; ++repeat) {
    run.upward(job);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      CHECK_NEAR(to_double(run.output()[i]) * std::exp(run.log_scale(i % sample.cases)), expected.output[i],
                 1e-10 * expected.output[i]);
    }
    run.downward(job, seed.data());
    for (std::size_t v = 0; v < sample.variables.size(); ++v) {
      if (sample.variables[v].wanted)
        check_proportional(run.marginal(static_cast<VariableId>(v)), expected.marginals[v], sample.cases);
    }
    for (std::size_t f = 0; gradients && f < sample.scopes.size(); ++f) {
      if (sample.is_input[f])
        check_proportional(run.gradient(static_cast<FactorId>(f)), expected.gradients[f], sample.cases);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const Control control{3, {}};
  Job job(control);
  std::mt19937 random(1);
  for (int trial = 0, trials = argc > 1 ? std::atoi(argv[1]) : 400; trial < trials; ++trial) {
    const Sample sample = random_sample(random);
    const std::size_t memory = trial % 2 ? PlanOptions::default_memory : std::size_t{1} << random() % 18;
    const bool balance = trial % 3 == 0, gradients = trial % 7 < 4;
    trial % 5 ? check_sample<double>(sample, memory, balance, gradients, job)
              : check_sample<Wide>(sample, memory, balance, gradients, job);
  }
}
