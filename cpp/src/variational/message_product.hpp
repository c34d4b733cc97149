#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "sepset/ids.hpp"
#include "sepset/span.hpp"

namespace sepset::variational {

/// Adds weight * values to `sums`, and returns the dot product of `values` and `others`. Four running totals
/// let the compiler use vectors, in an order that is the same on every machine: chains take their starts
/// from here.
template <class Number, class Value>
[[gnu::always_inline]] inline Number scatter_and_dot(const Value* __restrict values, std::size_t count,
                                                     Number weight, Number* __restrict sums,
                                                     const Number* __restrict others) {
  Number total = Number();
  std::size_t i = 0;
  if (count >= 4) {
    Number totals[4] = {};
    for (; i + 4 <= count; i += 4) {
      for (std::size_t k = 0; k < 4; ++k) {
        sums[i + k] += weight * Number(values[i + k]);
        totals[k] += others[i + k] * Number(values[i + k]);
      }
    }
    total = (totals[0] + totals[2]) + (totals[1] + totals[3]);
  }
  for (std::size_t left = count % 4; left > 0; --left, ++i) {
    sums[i] += weight * Number(values[i]);
    total += others[i] * Number(values[i]);
  }
  return total;
}

/// The outer product of messages on some variables, and the way back from a table over those to each of them.
/// Messages are indexed [variable][state], and tables have the last variable fastest.
template <class Number>
class MessageProduct {
 public:
  explicit MessageProduct(Span<const StateId> state_counts) : state_counts_(state_counts) {}

  /// The product, which has `size` entries. No variable has only one state.
  const Number* multiply(Span<const VariableId> variables, const Number* messages, std::size_t size) {
    if (table_.size() < size) table_.resize(size), prefixes_.resize(2 * size);
    variables_ = variables, messages_ = messages;
    Number* product = prefixes_.data();
    product[0] = 1.0, size = 1;
    for (VariableId variable : variables) {
      const std::size_t count = state_counts_[variable];
      Number* next = product + size;
      for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t s = 0; s < count; ++s) next[i * count + s] = product[i] * messages[s];
      }
      product = next, size *= count, messages += count;
    }
    size_ = size, message_size_ = messages - messages_;
    return product_ = product;
  }

  /// Room for a table like the product.
  Number* table() { return table_.data(); }

  /// For each variable, the sum of table() times the other variables' messages. The table is used up.
  void sum_out(Number* results) {
    const Number* product = product_;
    std::size_t size = size_, at = message_size_;
    for (std::size_t position = variables_.size(); position-- > 0;) {
      const std::size_t count = state_counts_[variables_[position]];
      size /= count, product -= size, at -= count;
      std::fill_n(results + at, count, Number());
      for (std::size_t i = 0; i < size; ++i)
        table_[i] = scatter_and_dot(&table_[i * count], count, product[i], results + at, messages_ + at);
    }
  }

 private:
  Span<const StateId> state_counts_;
  Span<const VariableId> variables_;
  const Number *messages_ = nullptr, *product_ = nullptr;
  std::size_t size_ = 0, message_size_ = 0;
  // The products of the first 0, 1, 2... messages, one after another. Each is at least twice the one before.
  std::vector<Number> prefixes_;
  std::vector<Number> table_;
};

}  // namespace sepset::variational
