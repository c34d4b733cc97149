#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "dynamic/log_max.hpp"
#include "dynamic/slice_plan.hpp"

namespace sepset::dynamic {

/// A question whose relevant variables are one unseen chain and sensors that depend on it alone. A step is
/// then a product with one fixed matrix, which leaves nothing to plan. Rows over the chain's states are
/// padded with zeros to `width`. Number is LogMax for the most probable path, and otherwise double.
template <class Number>
struct HiddenMarkov {
  struct Sensor {
    VariableId variable = 0;
    StateId state_count = 0;
    /// At step 0 and later, each indexed [code + 1][state of the chain]. Row 0, for a step with no finding,
    /// has the sensor summed or maximised out.
    std::vector<Number> tables[2];

    const Number* row(std::int64_t step, std::int32_t code, std::size_t width) const {
      return tables[step > 0].data() + (code + 1) * width;
    }
  };

  /// Nothing if the question has another shape, or large tables.
  static std::optional<HiddenMarkov> of(const Question& question);

  VariableId chain = 0;
  std::size_t states = 0, width = 0;
  std::vector<Number> start, ones;
  /// The transition and, for smoothing, its transpose. Both are indexed [from][to].
  std::shared_ptr<Number[]> forward, backward;
  /// Whether no transition leads to an earlier state.
  bool is_left_to_right = true;
  std::vector<Sensor> sensors;
  /// The size of all these tables.
  std::size_t bytes = 0;
};

}  // namespace sepset::dynamic
