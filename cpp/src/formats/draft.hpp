#pragma once

#include <string>
#include <vector>

#include "formats/source.hpp"
#include "model/builder.hpp"

namespace sepset::formats {

/// A variable, its parents and the shape of its full table.
struct Family {
  VariableId child = 0;
  Span<const VariableId> parents;
  /// The number of parent configurations, and of the child's states.
  std::size_t rows = 1, width = 0;

  std::size_t entries() const { return rows * width; }
};

/// A network as far as a file has given it. It keeps to the limits of a file, and puts each error on a line.
class Draft {
 public:
  using Position = Source::Position;

  explicit Draft(const Source& source) : source_(source), builder_(source.job()) {}

  std::string title;

  VariableId size() const { return builder_.size(); }
  const NameList& names() const { return builder_.names(); }
  const NameList& states(VariableId variable) const { return builder_.states(variable); }
  VariableId id(std::string_view name, Position where) const;
  StateId state_id(VariableId variable, std::string_view state, Position where) const;
  /// Of a linked variable.
  Family family(VariableId child) const;
  /// The row of a family's table where the parents are in the named states.
  std::size_t row(const Family& family, Span<const std::string_view> labels, Position where) const;
  std::string describe_row(VariableId child, std::size_t row) const {
    return builder_.describe_row(child, row);
  }

  VariableId declare(std::string_view name, const std::vector<std::string>& states, Position where);
  /// Gives a variable its parents, once. Refuses a table that would pass the limits, before it is allocated.
  Family link(VariableId child, Span<const VariableId> parents, Position where);
  /// `names` is the child, then its parents.
  Family link(Span<const std::string_view> names, Position where);
  void define(const Family& family, Span<const double> table);
  void define(const Family& family, const Deterministic& function);
  /// Links and defines a variable at once. Its parents may be declared later.
  void define(VariableId variable, const Node& node);

  /// From here on, errors in a variable's table name this place.
  void place(VariableId variable, Position where) { places_[variable] = where; }
  /// "the table of <child> <fault>"
  [[noreturn]] void fail_table(VariableId child, const std::string& fault, Position where = nullptr) const;
  /// Refuses a count of numbers that is not `expected`.
  void expect_entries(VariableId child, std::size_t found, std::size_t expected,
                      Position where = nullptr) const;

  /// `end` is where to say that the file declares no variables.
  Network finish(Position end);

 private:
  template <class Step>
  auto placing_errors(Step&& step);

  const Source& source_;
  NetworkBuilder builder_;
  // Indexed [variable].
  std::vector<Position> places_;
  std::vector<bool> linked_;
  std::vector<VariableId> parents_;
  std::size_t entries_ = 0;
};

}  // namespace sepset::formats
