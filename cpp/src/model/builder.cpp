// The members of NetworkBuilder that check and store names and arcs.
#include "model/builder.hpp"

#include <algorithm>
#include <numeric>

#include "model/names.hpp"

namespace sepset {

void NetworkBuilder::refuse(VariableId variable, const std::string& reason) const {
  throw NodeError(variable, "node " + quote(names()[variable]) + reason);
}

// In units of one table entry.
void NetworkBuilder::count_work(std::size_t amount) {
  if ((work_since_poll_ += amount) < 1 << 18) return;
  work_since_poll_ = 0;
  job_.poll();
}

VariableId NetworkBuilder::declare(std::string_view name, const std::vector<std::string>& states) {
  const VariableId variable = size();
  if (name.empty()) throw NodeError(variable, "node " + std::to_string(variable + 1) + " has an empty name");
  if (!data_->names.add(name)) throw NodeError(variable, "the name " + quote(name) + " is repeated");
  data_->states.push_back(state_list(variable, states));
  data_->state_counts.push_back(static_cast<StateId>(states.size()));
  count_work(32 * states.size());
  return variable;
}

const NameList* NetworkBuilder::state_list(VariableId variable, const std::vector<std::string>& states) {
  if (states.empty() || states.size() > max_states) {
    refuse(variable, " has " + std::to_string(states.size()) + " states; it needs between 1 and " +
                         std::to_string(max_states));
  }
  const NameList*& recent = recent_states_[std::hash<std::string>()(states.back()) % recent_states_.size()];
  if (recent && recent->names() == states) return recent;
  NameList& list = data_->state_lists.emplace_front();
  list.reserve(states.size());
  for (const std::string& state : states) {
    if (!list.add(state)) refuse(variable, " repeats the state " + quote(state));
  }
  return recent = &list;
}

void NetworkBuilder::link(VariableId variable, Span<const VariableId> parents) {
  // Where a file declares all its variables first, these lists get their final size at once.
  data_->parents.resize(size());
  data_->cpts.resize(size());
  VariableId* const stored =
      std::pmr::polymorphic_allocator<VariableId>(&data_->links).allocate(parents.size());
  std::copy(parents.begin(), parents.end(), stored);
  data_->parents[variable] = {stored, parents.size()};
}

const std::string* NetworkBuilder::try_to_link(VariableId variable, const std::vector<std::string>& parents) {
  parent_ids_.clear();
  for (const std::string& name : parents) {
    const auto parent = names().find(name);
    if (!parent) return &name;
    parent_ids_.push_back(*parent);
  }
  link(variable, parent_ids_);
  return nullptr;
}

const std::string* NetworkBuilder::try_to_define(VariableId variable, const Node& node) {
  if (const std::string* unknown = try_to_link(variable, node.parents)) return unknown;
  std::visit([&](const auto& own) { define(variable, own); }, node.distribution);
  return nullptr;
}

void NetworkBuilder::define(VariableId variable, const Node& node) {
  if (try_to_define(variable, node))
    postponed_.push_back({variable, {{}, {}, node.parents, node.distribution}});
}

void NetworkBuilder::find_children() {
  auto& starts = data_->child_starts;
  starts.resize(size() + 1);
  for (const auto& above : data_->parents) {
    for (VariableId parent : above) ++starts[parent];
  }
  // Each entry is now the end of its variable's children, and moves down to their start as they are placed.
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  data_->children.resize(starts.back());
  std::vector<bool> is_parent(size());
  for (VariableId child = size(); child-- > 0;) {
    for (VariableId parent : parents(child)) {
      if (is_parent[parent]) refuse(child, " repeats the parent " + quote(names()[parent]));
      is_parent[parent] = true;
      data_->children[--starts[parent]] = child;
    }
    for (VariableId parent : parents(child)) is_parent[parent] = false;
  }
}

void NetworkBuilder::sort_topologically() {
  auto& order = data_->order;
  order.reserve(size());
  std::vector<VariableId> waiting(size());
  for (VariableId variable = 0; variable < size(); ++variable) {
    waiting[variable] = static_cast<VariableId>(parents(variable).size());
    if (waiting[variable] == 0) order.push_back(variable);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (VariableId child : data_->children_of(order[next])) {
      if (--waiting[child] == 0) order.push_back(child);
    }
  }
  if (order.size() < waiting.size()) report_cycle(waiting);
}

// A variable that still waits has a parent that still waits, so walking up from one must close a cycle.
void NetworkBuilder::report_cycle(const std::vector<VariableId>& waiting) const {
  constexpr std::size_t most_shown = 20;
  const auto waits = [&](VariableId variable) { return waiting[variable] > 0; };
  std::vector<VariableId> path;
  std::vector<bool> visited(size());
  VariableId variable = 0;
  while (!waits(variable)) ++variable;
  while (!visited[variable]) {
    visited[variable] = true;
    path.push_back(variable);
    variable = *std::find_if(parents(variable).begin(), parents(variable).end(), waits);
  }
  std::string text = quote(names()[variable]);
  for (std::size_t shown = 0; path.back() != variable; path.pop_back(), ++shown) {
    if (shown <= most_shown) text += " -> " + (shown < most_shown ? quote(names()[path.back()]) : "...");
  }
  throw NodeError(variable, "the network has a cycle: " + text + " -> " + quote(names()[variable]));
}

Network NetworkBuilder::finish(std::string title) {
  for (auto& [variable, node] : postponed_) {
    if (const std::string* parent = try_to_define(variable, node)) {
      refuse(variable,
             " has the unknown parent " + quote(*parent) + "; " + suggest(*parent, names().names()));
    }
    node = {};
  }
  find_children();
  sort_topologically();
  data_->title = std::move(title);
  return Network(std::shared_ptr<const Network::Data>(std::move(data_)));
}

}  // namespace sepset
