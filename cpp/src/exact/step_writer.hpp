#pragma once

#include <limits>
#include <vector>

#include "exact/code.hpp"

namespace sepset::exact {

/// A table in the arena, indexed [variables, outermost last in the list][case], or a factor where it lies.
struct Place {
  std::size_t start = 0;
  Span<const VariableId> variables;
  /// The depth of the block that owns it. It lacks the variables enumerated down to there.
  int depth = 0;
  bool per_case = false;
  /// If set, a padded factor with no listed axis, and the other members mean nothing.
  const Factor* view = nullptr;

  Operand operand() const { return view ? Operand{view->values + view->base, 0} : Operand{nullptr, start}; }
};

/// Turns operations on places into the steps of a Code, given which variables are fixed at the time.
class StepWriter {
 public:
  /// The table with the one entry 1.
  static constexpr Place one{};

  StepWriter(const Problem& problem, Code& code);

  /// From here on, the block at `depth` fixes this variable; depth 0 frees it again.
  void fix(VariableId variable, int depth) { variables_[variable].fixed_at = depth; }
  /// Whether each run supplies its state, or it has only one.
  bool is_given(VariableId variable) const { return variables_[variable].fixed_at == always; }
  std::size_t size(const Place& place) const;

  /// `cluster` lists every variable of the three tables, innermost first, but for those that a view is given.
  Step contract(const Place& out, const Place& a, const Place& b, Span<const VariableId> cluster,
                bool maximise, bool accumulate);
  /// The derivative of a sum with respect to one of its inputs. The two adjoints must lie in the arena just
  /// as that input and the output do.
  Step derive(Step sum, bool by_b, std::size_t adjoint, std::size_t output_adjoint, bool accumulate);
  Step load(FactorId factor, const Place& out);
  /// A step that clears or tests a whole table.
  Step over(const Place& place, Step::Kind kind);
  /// `known` is the part of `cluster` that is chosen before this pick.
  Pick pick(const Place& a, const Place& b, Span<const VariableId> cluster, Span<const VariableId> known);

 private:
  static constexpr float long_step = 2048;
  static constexpr int always = std::numeric_limits<int>::max();

  struct Facts {
    // The strides are zero between steps.
    Dimension dimension;
    int fixed_at;

    bool is_stored_in(const Place& place) const { return fixed_at == 0 || fixed_at > place.depth; }
  };

  // A long step seldom recurs, and its layout is large but costs little beside it.
  LayoutBook& book_for(float operations) const {
    return operations > long_step ? *code_.own_layouts : *code_.shared_layouts;
  }
  // Sets one member of the strides of a table's variables, and calls given(axis) for a view's given axes.
  template <std::int32_t kernels::Offsets::* member, class Given>
  void set_strides(const Place& place, Given&& given);

  const Problem& problem_;
  Code& code_;

  std::vector<Facts> variables_;
  std::vector<Dimension> dimensions_;
};

}  // namespace sepset::exact
