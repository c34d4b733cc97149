#pragma once

#include <cstddef>
#include <limits>
#include <memory>

#include "exact/problem.hpp"
#include "graph/dtree.hpp"
#include "graph/ordering.hpp"
#include "support/job.hpp"

namespace sepset::exact {

struct Code;
class LayoutBook;

struct PlanOptions {
  static constexpr std::size_t default_memory = std::numeric_limits<std::size_t>::max();

  /// Bounds the working tables of one Run; by default to half of what the process may still use. A bound
  /// below space linear in the problem may be raised to that.
  std::size_t memory = default_memory;
  /// sizeof the Number that runs will use; a Program runs with either, but `memory` holds only for this size.
  std::size_t number_bytes = sizeof(double);
  /// Independent cases in each run, lying in the SIMD lanes: the last axis of every input and result.
  std::size_t cases = 1;
  /// Whether Run::pick will be called. Run::downward is planned for if a variable or input is `wanted`.
  bool picks = false;
  /// How many runs to expect, which sets the effort spent on finding a good plan.
  double runs = 1;
  /// Caps the search for an order, in seconds of the cost model.
  double search_seconds = 20;
  /// Searching ends early for a program that could not run within this many seconds anyway.
  double time_limit = std::numeric_limits<double>::infinity();
  /// Use a dtree of logarithmic height. Not for problems that maximise.
  bool balance = false;
  /// A book to use and add to, in place of a new one. It changes nothing but the time that planning takes.
  std::shared_ptr<LayoutBook> layouts;
};

/// A problem's graph, with one scope for each factor, and an elimination order for it.
struct Shape {
  /// Finds a quick order. First gives each variable that is in no factor a factor of ones.
  Shape(Problem& problem, Job& job);

  graph::Hypergraph graph;
  graph::Elimination elimination;
};

/// A Problem planned and compiled. Immutable, cheap to copy, and safe to share between threads.
/// Making one allocates no table; a Run of one that is hopelessly slow throws TooExpensive.
class Program {
 public:
  Program(Problem problem, const PlanOptions& options, Job& job);
  /// The search for an order starts from the shape's.
  Program(Problem problem, Shape shape, const PlanOptions& options, Job& job);

  const Problem& problem() const;
  const graph::Elimination& elimination() const;
  const graph::Dtree& dtree() const;
  /// Throws TooExpensive if the program is hopelessly slow.
  const Code& code() const;
  /// Whether every table is cached, so that nothing is computed twice.
  bool caches_all() const;

  /// The tables of one Run, and those without its inputs and results.
  std::size_t peak_bytes() const;
  std::size_t working_bytes() const;
  /// The size of the program itself.
  std::size_t own_bytes() const;
  /// Multiply-adds in one run, upward and downward.
  double operations() const;
  /// A rough prediction for one run on one core.
  double seconds() const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

}  // namespace sepset::exact
