#include "support/thread_pool.hpp"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace sepset {
namespace {

// Steps of an exact query follow each other within microseconds, and waking a sleeper takes tens of them.
template <class Condition>
bool spin_until(Condition ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!ready()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

bool has_spare_memory() {
  void* const volatile probe = std::malloc(std::size_t{1} << 16);
  const bool granted = probe;
  std::free(probe);
  return granted;
}

class ThreadPool {
 public:
  bool run(int workers, const std::function<void(int)>& work, const std::function<void()>& idle) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    grow_to(workers - 1);
    std::unique_lock lock(mutex_);
    work_ = &work;
    std::fegetenv(&arithmetic_);
    offers_ = workers - 1;
    lock.unlock();
    offered_.notify_all();

    work(0);

    lock.lock();
    offers_ = 0;
    lock.unlock();
    const auto finished = [&] { return running_ == 0; };
    for (bool done = spin_until(finished); !done; idle()) {
      lock.lock();
      done = finished_.wait_for(lock, std::chrono::milliseconds(20), finished);
      lock.unlock();
    }
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  void grow_to(int count) {
    try {
      for (; size_ < count; ++size_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      // The system grants no more threads or memory; those that exist do all the work.
    }
  }

  [[noreturn]] void serve() {
    while (!has_spare_memory()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    prepare_to_throw();
    const auto has_offer = [&] { return offers_ > 0; };
    for (;;) {
      spin_until(has_offer);
      std::unique_lock lock(mutex_);
      offered_.wait(lock, has_offer);
      const int worker = offers_--;
      ++running_;
      lock.unlock();
      std::fesetenv(&arithmetic_);
      (*work_)(worker);
      lock.lock();
      if (--running_ == 0) finished_.notify_one();
    }
  }

  std::atomic<bool> busy_{false};
  int size_ = 0;
  std::mutex mutex_;
  std::condition_variable offered_, finished_;
  // Written under `mutex_`; the counters are atomic so that spinning needs no lock.
  const std::function<void(int)>* work_ = nullptr;
  // The caller's rounding and flushing to zero, so that no bit depends on which thread does the work.
  std::fenv_t arithmetic_;
  std::atomic<int> offers_{0}, running_{0};
};

// A pool is never destroyed, as its threads may outlive static destructors. A forked child has none of those
// threads, so it abandons the pool and starts another. No lock guards this, as a fork could inherit it held.
std::atomic<ThreadPool*> process_pool{nullptr};
#if !defined(_WIN32)
[[maybe_unused]] const int registered = pthread_atfork(nullptr, nullptr, [] { process_pool = nullptr; });
#endif

}  // namespace

void prepare_to_throw() { [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions(); }

bool run_on_pool(int workers, const std::function<void(int)>& work, const std::function<void()>& idle) {
  ThreadPool* pool = process_pool;
  if (!pool) {
    auto fresh = std::make_unique<ThreadPool>();
    if (process_pool.compare_exchange_strong(pool, fresh.get())) pool = fresh.release();
  }
  return pool->run(workers, work, idle);
}

}  // namespace sepset
