#include "sepset/markov_chain.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "markov/classes.hpp"
#include "markov/matrices.hpp"
#include "markov/paths.hpp"
#include "markov/stationary.hpp"
#include "model/names.hpp"
#include "sampling/random.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"

namespace sepset {
namespace {

// Below this, rounding in the powers of the matrix would decide the mixing time.
constexpr double least_epsilon = 1e-12;
constexpr std::size_t most_doublings = 62;
// About how many more multiply-adds a second a product of matrices does than a vector times a matrix.
constexpr double matrix_advantage = 4;

Network one_step(std::vector<std::string> states, std::vector<double> transition) {
  std::vector<Node> nodes;
  nodes.push_back({"state", states, {}, Deterministic{{0}}});
  nodes.push_back({"transition", std::move(states), {"state"}, Table{std::move(transition)}});
  return Network(std::move(nodes));
}

void normalise_start(std::vector<double>& start, std::size_t size) {
  if (start.size() != size) {
    throw QueryError("start has " + std::to_string(start.size()) + " probabilities for " +
                     std::to_string(size) + " states");
  }
  for (double probability : start) {
    if (!(probability >= 0))
      throw QueryError("start holds " + show(probability) + ", which is no probability");
  }
  const double total = markov::sum_of(start.data(), size);
  if (std::abs(total - 1) > row_sum_tolerance) throw QueryError("start sums to " + show(total) + ", not 1");
  if (total == 1) return;
  for (double& probability : start) probability /= total;
}

// Whether a step has changed no probability by more than rounding does. The matrix has no negative entry, so
// no later step changes one by a larger factor.
bool has_settled(const std::vector<double>& before, const std::vector<double>& after) {
  return std::equal(before.begin(), before.end(), after.begin(),
                    [](double a, double b) { return std::abs(a - b) <= 0x1p-49 * a; });
}

// Whether every row is within epsilon of the limit, in total variation.
bool is_mixed(const double* rows, const std::vector<double>& limit, double epsilon) {
  for (std::size_t start = 0; start < limit.size() * limit.size(); start += limit.size()) {
    double distance = 0;
    for (std::size_t j = 0; j < limit.size(); ++j) distance += std::abs(rows[start + j] - limit[j]);
    // A tie counts as mixed, whichever way it was rounded.
    if (distance / 2 > epsilon + 1e-15) return false;
  }
  return true;
}

}  // namespace

MarkovChain::MarkovChain(std::vector<std::string> states, std::vector<double> transition)
    : step_(one_step(std::move(states), std::move(transition))) {}

Span<const double> MarkovChain::transition() const {
  return {step_.cpt(1).values, states().size() * states().size()};
}

std::vector<double> MarkovChain::distribution(std::vector<double> start, std::uint64_t steps,
                                              const Control& control) const {
  Job job(control);
  const std::size_t size = states().size();
  normalise_start(start, size);
  markov::Matrix squared;
  const double* power = transition().data();
  // A squaring halves the steps that are left, and is made while that saves more than it costs.
  const auto repays_squaring = [&] {
    return static_cast<double>(steps / 2) * matrix_advantage > static_cast<double>(size);
  };
  for (; repays_squaring(); steps /= 2) {
    if (const double enough = markov::steps_to_forget(power, size); enough < static_cast<double>(steps))
      steps = static_cast<std::uint64_t>(enough);
    if (!repays_squaring()) break;
    if (steps % 2) start = markov::multiply(start, power, job);
    power = (squared = markov::multiply(power, power, size, job)).get();
  }
  for (; steps > 0; --steps) {
    const std::vector<double> before = std::exchange(start, markov::multiply(start, power, job));
    if (has_settled(before, start)) break;
  }
  return start;
}

std::vector<double> MarkovChain::stationary(const Control& control) const {
  Job job(control);
  const markov::ClosedClass closed = markov::only_closed_class(*this, "unique stationary distribution");
  return markov::solve_stationary(transition().data(), states().size(), closed.states, job);
}

std::uint64_t MarkovChain::mixing_time(double epsilon, const Control& control) const {
  Job job(control);
  if (!(epsilon >= least_epsilon && epsilon < 1)) {
    throw QueryError("epsilon must be at least " + show(least_epsilon) + " and below 1, not " +
                     show(epsilon));
  }
  const markov::ClosedClass closed = markov::only_closed_class(*this, "mixing time");
  if (closed.period > 1) {
    throw QueryError("the chain has no mixing time: it is periodic, with period " +
                     std::to_string(closed.period) +
                     ", so its distribution cycles for ever; the lazy chain (P + I) / 2 does mix");
  }
  const std::size_t size = states().size();
  const std::vector<double> limit = markov::solve_stationary(transition().data(), size, closed.states, job);
  if (1 - *std::min_element(limit.begin(), limit.end()) <= epsilon) return 0;
  // The distance never grows, so doubling and then bisecting finds the first time.
  std::vector<std::shared_ptr<const double[]>> powers{{markov::Matrix(), transition().data()}};
  while (!is_mixed(powers.back().get(), limit, epsilon)) {
    if (powers.size() > most_doublings) throw TooExpensive("the chain has not mixed after 2^62 steps");
    powers.push_back(markov::multiply(powers.back().get(), powers.back().get(), size, job));
  }
  powers.pop_back();
  if (powers.empty()) return 1;
  auto unmixed = std::move(powers.back());
  std::uint64_t steps = std::uint64_t{1} << (powers.size() - 1);
  for (std::size_t bit = powers.size() - 1; bit-- > 0;) {
    markov::Matrix later = markov::multiply(unmixed.get(), powers[bit].get(), size, job);
    if (is_mixed(later.get(), limit, epsilon)) continue;
    unmixed = std::move(later);
    steps += std::uint64_t{1} << bit;
  }
  return steps + 1;
}

std::vector<StateId> MarkovChain::sample(std::size_t steps, std::vector<double> start,
                                         std::optional<std::uint64_t> seed, const Control& control) const {
  Job job(control);
  const std::size_t size = states().size();
  normalise_start(start, size);
  // Python lists the names, at a pointer a step.
  if (steps > (1 << 20) && steps > available_memory() / (sizeof(StateId) + sizeof(void*))) {
    throw TooExpensive("a path of " + std::to_string(steps) +
                       " steps does not fit in memory; draw it in parts");
  }
  std::vector<StateId> path(steps);
  sampling::Random random(sampling::choose_seed(seed), 0);
  step_.derived<markov::Paths>().draw(start.data(), path, random, job);
  return path;
}

}  // namespace sepset
