// Every exact call against enumeration, on random networks with zeros, tiny probabilities, compact tables,
// every kind of finding and random budgets. Usage: test_exact_random [networks] [first seed]
#include <cstdio>
#include <sstream>

#include "padding.hpp"
#include "sepset/batch.hpp"
#include "sepset/errors.hpp"
#include "sepset/sampling.hpp"

using namespace sepset;
using namespace sepset::testing;

namespace {

void require(bool holds, const char* what, double found = 0, double expected = 0) {
  if (holds) return;
  std::ostringstream message;
  message.precision(15);
  message << what << ": found " << found << ", expected " << expected;
  throw std::runtime_error(message.str());
}

void check_log(double found, Log expected, const char* what) {
  require(found == expected.ln || std::abs(found - expected.ln) <= 1e-9, what, found, expected.ln);
}

// A zero is exact, and the error is relative down to where doubles run out of digits.
void check_probabilities(const double* found, const std::vector<Log>& weights, Log total, const char* what) {
  for (const Log weight : weights) {
    const double expected = (weight / total).value(),
                 tolerance = weight.is_zero() ? 0 : 1e-9 * expected + 1e-321;
    require(std::abs(*found - expected) <= tolerance, what, *found, expected);
    ++found;
  }
}

class Trial {
 public:
  explicit Trial(std::uint64_t seed) : random_(Random(seed).next()) {}

  // Two rounds, so that cached plans meet other evidence.
  void run() {
    for (int round = 0; round < 2; ++round) {
      method_.memory.reset();
      if (random_.below(2)) method_.memory = std::size_t{1} << random_.below(18);
      control_.threads = random_.below(8) ? 1 : 3;
      if (round == 0 || random_.below(2)) observed_ = some_unobserved(random_.below(core_.counts.size() + 1));
      std::vector<Finding> findings;
      for (VariableId v : observed_) findings.push_back(core_.finding(v));
      observe(findings);
      check("query", [&] { check_marginals(all_variables); });
      check("query of targets", [&] { check_marginals(some(3)); });
      check("probability", [&] { check_probability(); });
      check("marginal_map", [&] { check_marginal_map(); });
      if (padding_.kind != Padding::groups) check("mpe", [&] { check_mpe(); });
      if (padding_.kind == Padding::branches) return;
      check("joint", [&] { check_joint(); });
      check("sample", [&] { check_draws(); });
    }
    call = "query_batch";
    check_batch();
  }

  const char* call = "";

 private:
  Padding pad() {
    const auto pivot = std::min_element(core_.counts.begin(), core_.counts.end(), [](StateId a, StateId b) {
      return std::pair(a == 1, a) < std::pair(b == 1, b);
    });
    const auto share = random_.below(20);
    const Padding::Kind kind = share < 6                  ? Padding::none
                               : share < 9                ? Padding::zeros
                               : share < 16 || *pivot > 4 ? Padding::rewriting
                               : share < 18               ? Padding::groups
                                                          : Padding::branches;
    return {kind, static_cast<VariableId>(pivot - core_.counts.begin()), core_.nodes, random_};
  }

  Ids some(std::size_t most) { return some_of(random_, core_.counts.size(), random_.below(most + 1)); }

  // The engine branches only on a variable without a finding.
  Ids some_unobserved(std::size_t most) {
    Ids ids = some(most);
    if (padding_.kind == Padding::branches)
      ids.erase(std::remove(ids.begin(), ids.end(), padding_.pivot), ids.end());
    return ids;
  }

  void observe(std::vector<Finding> findings) {
    weighted_ = unpadded_ = core_.weigh(core_.joint, findings);
    core_.multiply(weighted_, {padding_.pivot}, padding_.likelihood(core_.counts[padding_.pivot], false));
    total_ = core_.project(weighted_, {})[0];
    findings.insert(findings.end(), padding_.findings.begin(), padding_.findings.end());
    evidence_ = Evidence(findings);
  }

  template <class Body>
  void check(const char* name, Body body) {
    call = name;
    try {
      body();
    } catch (const ImpossibleEvidence&) {
      require(total_.is_zero(), "ln P(e)", Log().ln, total_.ln);
    }
  }

  void check_total(double log_evidence) const {
    require(!total_.is_zero(), "impossible evidence got an answer", log_evidence, total_.ln);
    check_log(log_evidence, total_, "ln P(e)");
  }

  std::vector<Log> marginal(VariableId v, const std::vector<Log>& of_pivot) const {
    return v < static_cast<VariableId>(core_.counts.size()) ? core_.project(weighted_, {v})
                                                            : padding_.marginal(v, of_pivot);
  }

  void check_marginals(const Targets& targets) {
    const Posterior posterior = query(network_, targets, evidence_, method_, control_);
    check_total(posterior.log_evidence);
    const std::vector<Log> of_pivot = core_.project(weighted_, {padding_.pivot});
    for (VariableId v : targets.value_or(some_of(random_, network_.size(), network_.size())))
      check_probabilities(posterior[v].data(), marginal(v, of_pivot), total_, "a marginal");
  }

  void check_joint() {
    const Ids targets = some(4);
    const Joint found = joint(network_, targets, evidence_, method_, control_);
    check_total(found.log_evidence);
    check_probabilities(found.probabilities.data(), core_.project(weighted_, targets), total_, "an entry");
  }

  void check_probability() {
    std::vector<Finding> event;
    for (VariableId v : some_unobserved(3)) event.push_back(core_.finding(v, false));
    const double found = probability(network_, Evidence(event), evidence_, method_, control_);
    check_probabilities(&found, core_.project(core_.weigh(weighted_, event), {}), total_, "the event");
  }

  void check_marginal_map() {
    Ids targets = some_unobserved(6);
    if (padding_.kind == Padding::branches) targets.push_back(padding_.pivot);
    const Explanation best = marginal_map(network_, targets, evidence_, method_, control_);
    require(!total_.is_zero(), "impossible evidence got an answer");
    const std::vector<Log> table = core_.project(weighted_, targets);
    check_log(best.log_probability, *std::max_element(table.begin(), table.end()), "the maximum");
    check_log(best.log_probability, table[core_.position(targets, [&](auto i) { return best.states[i]; })],
              "the weight of the states");
  }

  // P(states, e) for states of every variable, but for unobserved children in the padding.
  Log weight(const States& states) const {
    for (const Finding& finding : padding_.findings)
      require(states[finding.variable] == 1, "an observed state", states[finding.variable], 1);
    return unpadded_[core_.position(core_.all(), [&](auto i) { return states[i]; })] *
           padding_.weight(states);
  }

  void check_mpe() {
    const Explanation best = mpe(network_, evidence_, method_, control_);
    require(!total_.is_zero(), "impossible evidence got an answer");
    std::vector<Log> table = unpadded_;
    core_.multiply(table, {padding_.pivot}, padding_.likelihood(core_.counts[padding_.pivot], true));
    check_log(best.log_probability, *std::max_element(table.begin(), table.end()), "the maximum");
    check_log(best.log_probability, weight(best.states), "the weight of the states");
  }

  // Sound draws fail either check with a chance below 1e-12 (by counting states, and by Hoeffding's bound).
  void check_draws() {
    constexpr std::size_t count = 160;
    const Samples draws = sample(network_, count, evidence_, random_.next(), method_, control_);
    require(!total_.is_zero(), "impossible evidence got an answer");
    States states(network_.size());
    for (std::size_t i = 0; i < count; ++i) {
      for (VariableId v = 0; v < network_.size(); ++v) states[v] = draws[v][i];
      const double log_posterior = (weight(states) / total_).ln;
      require(log_posterior > -60, "ln P(draw | e)", log_posterior);
    }
    for (VariableId v : some(2)) {
      std::vector<double> shares(core_.counts[v]);
      for (std::size_t i = 0; i < count; ++i) shares[draws[v][i]] += 1.0 / count;
      const std::vector<Log> weights = core_.project(weighted_, {v});
      for (std::size_t state = 0; state < shares.size(); ++state) {
        const double expected = (weights[state] / total_).value();
        require(std::abs(shares[state] - expected) < 0.33, "a share of the draws", shares[state], expected);
      }
    }
  }

  // The rows repeat three cases at random. Enough rows fill the narrow lanes, or the wide ones.
  void check_batch() {
    const bool by_row = !padding_.findings.empty();
    const std::size_t rows = by_row ? one_of(random_, {1, 2, 2, 9}) : one_of(random_, {3, 8, 21, 21, 270});
    std::vector<std::size_t> case_of(rows);
    for (std::size_t& index : case_of) index = random_.below(3);
    std::vector<Finding> cases[3];
    std::vector<std::vector<std::int32_t>> codes(observed_.size());
    std::vector<std::vector<double>> likelihoods(observed_.size());
    std::vector<CaseColumn> columns;
    for (std::size_t c = 0; c < observed_.size(); ++c) {
      const StateId width = core_.counts[observed_[c]];
      std::int32_t code_of[3] = {-1, -1, -1};
      for (std::size_t index = 0; index < 3; ++index) {
        if (random_.below(4) == 0) continue;
        const Finding& finding = cases[index].emplace_back(core_.finding(observed_[c]));
        code_of[index] =
            finding.is_hard() ? finding.state : width + static_cast<StateId>(likelihoods[c].size()) / width;
        likelihoods[c].insert(likelihoods[c].end(), finding.likelihood.begin(), finding.likelihood.end());
      }
      for (std::size_t index : case_of) codes[c].push_back(code_of[index]);
      columns.push_back({observed_[c], codes[c], likelihoods[c]});
    }
    const std::vector<std::int32_t> ones(rows, 1);
    for (const Finding& finding : padding_.findings) columns.push_back({finding.variable, ones, {}});

    const Ids targets = some(5);
    const BatchPosterior batch = query_batch(network_, rows, columns, targets, method_, control_);
    for (std::size_t index = 0; index < 3; ++index) {
      if (!std::count(case_of.begin(), case_of.end(), index)) continue;
      observe(cases[index]);
      std::vector<std::vector<Log>> marginals;
      for (VariableId v : targets) marginals.push_back(core_.project(weighted_, {v}));
      for (std::size_t row = 0; row < rows; ++row) {
        if (case_of[row] != index) continue;
        check_log(batch.log_evidence[row], total_, "ln P(e)");
        for (std::size_t t = 0; t < targets.size(); ++t) {
          const double* const found = &batch.probabilities[batch.offsets[t] + row * marginals[t].size()];
          total_.is_zero() ? require(std::isnan(*found), "an impossible row", *found, NAN)
                           : check_probabilities(found, marginals[t], total_, "a marginal");
        }
      }
    }
  }

  Random random_;
  RandomNetwork core_{random_};
  const Padding padding_ = pad();
  const Network network_{core_.nodes};
  Exact method_;
  Control control_;
  Ids observed_;
  Evidence evidence_;
  // P(x, e) over the variables of the core, without and with the findings in the padding.
  std::vector<Log> unpadded_, weighted_;
  Log total_;
};

}  // namespace

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 500, first = argc > 2 ? std::atoi(argv[2]) : 0;
  int failures = 0;
  for (int seed = first; seed < first + count; ++seed) {
    Trial trial(seed);
    try {
      trial.run();
    } catch (const std::exception& error) {
      std::printf("seed %d, %s: %s\n", seed, trial.call, error.what());
      ++failures;
    }
  }
  std::printf("%d of %d networks failed\n", failures, count);
  return failures > 0;
}
