#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "exact/wide.hpp"

namespace sepset::dynamic {

/// A message whose states are further apart than doubles can hold: entry i is values[i] * 2^exponents[i].
struct Drifted {
  const double* values;
  const std::int64_t* exponents;
};

/// One direction of a hidden Markov model, with an exponent for each state. The exponents are folded into the
/// matrix, so the usual kernel takes most steps. A step that leaves its range is taken here in wide numbers,
/// which sets the exponents anew.
class Drift {
 public:
  /// `matrix` is indexed [from][to], with rows `width` apart.
  Drift(const double* matrix, std::size_t states, std::size_t width);
  /// The most memory that one takes.
  static std::size_t bytes(std::size_t width) { return width * width * (sizeof(Link) + sizeof(double)); }

  /// Both write the message before and after the emission, and return false if the latter is all zeros.
  bool start(const double* prior, const double* emission, double* before, double* after);
  bool step(const double* message, const double* emission, double* before, double* after);

  const double* matrix() const { return matrix_.get(); }
  /// Of every message from the latest `after` on.
  const std::int64_t* exponents() const { return exponents_.data(); }
  /// Of the latest `before`.
  const std::int64_t* exponents_before() const { return exponents_before_.data(); }
  /// ln of the sum of a message's entries.
  double log_total(const double* message) const;

 private:
  struct Link {
    std::uint32_t from, to;
    exact::Wide weight;
  };

  bool emit(const double* emission, double* before, double* after);

  std::size_t width_;
  std::vector<Link> links_;
  std::shared_ptr<double[]> matrix_;
  std::vector<std::int64_t> exponents_, exponents_before_;
  std::vector<exact::Wide> message_, sums_;
};

/// Writes two powers of two for each state, whose product turns a.values * b.values into a multiple of a * b
/// with its largest entry near 2^511. One whole factor may be more than a double can hold.
void choose_factors(Drifted a, Drifted b, std::size_t states, double* factors);

}  // namespace sepset::dynamic
