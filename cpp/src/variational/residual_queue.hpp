#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sepset/ids.hpp"

namespace sepset::variational {

/// The variables whose inputs have changed by more than a tolerance, largest change first.
/// Changes within a factor of 16 take turns, so each operation is O(1) and a hub cannot hog the queue.
class ResidualQueue {
 public:
  ResidualQueue(VariableId variables, double tolerance)
      : level_of_(variables, levels), tolerance_(tolerance) {}

  bool empty() const { return waiting_ == 0; }

  void raise(VariableId variable, double residual) {
    // A NaN comes from a run that has lost range, and will be redone.
    if (!(residual > tolerance_)) return;
    const int level = std::clamp(-std::ilogb(residual) / 4, 0, levels - 1);
    if (level >= level_of_[variable]) return;
    waiting_ += level_of_[variable] == levels;
    level_of_[variable] = static_cast<std::uint8_t>(level);
    lines_[level].entries.push_back(variable);
    top_ = std::min(top_, level);
  }

  /// Takes a variable out, wherever it stands. Its entry stays behind, and `front` skips it.
  void settle(VariableId variable) {
    waiting_ -= level_of_[variable] != levels;
    level_of_[variable] = levels;
  }

  /// The next variable, which the caller must settle. The queue must not be empty.
  VariableId front() {
    for (;; ++top_) {
      Line& line = lines_[top_];
      if (2 * line.served > line.entries.size()) {
        line.entries.erase(line.entries.begin(), line.entries.begin() + line.served);
        line.served = 0;
      }
      while (line.served < line.entries.size()) {
        const VariableId variable = line.entries[line.served++];
        if (level_of_[variable] == top_) return variable;
      }
    }
  }

 private:
  static constexpr int levels = 16;
  struct Line {
    std::vector<VariableId> entries;
    std::size_t served = 0;
  };

  std::array<Line, levels> lines_;
  std::vector<std::uint8_t> level_of_;
  double tolerance_;
  std::size_t waiting_ = 0;
  int top_ = levels;
};

}  // namespace sepset::variational
