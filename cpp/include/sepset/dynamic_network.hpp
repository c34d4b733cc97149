#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sepset/control.hpp"
#include "sepset/network.hpp"

namespace sepset {

inline constexpr std::size_t max_unrolled_variables = std::size_t{1} << 24;

/// How a node names a parent that lies `lag` slices back: "x[t-1]".
std::string previous(std::string_view name, int lag = 1);

/// A variable `lag` slices back. A static variable has lag 0.
struct Lagged {
  VariableId variable = 0;
  int lag = 0;

  friend bool operator==(Lagged a, Lagged b) { return a.variable == b.variable && a.lag == b.lag; }
};

/// An immutable dynamic Bayesian network. Copies are cheap, and any number of threads may share one.
/// The variables of a slice have the ids below slice_size(), in the transition's order; static ones follow.
class DynamicNetwork {
 public:
  /// `initial` holds the first slices, at least as many as the longest lag; `transition` is every later one.
  /// All have the same variables and states. `statics` exist once and may feed any slice. Throws ModelError.
  DynamicNetwork(std::vector<std::vector<Node>> initial, std::vector<Node> transition,
                 std::vector<Node> statics = {}, std::string title = {});

  const std::string& title() const { return variables().title(); }
  /// Slice 0 with the static variables. It gives every variable's id, name and states, and makes Evidence.
  const Network& variables() const { return slice(0); }
  VariableId slice_size() const;
  bool is_static(VariableId variable) const { return variable >= slice_size(); }
  /// The number of initial slices. Every step from this one on uses the transition.
  std::size_t initial_count() const;

  /// The slice at a step. Its ids are those of variables(), followed by its parents in earlier slices.
  /// Those parents, and the static variables after step 0, are stand-ins: roots with a uniform prior.
  const Network& slice(std::size_t step) const;
  /// What an id of slice(step) stands for.
  Lagged origin(std::size_t step, VariableId variable) const;
  /// The parents of a variable at a step, in the order of its table's axes.
  std::vector<Lagged> parents(std::size_t step, VariableId variable) const;

  /// The nodes that rebuild the slice at a step, and the static variables.
  std::vector<Node> nodes(std::size_t step) const;
  std::vector<Node> static_nodes() const;

  /// The first `steps` slices as an ordinary network: "x[0]", "y[0]", "x[1]", ..., then the static variables.
  /// Throws QueryError for no steps, and TooExpensive past max_unrolled_variables or max_table_entries in
  /// all.
  Network unroll(std::size_t steps, const Control& control = {}) const;

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

/// Rain, seen only through an umbrella (Russell and Norvig).
DynamicNetwork umbrella_example();

}  // namespace sepset
