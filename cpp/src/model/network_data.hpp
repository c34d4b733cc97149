#pragma once

#include <forward_list>
#include <memory_resource>
#include <unordered_map>

#include "model/name_list.hpp"
#include "sepset/network.hpp"

namespace sepset {

/// What NetworkBuilder writes and Network reads. No variable needs an allocation of its own.
struct Network::Data {
  std::string title;
  NameList names;

  // Indexed [variable].
  std::vector<const NameList*> states;
  std::vector<StateId> state_counts;
  std::vector<Span<const VariableId>> parents;
  std::vector<Cpt> cpts;

  std::vector<std::size_t> child_starts;
  std::vector<VariableId> children, order;
  Span<const VariableId> children_of(VariableId v) const {
    return {children.data() + child_starts[v], child_starts[v + 1] - child_starts[v]};
  }

  // What `states`, `parents` and `cpts` point into. Variables with the same states may share a list.
  std::forward_list<NameList> state_lists;
  std::pmr::monotonic_buffer_resource links{std::pmr::new_delete_resource()};
  std::vector<std::shared_ptr<void>> table_blocks;

  mutable std::unordered_map<const void*, std::shared_ptr<void>> derived;
};

}  // namespace sepset
