#include "sepset/chains.hpp"

#include "model/targets.hpp"
#include "sampling/chains/ensemble.hpp"
#include "sampling/second_opinion.hpp"

namespace sepset {
namespace {

using sampling::Question;

Answer estimate(const Network& network, const Question& question, const Evidence& evidence,
                const ChainMethod& method, const Control& control) {
  Job job(control);
  return chains::Ensemble(network, question, evidence, method, job).estimate();
}

}  // namespace

Posterior query(const Network& network, const Targets& targets, const Evidence& evidence,
                const ChainMethod& method, const Control& control) {
  return {estimate(network, Question::marginals(network, targets), evidence, method, control),
          blank_posterior(network, targets).offsets};
}

Joint joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
            const ChainMethod& method, const Control& control) {
  return {estimate(network, Question::joint(network, targets), evidence, method, control)};
}

double probability(const Network& network, const Evidence& event, const Evidence& evidence,
                   const ChainMethod& method, const Control& control) {
  return sampling::bare_probability(
      estimate(network, Question::of_event(network, event), evidence, method, control));
}

Samples sample(const Network& network, std::size_t count, const Evidence& evidence, const ChainMethod& method,
               const Control& control) {
  Job job(control);
  const Question question = Question::marginals(network, all_variables);
  return chains::Ensemble(network, question, evidence, method, job).sample(count);
}

}  // namespace sepset
