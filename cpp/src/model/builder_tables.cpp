// The members of NetworkBuilder that check and store conditional distributions.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <utility>

#include "model/builder.hpp"
#include "model/names.hpp"
#include "support/buffer.hpp"

namespace sepset {
namespace {

template <class T>
T read(const char* bytes, std::size_t index) {
  T value;
  std::memcpy(&value, bytes + index * sizeof value, sizeof value);
  return value;
}

struct RowSummary {
  double sum;
  bool has_sign;
};

// In eight parts that the compiler can keep in vectors. `given` need not be aligned.
RowSummary copy_row(const char* __restrict given, double* __restrict values, std::size_t width) {
  constexpr std::size_t parts = 8;
  double sum = 0;
  std::uint64_t sign = 0;
  if (width >= parts) {
    double sums[parts] = {};
    std::uint64_t signs[parts] = {};
    const std::size_t whole = width / parts * parts;
    for (std::size_t first = 0; first < whole; first += parts) {
      for (std::size_t i = 0; i < parts; ++i) sums[i] += values[first + i] = read<double>(given, first + i);
    }
    for (std::size_t first = 0; first < whole; first += parts) {
      for (std::size_t i = 0; i < parts; ++i) signs[i] |= read<std::uint64_t>(given, first + i);
    }
    for (std::size_t i = 0; i < parts; ++i) sum += sums[i], sign |= signs[i];
    width -= whole, values += whole, given += whole * sizeof(double);
  }
  for (std::size_t i = 0; i < width; ++i)
    sum += values[i] = read<double>(given, i), sign |= read<std::uint64_t>(given, i);
  return {sum, sign >> 63 != 0};
}

}  // namespace

// Small tables share blocks of growing size, and every block ends in Cpt::padding.
void* NetworkBuilder::room_for_table(std::size_t bytes) {
  const auto new_block = [&](std::size_t size) {
    return data_->table_blocks.emplace_back(allocate_bytes(size + Cpt::padding * sizeof(double))).get();
  };
  if (bytes >= 1 << 16) return new_block(bytes);
  if (!std::align(alignof(double), bytes, room_, room_bytes_)) {
    room_bytes_ = bytes + (std::size_t{1024} << std::min<std::size_t>(data_->table_blocks.size(), 10));
    room_ = new_block(room_bytes_);
  }
  room_bytes_ -= bytes;
  return std::exchange(room_, static_cast<char*>(room_) + bytes);
}

std::size_t NetworkBuilder::count_rows(VariableId variable, std::size_t entries_per_row) const {
  std::size_t rows = 1;
  for (VariableId parent : parents(variable)) {
    rows *= data_->state_counts[parent];
    if (rows * entries_per_row > max_table_entries) {
      refuse(variable,
             ": its table would pass the limit of " + std::to_string(max_table_entries) + " entries");
    }
  }
  return rows;
}

void NetworkBuilder::expect_size(VariableId variable, std::size_t given, std::size_t rows,
                                 std::size_t per_row, const char* what) const {
  if (given == rows * per_row) return;
  refuse(variable, ": wrong table shape: expected " + std::to_string(rows * per_row) + " " + what + " (" +
                       std::to_string(rows) + " rows of " + std::to_string(per_row) + "), found " +
                       std::to_string(given));
}

std::string NetworkBuilder::describe_row(VariableId variable, std::size_t row) const {
  std::string text;
  std::size_t stride = count_rows(variable, 1);
  for (VariableId parent : parents(variable)) {
    stride /= states(parent).size();
    text += (text.empty() ? "" : ", ") + names()[parent] + "=" + states(parent)[row / stride];
    row %= stride;
  }
  return text;
}

std::string NetworkBuilder::table_row(VariableId variable, std::size_t row) const {
  return parents(variable).empty() ? "its prior" : "the row for " + describe_row(variable, row);
}

std::string NetworkBuilder::noisy_row(VariableId variable, std::size_t row) const {
  for (VariableId parent : parents(variable)) {
    if (row < states(parent).size()) return "the effect of " + names()[parent] + "=" + states(parent)[row];
    row -= states(parent).size();
  }
  return "the leak";
}

void NetworkBuilder::store_rows(VariableId variable, const void* given, double* values, std::size_t rows,
                                Describe describe) {
  const std::size_t width = data_->state_counts[variable];
  // A row that is already normalised up to rounding stays as it is, so saving and loading changes no bit.
  const double rounding = static_cast<double>(width) * std::numeric_limits<double>::epsilon();
  for (std::size_t row = 0; row < rows; ++row, values += width) {
    const auto [sum, has_sign] =
        copy_row(static_cast<const char*>(given) + row * width * sizeof(double), values, width);
    count_work(width);
    const double error = std::abs(sum - 1);
    if (error <= rounding && !has_sign) continue;
    const auto refuse_row = [&](const std::string& fault) {
      refuse(variable, ": " + (this->*describe)(variable, row) + fault);
    };
    for (std::size_t state = 0; (has_sign || std::isnan(sum)) && state < width; ++state) {
      if (!(values[state] >= 0))
        refuse_row(values[state] < 0 ? " has the negative entry " + show(values[state]) : " has a NaN entry");
      values[state] += 0.0;  // Adding zero turns -0.0 into 0.0.
    }
    if (error <= rounding) continue;
    if (error > row_sum_tolerance + rounding) refuse_row(" sums to " + show(sum) + ", not 1");
    for (std::size_t state = 0; state < width; ++state) values[state] /= sum;
  }
}

void NetworkBuilder::define(VariableId variable, const void* table, std::size_t entries) {
  const StateId width = data_->state_counts[variable];
  const std::size_t rows = count_rows(variable, width);
  expect_size(variable, entries, rows, width, "probabilities");
  auto* const values = static_cast<double*>(room_for_table(entries * sizeof(double)));
  store_rows(variable, table, values, rows, &NetworkBuilder::table_row);
  data_->cpts[variable] = {Cpt::Kind::table, false, width, rows, values, {}};
}

void NetworkBuilder::define(VariableId variable, const NoisyMax& noisy) {
  const StateId width = data_->state_counts[variable];
  std::size_t rows = 0;
  for (VariableId parent : parents(variable)) rows += data_->state_counts[parent];
  expect_size(variable, noisy.effects.size(), rows, width, "probabilities for its causes");
  expect_size(variable, noisy.leak.size(), 1, width, "probabilities for its leak");
  auto* const values = static_cast<double*>(room_for_table((rows + 1) * width * sizeof(double)));
  std::vector<double> given = noisy.effects;
  given.insert(given.end(), noisy.leak.begin(), noisy.leak.end());
  store_rows(variable, given.data(), values, rows + 1, &NetworkBuilder::noisy_row);
  data_->cpts[variable] = {Cpt::Kind::noisy_max, noisy.strongest_first, width, rows, values, {}};
}

void NetworkBuilder::define(VariableId variable, const Deterministic& function) {
  const StateId width = data_->state_counts[variable];
  const std::size_t rows = count_rows(variable, 1);
  expect_size(variable, function.outcomes.size(), rows, 1, "outcomes");
  const bool wide = width > 256;
  auto* code = static_cast<std::uint8_t*>(room_for_table(rows << wide));
  data_->cpts[variable] = {Cpt::Kind::deterministic, false, width, rows, nullptr, {code, wide}};
  for (std::size_t row = 0; row < rows; ++row) {
    const StateId outcome = function.outcomes[row];
    if (outcome < 0 || outcome >= width)
      refuse(variable, ": " + table_row(variable, row) + " names no state of this node");
    *code++ = static_cast<std::uint8_t>(outcome);
    if (wide) *code++ = static_cast<std::uint8_t>(outcome >> 8);
  }
  count_work(rows);
}

}  // namespace sepset
