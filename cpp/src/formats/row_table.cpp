#include "formats/row_table.hpp"

#include <algorithm>

namespace sepset::formats {

void RowTable::start(const Family& family) {
  family_ = family;
  rows_.clear();
  values_.clear();
  default_.clear();
  whole_.clear();
}

void RowTable::append(std::vector<double>& values, Numbers numbers, std::size_t count) {
  draft_.expect_entries(family_.child, numbers.values.size(), count, numbers.where);
  values.insert(values.end(), numbers.values.begin(), numbers.values.end());
}

void RowTable::set_row(std::size_t row, Numbers numbers) {
  rows_.push_back(row);
  append(values_, numbers, family_.width);
}

void RowTable::set_default(Numbers numbers) {
  if (!default_.empty()) draft_.fail_table(family_.child, "has two default rows", numbers.where);
  append(default_, numbers, family_.width);
}

void RowTable::set_child_slowest(Numbers numbers) {
  if (!whole_.empty()) draft_.fail_table(family_.child, "is given twice", numbers.where);
  append(whole_, numbers, family_.entries());
}

void RowTable::report_missing_row() {
  std::sort(rows_.begin(), rows_.end());
  std::size_t missing = 0;
  for (std::size_t row : rows_) missing += row == missing;
  draft_.fail_table(family_.child, "is incomplete: it has " + std::to_string(rows_.size()) + " of " +
                                       std::to_string(family_.rows) +
                                       " rows and no default; the first missing is (" +
                                       draft_.describe_row(family_.child, missing) + ")");
}

void RowTable::finish() {
  const std::size_t width = family_.width;
  if (whole_.empty() && default_.empty() && rows_.size() < family_.rows) report_missing_row();
  table_.resize(family_.entries());
  if (!whole_.empty() || !default_.empty()) {
    for (std::size_t row = 0; row < family_.rows; ++row) {
      for (std::size_t state = 0; state < width; ++state) {
        table_[row * width + state] = whole_.empty() ? default_[state] : whole_[state * family_.rows + row];
      }
    }
  }
  // Not `assign`, which would clear all the room that the largest table so far has needed.
  given_.clear();
  given_.resize(family_.rows);
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (given_[rows_[i]])
      draft_.fail_table(family_.child,
                        "repeats the row (" + draft_.describe_row(family_.child, rows_[i]) + ")");
    given_[rows_[i]] = true;
    std::copy_n(&values_[i * width], width, &table_[rows_[i] * width]);
  }
  draft_.define(family_, table_);
}

}  // namespace sepset::formats
