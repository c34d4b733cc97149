// Usage: embedded NETWORK < CASES, with one case a line as pairs of variable and state ids.
// Prints the median seconds of each call, and its name as embedded.py knows it.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "sepset/sepset.hpp"

namespace {

using namespace sepset;
using Clock = std::chrono::steady_clock;

constexpr std::size_t rows = 1000, steps = 100'000;

std::vector<Evidence> read_cases(const Network& network) {
  std::vector<Evidence> cases;
  for (std::string line; std::getline(std::cin, line);) {
    Evidence& evidence = cases.emplace_back();
    std::istringstream pairs(line);
    for (int variable, state; pairs >> variable >> state;) evidence.observe(network, variable, state);
  }
  return cases;
}

template <class Method>
Method drawing(std::uint64_t samples) {
  Method method;
  method.samples = samples;
  return method;
}

}  // namespace

int main(int, char** arguments) {
  const Network net = load(arguments[1]);
  const std::vector<Evidence> cases = read_cases(net);
  const auto time = [&](const char* name, auto call) {
    std::vector<double> times;
    for (double total = 0; times.size() < cases.size() && total < 0.3; total += times.back()) {
      const auto start = Clock::now();
      [[maybe_unused]] const auto result = call(cases[times.size()]);
      times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    std::printf("%g %s\n", times[times.size() / 2], name);
  };

  const std::vector<VariableId> one{0}, two{0, 1};
  const std::vector<std::int32_t> codes(rows, 0);
  time("load", [&](auto&) { return load(arguments[1]); });
  time("query, all", [&](auto& seen) { return query(net, all_variables, seen); });
  time("query, one", [&](auto& seen) { return query(net, one, seen); });
  time("joint", [&](auto& seen) { return joint(net, two, seen); });
  time("probability", [&](auto& seen) { return probability(net, seen); });
  time("mpe", [&](auto& seen) { return mpe(net, seen); });
  time("marginal_map", [&](auto& seen) { return marginal_map(net, two, seen); });
  time("plan", [&](auto& seen) { return plan(net, all_variables, seen); });
  time("triangulate", [&](auto&) { return triangulate(net); });
  time("query_batch", [&](auto&) { return query_batch(net, rows, {{net.size() - 1, codes, {}}}, one); });
  time("sample", [&](auto& seen) { return sample(net, rows, seen); });
  time("LikelihoodWeighting",
       [&](auto&) { return query(net, all_variables, {}, drawing<LikelihoodWeighting>(100'000)); });
  time("Importance", [&](auto& seen) { return query(net, all_variables, seen, drawing<Importance>(10'000)); });
  time("Gibbs", [&](auto& seen) { return query(net, all_variables, seen, drawing<Gibbs>(10'000)); });
  time("LoopyBP", [&](auto& seen) { return query(net, all_variables, seen, LoopyBP{}); });

  const DynamicNetwork model = umbrella_example();
  const std::vector<std::int32_t> umbrellas(steps, 0);
  const Observations days(steps, {{model.variables().id("umbrella"), umbrellas, {}}});
  time("filter", [&](auto&) { return filter(model, days); });
  time("smooth", [&](auto&) { return smooth(model, days); });
  time("viterbi", [&](auto&) { return viterbi(model, days); });
}
