// Every sampler against enumeration, on random networks with zeros and tiny probabilities. A sampler may
// give up or report wide errors, but not be confidently wrong. Usage: test_samplers_random [networks] [first
// seed]
#include <cstdio>

#include "random_network.hpp"
#include "sepset/chains.hpp"
#include "sepset/errors.hpp"
#include "sepset/sampling.hpp"

using namespace sepset;
using namespace sepset::testing;

namespace {

constexpr std::uint64_t samples = 40'000;
// A long run compares millions of numbers. The slack covers rare states, whose counts are far from normal.
constexpr double sigmas = 6, slack = 20.0 / samples;

class Trial {
 public:
  explicit Trial(int seed) : seed_(seed), random_(Random(seed).next()) {
    std::vector<Finding> findings;
    while (total_.is_zero()) {
      findings.clear();
      for (VariableId v : some_of(random_, model_.counts.size(), random_.below(model_.counts.size() + 1)))
        findings.push_back(model_.finding(v));
      weighted_ = model_.weigh(model_.joint, findings);
      total_ = model_.project(weighted_, {})[0];
    }
    evidence_ = Evidence(findings);
  }

  int failures() const {
    const Sampler settings{samples, static_cast<std::uint64_t>(seed_), {}, {}};
    const ChainSampler chains{settings, 0.1, 1, {}, {}};
    ChainSampler single_sites = chains;
    single_sites.blocks.emplace();
    return fails("Rejection", Rejection{settings}) +
           fails("LikelihoodWeighting", LikelihoodWeighting{settings}) +
           fails("Importance", Importance{settings, {}, {}}) +
           fails("Importance with no memory", Importance{settings, {}, 1}) +
           fails("Importance from the prior", Importance{settings, network_, {}}) +
           fails("Gibbs", Gibbs{chains}) + fails("Gibbs without blocks", Gibbs{single_sites}, true) +
           fails("MetropolisHastings", MetropolisHastings{chains, {}}) +
           fails("MetropolisHastings from the prior", MetropolisHastings{chains, network_}, true);
  }

 private:
  template <class Method>
  bool fails(const char* name, const Method& method, bool may_be_stuck = false) const {
    const auto misses = [&](const char* what, double found, double error, double expected) {
      if (std::abs(found - expected) <= sigmas * error + slack) return false;
      std::printf("seed %d, %s: %s is %g +- %g, not %g\n", seed_, name, what, found, error, expected);
      return true;
    };
    try {
      const Posterior found = query(network_, all_variables, evidence_, method, {1, {}});
      // Errors that a second opinion has widened would hide any fault. Only rare modes and traps excuse them.
      if (found.diagnostics.converged == false && !model_.has_tiny_entries() && !may_be_stuck) {
        std::printf("seed %d, %s: not converged\n", seed_, name);
        return true;
      }
      for (VariableId v = 0, cell = 0; v < network_.size(); ++v) {
        for (const Log weight : model_.project(weighted_, {v})) {
          if (misses("a marginal", found.probabilities[cell], found.standard_errors[cell],
                     (weight / total_).value()))
            return true;
          ++cell;
        }
      }
      const std::optional<double> error = found.diagnostics.log_evidence_stderr;
      return error && misses("ln P(e)", found.log_evidence, *error, total_.ln);
    } catch (const NoEstimate&) {
      return false;
    } catch (const SepsetError& error) {
      std::printf("seed %d, %s: %s\n", seed_, name, error.what());
      return true;
    }
  }

  const int seed_;
  Random random_;
  RandomNetwork model_{random_};
  const Network network_{model_.nodes};
  Evidence evidence_;
  std::vector<Log> weighted_;
  Log total_;
};

}  // namespace

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 100, first = argc > 2 ? std::atoi(argv[2]) : 0;
  int failures = 0;
  for (int seed = first; seed < first + count; ++seed) failures += Trial(seed).failures();
  std::printf("%d runs on %d networks failed\n", failures, count);
  return failures > 0;
}
