#include "dynamic/sensor_readings.hpp"

#include <algorithm>
#include <numeric>
#include <type_traits>

namespace sepset::dynamic {

template <class Number>
SensorReadings<Number>::SensorReadings(const HiddenMarkov<Number>& hmm, const Findings& findings,
                                       std::size_t most_rows)
    : hmm_(hmm),
      findings_(findings),
      emissions_(most_rows + 1, hmm.ones.data()),
      products_((most_rows + 1) * hmm.width),
      mixture_(hmm.width) {}

template <class Number>
std::int32_t SensorReadings<Number>::code(const Sensor& sensor, const Cursor& cursor) const {
  const Span<const std::int32_t> codes = findings_.columns[sensor.variable].codes;
  return codes.empty() || cursor.row == Cursor::none ? -1 : std::max(codes[cursor.row], -1);
}

// Valid until the next call.
template <class Number>
const Number* SensorReadings<Number>::emission(const Sensor& sensor, std::int64_t step, std::int32_t code) {
  if (code < sensor.state_count) return sensor.row(step, code, hmm_.width);
  std::fill(mixture_.begin(), mixture_.end(), Number());
  for (StateId seen = 0; seen < sensor.state_count; ++seen) {
    const Number weight = findings_.weight(sensor.variable, code, seen),
                 *row = sensor.row(step, seen, hmm_.width);
    for (std::size_t i = 0; i < hmm_.states; ++i) mixture_[i] = mixture_[i] + weight * row[i];
  }
  return mixture_.data();
}

// A lone sensor's state needs only a pointer into its table.
template <class Number>
void SensorReadings<Number>::load(const Sequence& sequence, Block block) {
  const std::size_t width = hmm_.width;
  for (const Sensor& sensor : hmm_.sensors) {
    const bool is_first = &sensor == hmm_.sensors.data();
    if (is_first && findings_.knowledge[sensor.variable] == Knowledge::full) {
      const std::int32_t* const codes = &findings_.columns[sensor.variable].codes[sequence.first_row];
      const Number* const table = sensor.row(1, 0, width);
      for (std::size_t row = 1; row <= block.rows; ++row)
        emissions_[row] = table + codes[block.step(row)] * width;
      for (const std::size_t row : {std::size_t{1}, block.rows}) {
        if (block.step(row) == 0) emissions_[row] = sensor.row(0, codes[0], width);
      }
      continue;
    }
    for (std::size_t row = 1; row <= block.rows; ++row) {
      const std::int64_t step = block.step(row);
      const std::int32_t found = code(sensor, sequence.at(step));
      if (is_first && found < sensor.state_count) {
        emissions_[row] = sensor.row(step, found, width);
        continue;
      }
      const Number *own = emission(sensor, step, found),
                   *others = is_first ? hmm_.ones.data() : emissions_[row];
      Number* const product = &products_[row * width];
      for (std::size_t i = 0; i < width; ++i) product[i] = own[i] * others[i];
      emissions_[row] = product;
    }
  }
}

// P(seen | e) = sum over hidden of P(hidden | e) * (weight(seen) P(seen | hidden) / emission(hidden)).
// The bracket is at most 1, so only a term that is too small for a double can underflow.
template <>
void SensorReadings<double>::write_marginal(const Sensor& sensor, const Cursor& cursor, std::int64_t step,
                                            const double* chain, double* marginal) {
  const std::int32_t found = code(sensor, cursor);
  if (findings_.is_state(sensor.variable, found)) {
    for (StateId seen = 0; seen < sensor.state_count; ++seen) marginal[seen] = seen == found;
    return;
  }
  const double* const whole = emission(sensor, step, found);
  for (StateId seen = 0; seen < sensor.state_count; ++seen) {
    const double *row = sensor.row(step, seen, hmm_.width),
                 weight = findings_.weight(sensor.variable, found, seen);
    double sum = found < 0 ? std::inner_product(row, row + hmm_.states, chain, 0.0) : 0;
    for (std::size_t i = 0; found >= 0 && i < hmm_.states; ++i)
      sum += chain[i] > 0 ? chain[i] * (weight * row[i] / whole[i]) : 0;
    marginal[seen] = sum;
  }
}

template <>
void SensorReadings<LogMax>::write_best_states(const Sensor& sensor, const Sequence& sequence,
                                               const StateId* chain, StateId* states) const {
  if (findings_.knowledge[sensor.variable] == Knowledge::full) {
    std::copy_n(&findings_.columns[sensor.variable].codes[sequence.first_row], sequence.steps, states);
    return;
  }
  for (std::int64_t step = 0; step < sequence.steps; ++step) {
    const std::int32_t found = states[step] = code(sensor, sequence.at(step));
    if (findings_.is_state(sensor.variable, found)) continue;
    LogMax largest;
    for (StateId seen = 0; seen < sensor.state_count; ++seen) {
      const LogMax weight = sensor.row(step, seen, hmm_.width)[chain[step]];
      const LogMax term =
          found < 0 ? weight : weight * LogMax(findings_.weight(sensor.variable, found, seen));
      if (term > largest) largest = term, states[step] = seen;
    }
  }
}

template class SensorReadings<double>;
template class SensorReadings<LogMax>;

}  // namespace sepset::dynamic
