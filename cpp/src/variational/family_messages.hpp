#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "factors/factor_graph.hpp"
#include "variational/message_product.hpp"

namespace sepset::variational {

/// Pearl's rules for one family, in time linear in its compact size. Number is double or exact::Wide.
template <class Number>
class FamilyMessages {
 public:
  explicit FamilyMessages(const factors::FactorGraph& graph) : parents_(graph.network.state_counts()) {}

  /// From a distribution for each parent and the child's `likelihood`, writes the child's `prior` and a
  /// likelihood for each parent. `from_parents` and `to_parents` are indexed [parent][state].
  void pass(const factors::Family& family, const Number* from_parents, const Number* likelihood,
            Number* prior, Number* to_parents) {
    if (family.is_noisy()) return pass_causes(family, from_parents, likelihood, prior, to_parents);
    pass_rows(family, from_parents, likelihood, prior, to_parents);
  }

 private:
  void pass_rows(const factors::Family& family, const Number* from_parents, const Number* likelihood,
                 Number* prior, Number* to_parents) {
    const Number* const product = parents_.multiply(family.parents, from_parents, family.rows.size());
    Number* const expected = parents_.table();
    std::fill_n(prior, family.state_count, Number());
    for (std::size_t r = 0; r < family.rows.size(); ++r) {
      const factors::Row row = family.rows[r];
      expected[r] =
          scatter_and_dot(row.values, row.count, product[r], prior + row.first, likelihood + row.first);
    }
    parents_.sum_out(to_parents);
  }

  // Forward and backward along the running maximum of the causes, with sums and products only.
  void pass_causes(const factors::Family& family, const Number* from_parents, const Number* likelihood,
                   Number* prior, Number* to_parents) {
    const std::size_t width = family.state_count, causes = family.causes.size();
    // `forward_` is indexed [cause][maximum before it, its own effect][rank].
    reserve((2 * causes + 1) * width, 2 * width);
    std::fill_n(forward_.begin(), (2 * causes + 1) * width, Number());
    forward_[0] = 1.0;
    std::size_t at = 0;
    for (std::size_t i = 0; i < causes; ++i) {
      const factors::Cause& cause = family.causes[i];
      Number *before = &forward_[2 * i * width], *effect = before + width, *after = effect + width;
      for (StateId state = 0; state < cause.state_count; ++state) {
        const Number weight = cause.variable < 0 ? Number(1.0) : from_parents[at++];
        for (StateId rank = 0; rank < family.state_count; ++rank) {
          effect[rank] += weight * Number(cause.effects[state * width + family.ranked(rank)]);
        }
      }
      Number before_lower = Number(), effect_at_most = Number();
      for (std::size_t rank = 0; rank < width; ++rank) {
        effect_at_most += effect[rank];
        after[rank] = before[rank] * effect_at_most + before_lower * effect[rank];
        before_lower += before[rank];
      }
    }
    Number *expected = backward_.data(), *given_effect = expected + width;
    for (StateId rank = 0; rank < family.state_count; ++rank) {
      prior[family.ranked(rank)] = forward_[2 * causes * width + rank];
      expected[rank] = likelihood[family.ranked(rank)];
    }
    for (std::size_t i = causes; i-- > 0;) {
      const factors::Cause& cause = family.causes[i];
      const Number* before = &forward_[2 * i * width];
      expect_maximum(before, expected, given_effect, width);
      if (cause.variable >= 0) {
        for (StateId state = cause.state_count; state-- > 0;) {
          Number& message = to_parents[--at] = Number();
          for (StateId rank = 0; rank < family.state_count; ++rank) {
            message += given_effect[rank] * Number(cause.effects[state * width + family.ranked(rank)]);
          }
        }
      }
      expect_maximum(before + width, expected, given_effect, width);
      std::swap(expected, given_effect);
    }
  }

  // result[a] = the sum over b of distribution[b] * value[max(a, b)].
  static void expect_maximum(const Number* distribution, const Number* value, Number* result,
                             std::size_t width) {
    Number at_most = Number(), above = Number();
    for (std::size_t a = 0; a < width; ++a) result[a] = (at_most += distribution[a]) * value[a];
    for (std::size_t a = width; a-- > 1;) result[a - 1] += (above += distribution[a] * value[a]);
  }

  void reserve(std::size_t forward, std::size_t backward) {
    if (forward_.size() < forward) forward_.resize(forward);
    if (backward_.size() < backward) backward_.resize(backward);
  }

  MessageProduct<Number> parents_;
  std::vector<Number> forward_, backward_;
};

}  // namespace sepset::variational
