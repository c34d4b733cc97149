#pragma once

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "exact/program.hpp"
#include "exact/question.hpp"

namespace sepset::exact {

class QueryPlan;
using SharedPlan = std::shared_ptr<const QueryPlan>;

/// What planning keeps for one network, within fixed bounds: its most recently used plans, and layouts.
/// Any thread may use it.
class PlanCache {
 public:
  explicit PlanCache(const Network&) {}

  /// A null plan records that the pattern is not worth one. A plan that is `on_trial` is let go at the next
  /// miss unless its pattern has come back: most never do, and the next plan then reuses memory that is still
  /// in the processor's cache.
  SharedPlan get(const Pattern& pattern, const PlanOptions& options, bool on_trial,
                 const std::function<SharedPlan()>& make);

  /// Plans with a book of layouts that earlier plans have filled, and that no other thread is adding to.
  Program plan_with_layouts(Problem problem, Shape shape, PlanOptions options, Job& job);

 private:
  enum class Standing : std::uint8_t { kept, on_trial, let_go };
  struct Entry {
    Pattern pattern;
    PlanOptions options;
    SharedPlan plan;
    std::size_t bytes;
    Standing standing;
  };

  std::list<Entry> entries_;
  std::size_t bytes_ = 0;
  std::vector<std::shared_ptr<LayoutBook>> books_;
};

/// A plan that is used again keeps its working tables too, if they are no larger than this.
inline constexpr std::size_t largest_spare_run = 48 << 20;

}  // namespace sepset::exact
