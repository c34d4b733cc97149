#include "dynamic/hidden_markov.hpp"

#include <algorithm>
#include <type_traits>

#include "kernels/trellis.hpp"
#include "support/buffer.hpp"

namespace sepset::dynamic {
namespace {

// Larger tables are better served by the exact engine's threads.
constexpr std::size_t most_entries = std::size_t{1} << 20;

// The relevant variables but the chain, if they are all sensors of it.
std::optional<std::vector<VariableId>> sensors_of(const Question& question, VariableId chain) {
  const DynamicNetwork& model = question.model;
  const auto depends_on = [&](std::size_t step, VariableId variable, Lagged parent) {
    return !model.is_static(variable) && model.parents(step, variable) == std::vector{parent};
  };
  if (!model.parents(0, chain).empty() || !depends_on(1, chain, {chain, 1})) return std::nullopt;
  std::vector<VariableId> sensors;
  for (VariableId variable = 0; variable < model.variables().size(); ++variable) {
    if (variable == chain || !question.interface.is_relevant(variable)) continue;
    if (!depends_on(0, variable, {chain, 0}) || !depends_on(1, variable, {chain, 0})) return std::nullopt;
    sensors.push_back(variable);
  }
  return sensors;
}

template <class Number>
auto matrix_of(const HiddenMarkov<Number>& hmm, const std::vector<double>& table, bool transposed) {
  const std::shared_ptr<Number[]> matrix = allocate<Number>(hmm.width * hmm.width);
  std::fill_n(matrix.get(), hmm.width * hmm.width, Number());
  for (std::size_t from = 0; from < hmm.states; ++from) {
    for (std::size_t to = 0; to < hmm.states; ++to) {
      const double weight = table[transposed ? to * hmm.states + from : from * hmm.states + to];
      if (weight > 0) matrix[from * hmm.width + to] = weight;
    }
  }
  return matrix;
}

template <class Number>
std::vector<Number> sensor_rows(const HiddenMarkov<Number>& hmm, const std::vector<double>& table) {
  const std::size_t count = table.size() / hmm.states;
  std::vector<Number> rows((count + 1) * hmm.width);
  for (std::size_t hidden = 0; hidden < hmm.states; ++hidden) {
    const double* const given = &table[hidden * count];
    rows[hidden] = std::is_same_v<Number, LogMax> ? *std::max_element(given, given + count) : 1;
    for (std::size_t seen = 0; seen < count; ++seen) rows[(seen + 1) * hmm.width + hidden] = given[seen];
  }
  return rows;
}

}  // namespace

template <class Number>
std::optional<HiddenMarkov<Number>> HiddenMarkov<Number>::of(const Question& question) {
  const DynamicNetwork& model = question.model;
  if (model.initial_count() != 1 || !question.interface.is_joint()) return std::nullopt;
  const std::vector<Lagged>& passed = question.interface.after(1).clusters[0].members;
  if (passed.size() != 1 || question.findings.knowledge[passed[0].variable] != Knowledge::none)
    return std::nullopt;
  HiddenMarkov hmm;
  hmm.chain = passed[0].variable;
  const auto sensors = sensors_of(question, hmm.chain);
  if (!sensors) return std::nullopt;

  const Span<const StateId> counts = question.findings.state_counts;
  hmm.states = counts[hmm.chain];
  hmm.width =
      (hmm.states + kernels::trellis_padding - 1) / kernels::trellis_padding * kernels::trellis_padding;
  std::size_t rows = hmm.width;
  for (VariableId sensor : *sensors) rows += counts[sensor] + 1;
  if (rows > most_entries / hmm.width) return std::nullopt;
  hmm.bytes = 2 * (rows + 1) * hmm.width * sizeof(Number);

  for (double prior : model.slice(0).table(hmm.chain)) hmm.start.push_back(prior);
  hmm.ones.assign(hmm.states, 1);
  hmm.start.resize(hmm.width), hmm.ones.resize(hmm.width);
  const std::vector<double> moves = model.slice(1).table(hmm.chain);
  for (std::size_t from = 1; from < hmm.states && hmm.is_left_to_right; ++from)
    hmm.is_left_to_right =
        *std::max_element(&moves[from * hmm.states], &moves[from * hmm.states + from]) == 0;
  hmm.forward = matrix_of(hmm, moves, false);
  if (question.task == Task::smooth) hmm.backward = matrix_of(hmm, moves, true);
  for (VariableId sensor : *sensors) {
    const auto rows_at = [&](std::size_t step) { return sensor_rows(hmm, model.slice(step).table(sensor)); };
    hmm.sensors.push_back({sensor, counts[sensor], {rows_at(0), rows_at(1)}});
  }
  return hmm;
}

template struct HiddenMarkov<double>;
template struct HiddenMarkov<LogMax>;

}  // namespace sepset::dynamic
