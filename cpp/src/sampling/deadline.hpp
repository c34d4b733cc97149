#pragma once

#include <cmath>

#include "sepset/errors.hpp"
#include "support/job.hpp"

namespace sepset::sampling {

/// For a public call made on a job's behalf: it has the job's threads, and stops when the job does.
inline Control nested_control(Job& job) {
  return {job.threads(), [&job](double) { job.poll(); }};
}

/// Runs preparation that a sampler can do without, and abandons it at the first poll after `deadline`, in
/// seconds of the job. The job must have no time limit of its own.
template <class Work>
void attempt_until(double deadline, Job& job, Work work) {
  job.set_time_limit(deadline);
  try {
    job.poll();
    work();
  } catch (const TooExpensive&) {
    if (job.elapsed() <= deadline) throw;
  }
  job.set_time_limit(HUGE_VAL);
}

}  // namespace sepset::sampling
