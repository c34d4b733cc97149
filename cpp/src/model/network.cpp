#include "sepset/network.hpp"

#include <algorithm>
#include <mutex>

#include "model/builder.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/fork_safe_mutex.hpp"

namespace sepset {

Network::Network(const std::vector<Node>& nodes, std::string title) {
  const Control control;
  Job job(control);
  NetworkBuilder builder(job);
  for (const Node& node : nodes) builder.declare(node.name, node.states);
  for (VariableId variable = 0; variable < builder.size(); ++variable)
    builder.define(variable, nodes[variable]);
  *this = builder.finish(std::move(title));
}

const std::string& Network::title() const { return data_->title; }
VariableId Network::size() const { return static_cast<VariableId>(data_->names.size()); }
const std::string& Network::name(VariableId variable) const { return data_->names[variable]; }
const std::vector<std::string>& Network::states(VariableId variable) const {
  return data_->states[variable]->names();
}
Span<const StateId> Network::state_counts() const { return data_->state_counts; }
Span<const VariableId> Network::parents(VariableId variable) const { return data_->parents[variable]; }
Span<const VariableId> Network::children(VariableId variable) const { return data_->children_of(variable); }
Span<const VariableId> Network::topological_order() const { return data_->order; }
const Cpt& Network::cpt(VariableId variable) const { return data_->cpts[variable]; }

std::vector<VariableId> Network::markov_blanket(VariableId variable) const {
  std::vector<VariableId> blanket(parents(variable).begin(), parents(variable).end());
  for (VariableId child : children(variable)) {
    blanket.push_back(child);
    for (VariableId spouse : parents(child)) {
      if (spouse != variable) blanket.push_back(spouse);
    }
  }
  std::sort(blanket.begin(), blanket.end());
  blanket.erase(std::unique(blanket.begin(), blanket.end()), blanket.end());
  return blanket;
}

std::optional<VariableId> Network::find(std::string_view name) const { return data_->names.find(name); }

std::optional<StateId> Network::find_state(VariableId variable, std::string_view state) const {
  return data_->states[variable]->find(state);
}

VariableId Network::id(std::string_view name) const {
  if (const auto found = find(name)) return *found;
  throw QueryError("unknown variable " + quote(name) + "; " + suggest(name, data_->names.names()));
}

std::vector<VariableId> Network::ids(const std::vector<std::string>& names) const {
  std::vector<VariableId> found;
  found.reserve(names.size());
  for (const std::string& name : names) found.push_back(id(name));
  return found;
}

StateId Network::state_id(VariableId variable, std::string_view state) const {
  if (const auto found = find_state(variable, state)) return *found;
  throw QueryError("variable " + quote(name(variable)) + " has no state " + quote(state) + "; " +
                   suggest(state, states(variable)));
}

// Building happens outside the lock, so one derived value may be built from another.
void* Network::derived(const void* key, std::shared_ptr<void> (*build)(const Network&)) const {
  std::unique_lock lock(fork_safe_mutex(data_.get()));
  if (const auto found = data_->derived.find(key); found != data_->derived.end()) return found->second.get();
  lock.unlock();
  std::shared_ptr<void> built = build(*this);
  lock.lock();
  return data_->derived.emplace(key, std::move(built)).first->second.get();
}

}  // namespace sepset
