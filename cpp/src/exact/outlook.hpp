#pragma once

#include "exact/problem.hpp"
#include "exact/question.hpp"
#include "support/job.hpp"

namespace sepset::exact {

/// The cost model: which kind of plan should answer a question soonest, planning included. It reads the
/// network and the pattern, and neither the clock nor any cache of plans.
class Outlook {
 public:
  Outlook(const Question& question, Job& job);

  /// The one plan for the whole network, which takes all evidence as weights; null if that is slower here.
  const Pattern* whole_pattern() const { return whole_pattern_; }
  /// Whether counts alone show that the very evidence is worth a plan.
  bool favours_simplifying() const { return simplifies_; }
  /// The same once the pattern's problem has an order.
  bool favours_simplifying(const Problem& problem, double clique_size) const;

 private:
  const Network& network_;
  const Pattern* whole_pattern_ = nullptr;
  bool simplifies_ = false;
};

/// Whether cases in the lanes of a plan for their pattern beat a plan for each.
bool favours_lanes(const Problem& problem, double clique_size);

}  // namespace sepset::exact
