#pragma once

#include <functional>

namespace sepset {

/// In a library loaded at run time, a thread's first exception allocates memory, and glibc aborts if there is
/// none. So each thread calls this before it can meet std::bad_alloc.
void prepare_to_throw();

/// Runs work(0) here and offers work(1) ... work(workers - 1) to the process's pool; offers not taken by the
/// time work(0) returns are withdrawn. Calls `idle` now and then while it waits for the others. Neither
/// function may throw. Returns false, having run nothing, if the pool is in use.
bool run_on_pool(int workers, const std::function<void(int)>& work, const std::function<void()>& idle);

}  // namespace sepset
