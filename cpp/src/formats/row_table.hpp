#pragma once

#include <vector>

#include "formats/draft.hpp"

namespace sepset::formats {

/// Collects a table that a file gives row by row, in any order. Nothing of the table's full size is allocated
/// until the rows are known to cover it. One object serves every table of a file in turn.
class RowTable {
 public:
  explicit RowTable(Draft& draft) : draft_(draft) {}

  void start(const Family& family);
  const Family& family() const { return family_; }
  void set_row(std::size_t row, Numbers numbers);
  void set_default(Numbers numbers);
  /// The whole table, indexed [own state][parent 1]...[parent k].
  void set_child_slowest(Numbers numbers);
  /// Rows override the whole table, which overrides the default. Refuses a table with a row left unset.
  void finish();

 private:
  void append(std::vector<double>& values, Numbers numbers, std::size_t count);
  [[noreturn]] void report_missing_row();

  Draft& draft_;
  Family family_;
  std::vector<std::size_t> rows_;
  // Indexed [position in rows_][own state].
  std::vector<double> values_;
  std::vector<double> default_, whole_, table_;
  std::vector<bool> given_;
};

}  // namespace sepset::formats
