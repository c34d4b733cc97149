#include "exact/plan_cache.hpp"

#include <algorithm>
#include <utility>

#include "exact/query_plan.hpp"
#include "support/fork_safe_mutex.hpp"

namespace sepset::exact {
namespace {

constexpr std::size_t most_plans = 8, most_bytes = 128 << 20, most_books = 16, largest_book = 3 << 20;

bool same_limits(const PlanOptions& a, const PlanOptions& b) {
  return a.memory == b.memory && a.time_limit == b.time_limit && a.cases == b.cases &&
         a.number_bytes == b.number_bytes;
}

}  // namespace

// Plans are destroyed only while the lock is released.
SharedPlan PlanCache::get(const Pattern& pattern, const PlanOptions& options, bool on_trial,
                          const std::function<SharedPlan()>& make) {
  std::unique_lock lock(fork_safe_mutex(this));
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return same_limits(entry.options, options) && entry.pattern == pattern;
  });
  if (found != entries_.end() && found->standing != Standing::let_go) {
    found->standing = Standing::kept;
    entries_.splice(entries_.begin(), entries_, found);
    return found->plan;
  }
  if (found != entries_.end()) on_trial = false, entries_.erase(found);
  SharedPlan plan;
  const auto tried = std::find_if(entries_.begin(), entries_.end(),
                                  [](const Entry& entry) { return entry.standing == Standing::on_trial; });
  if (tried != entries_.end()) {
    plan = std::move(tried->plan);
    bytes_ -= std::exchange(tried->bytes, 0);
    tried->standing = Standing::let_go;
  }
  lock.unlock();
  plan.reset();

  plan = make();
  const std::size_t peak = plan ? plan->program().peak_bytes() : 0;
  // A large plan made for the memory that is free now may not fit later.
  if (peak > largest_spare_run && options.memory == PlanOptions::default_memory) return plan;
  const std::size_t bytes = (plan ? plan->program().own_bytes() : 0) + (peak <= largest_spare_run ? peak : 0);

  std::list<Entry> evicted;
  const std::lock_guard guard(*lock.mutex());
  entries_.push_front(
      {pattern, options, plan, bytes, plan && on_trial ? Standing::on_trial : Standing::kept});
  for (bytes_ += bytes; entries_.size() > most_plans || (bytes_ > most_bytes && entries_.size() > 1);) {
    bytes_ -= entries_.back().bytes;
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }
  return plan;
}

Program PlanCache::plan_with_layouts(Problem problem, Shape shape, PlanOptions options, Job& job) {
  std::unique_lock lock(fork_safe_mutex(this));
  if (!books_.empty()) options.layouts = std::move(books_.back()), books_.pop_back();
  lock.unlock();
  if (!options.layouts) options.layouts = std::make_shared<LayoutBook>();
  Program program(std::move(problem), std::move(shape), options, job);
  const std::lock_guard guard(*lock.mutex());
  if (books_.size() < most_books && options.layouts->bytes() <= largest_book)
    books_.push_back(options.layouts);
  return program;
}

}  // namespace sepset::exact
