#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sepset/cpt.hpp"
#include "sepset/ids.hpp"
#include "sepset/node.hpp"
#include "sepset/span.hpp"

namespace sepset {

inline constexpr std::size_t max_states = 65536;
inline constexpr std::size_t max_table_entries = std::size_t{1} << 30;
/// A row that sums to within this of 1 is rescaled; any other is refused.
inline constexpr double row_sum_tolerance = 0.02;

/// An immutable discrete Bayesian network. Copies are cheap, and any number of threads may share one.
/// Functions that take a VariableId expect it in [0, size()).
class Network {
 public:
  /// Nodes may come in any order, which becomes the order of the variables. Throws ModelError.
  explicit Network(const std::vector<Node>& nodes, std::string title = {});

  const std::string& title() const;
  VariableId size() const;
  const std::string& name(VariableId variable) const;
  const std::vector<std::string>& states(VariableId variable) const;
  StateId state_count(VariableId variable) const { return state_counts()[variable]; }
  Span<const StateId> state_counts() const;
  Span<const VariableId> parents(VariableId variable) const;
  Span<const VariableId> children(VariableId variable) const;
  std::vector<VariableId> markov_blanket(VariableId variable) const;
  /// Every variable, parents first.
  Span<const VariableId> topological_order() const;
  const Cpt& cpt(VariableId variable) const;

  /// The id of a name. Throws a QueryError that lists the choices and suggests the nearest.
  VariableId id(std::string_view name) const;
  std::vector<VariableId> ids(const std::vector<std::string>& names) const;
  StateId state_id(VariableId variable, std::string_view state) const;
  std::optional<VariableId> find(std::string_view name) const;
  std::optional<StateId> find_state(VariableId variable, std::string_view state) const;

  /// The node that rebuilds this variable, in its compact form.
  Node node(VariableId variable) const;
  std::vector<Node> nodes() const;
  /// The full table, indexed [parent 1]...[parent k][own state]. Throws TooExpensive past max_table_entries.
  std::vector<double> table(VariableId variable) const;
  /// Writes P(variable | parents) to `distribution`, reading the parents' states from states[parent id].
  void conditional(VariableId variable, const StateId* states, double* distribution) const;
  /// This network with each given variable cut from its parents and fixed: the do-operator.
  Network mutilate(const std::vector<std::pair<VariableId, StateId>>& assignment) const;

  /// The one `T(*this)` that belongs to this network and its copies, built on first use. Engines keep their
  /// plans here. A T guards its own mutable parts, and must not hold a Network: that would keep both alive.
  template <class T>
  T& derived() const {
    static const char key = 0;
    return *static_cast<T*>(derived(
        &key, [](const Network& network) -> std::shared_ptr<void> { return std::make_shared<T>(network); }));
  }

 private:
  friend class NetworkBuilder;
  struct Data;

  explicit Network(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  void* derived(const void* key, std::shared_ptr<void> (*build)(const Network&)) const;

  std::shared_ptr<const Data> data_;
};

/// A built-in network: "asia" or "six". Throws ModelError for any other name.
Network example(std::string_view name);
std::vector<std::string> example_names();

}  // namespace sepset
