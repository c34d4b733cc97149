#include "sampling/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/buffer.hpp"
#include "support/machine.hpp"

namespace sepset::sampling {
namespace {

double positive(const char* name, std::optional<double> setting, double unset) {
  if (setting && !(*setting > 0 && std::isfinite(*setting)))
    throw QueryError(std::string(name) + " must be a positive number, not " + show(*setting));
  return setting.value_or(unset);
}

}  // namespace

StoppingRule::StoppingRule(const Sampler& sampler)
    : samples(sampler.samples.value_or(sampler.seconds || sampler.tolerance
                                           ? std::numeric_limits<std::uint64_t>::max()
                                           : default_samples)),
      seconds(positive("seconds", sampler.seconds, std::numeric_limits<double>::infinity())),
      tolerance(positive("tolerance", sampler.tolerance, 0)) {
  if (samples == 0) throw QueryError("samples must be at least 1, not 0");
}

double StoppingRule::progress(std::uint64_t drawn, double elapsed, double error) const {
  // The error falls as the square root of the work.
  const double precision = tolerance > 0 ? std::pow(tolerance / std::max(error, tolerance), 2) : 0;
  return std::max({static_cast<double>(drawn) / static_cast<double>(samples), elapsed / seconds, precision});
}

Samples blank_samples(Span<const StateId> state_counts, std::size_t count, bool weighted) {
  Samples samples;
  samples.count = count;
  samples.variable_count = static_cast<VariableId>(state_counts.size());
  samples.wide = std::any_of(state_counts.begin(), state_counts.end(), [](StateId n) { return n > 256; });
  const std::size_t row_bytes = state_counts.size() << samples.wide;
  const double bytes =
      static_cast<double>(count) * static_cast<double>(row_bytes + weighted * sizeof(double));
  if (!fits_in_memory(bytes)) {
    throw TooExpensive(std::to_string(count) + " samples would take " + show(bytes / 1e9) +
                       " GB, more than this process may use; draw them in parts, or use `query`, whose "
                       "memory does not grow with the samples");
  }
  samples.codes = allocate<std::uint8_t>(count * row_bytes);
  if (weighted) reserve_large(samples.log_weights, count), samples.log_weights.resize(count);
  return samples;
}

}  // namespace sepset::sampling
