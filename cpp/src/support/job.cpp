#include "support/job.hpp"

#include <algorithm>
#include <cfenv>
#include <exception>
#include <string>

#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"
#include "support/thread_pool.hpp"

namespace sepset {
namespace {

constexpr int most_threads = 1024;
constexpr std::chrono::milliseconds report_interval{50};

// Unwinds a body after another body has failed; that one's exception is what the caller sees.
struct Stopped {};

}  // namespace

Job::Job(const Control& control, double time_limit)
    : control_(control), time_limit_(time_limit), threads_(std::min(control.threads, most_threads)) {
  prepare_to_throw();
  if (control.threads < 0)
    throw QueryError("threads must be positive, not " + std::to_string(control.threads));
}

int Job::threads() const {
  if (threads_.load(std::memory_order_relaxed) == 0)
    threads_.store(usable_cores(), std::memory_order_relaxed);
  return threads_.load(std::memory_order_relaxed);
}

double Job::elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

void Job::poll() {
  if (stopping_.load(std::memory_order_relaxed)) throw Stopped{};
  const Clock::time_point now = Clock::now();
  if (std::chrono::duration<double>(now - start_).count() > time_limit_) {
    throw TooExpensive("no answer within the time limit of " + show(time_limit_) +
                       " s; raise `time_limit` or `memory`, ask for fewer targets, or use Auto or a sampler");
  }
  if (!control_.progress || std::this_thread::get_id() != caller_ || now - last_report_ < report_interval)
    return;
  last_report_ = now;
  // The exact engine reads the floating-point flags, and the callback may set or clear them.
  std::fexcept_t flags;
  std::fegetexceptflag(&flags, FE_ALL_EXCEPT);
  control_.progress(std::min(fraction_.load(std::memory_order_relaxed), 1.0));
  std::fesetexceptflag(&flags, FE_ALL_EXCEPT);
}

void Job::parallel_for(std::size_t count, const std::function<void(std::size_t, int)>& body) {
  const int workers = count < 2 ? 1 : static_cast<int>(std::min<std::size_t>(count, threads()));
  if (workers > 1) {
    std::atomic<std::size_t> next{0};
    std::exception_ptr failure;
    const auto guarded = [&](auto&& action) {
      try {
        action();
      } catch (...) {
        if (!stopping_.exchange(true)) failure = std::current_exception();
      }
    };
    const auto work = [&](int worker) {
      guarded([&] {
        for (std::size_t index; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
          poll();
          body(index, worker);
        }
      });
    };
    if (run_on_pool(workers, work, [&] { guarded([&] { poll(); }); })) {
      if (!failure) return;
      stopping_ = false;
      std::rethrow_exception(failure);
    }
  }
  for (std::size_t index = 0; index < count; ++index) {
    poll();
    body(index, 0);
  }
}

}  // namespace sepset
