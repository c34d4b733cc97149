#include "formats/draft.hpp"

#include <algorithm>

#include "model/names.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

template <class Step>
auto Draft::placing_errors(Step&& step) {
  try {
    return step();
  } catch (const NodeError& error) {
    source_.fail_at(places_[error.variable], error.what());
  }
}

VariableId Draft::id(std::string_view name, Position where) const {
  if (const auto found = names().find(name)) return *found;
  source_.fail_at(where, "unknown variable " + quote(name) + "; " + suggest(name, names().names()));
}

StateId Draft::state_id(VariableId variable, std::string_view state, Position where) const {
  if (const auto found = states(variable).find(state)) return *found;
  source_.fail_at(where, "variable " + quote(names()[variable]) + " has no state " + quote(state) + "; " +
                             suggest(state, states(variable).names()));
}

Family Draft::family(VariableId child) const {
  Family family{child, builder_.parents(child), 1, states(child).size()};
  for (VariableId parent : family.parents) {
    if (family.entries() <= max_file_entries) family.rows *= states(parent).size();
  }
  return family;
}

std::size_t Draft::row(const Family& family, Span<const std::string_view> labels, Position where) const {
  if (labels.size() != family.parents.size()) {
    source_.fail_at(where, "this row names " + std::to_string(labels.size()) + " states for " +
                               std::to_string(family.parents.size()) + " parents");
  }
  std::size_t row = 0;
  for (std::size_t i = 0; i < labels.size(); ++i)
    row = row * states(family.parents[i]).size() + state_id(family.parents[i], labels[i], where);
  return row;
}

VariableId Draft::declare(std::string_view name, const std::vector<std::string>& states, Position where) {
  places_.push_back(where);
  linked_.push_back(false);
  return placing_errors([&] { return builder_.declare(name, states); });
}

Family Draft::link(VariableId child, Span<const VariableId> parents, Position where) {
  if (linked_[child]) source_.fail_at(where, "variable " + quote(names()[child]) + " has two tables");
  linked_[child] = true;
  place(child, where);
  builder_.link(child, parents);
  const Family linked = family(child);
  if ((entries_ += linked.entries()) > max_file_entries)
    fail_table(child,
               "takes this file past the limit of " + std::to_string(max_file_entries) + " table entries");
  return linked;
}

Family Draft::link(Span<const std::string_view> names, Position where) {
  parents_.clear();
  for (std::size_t i = 1; i < names.size(); ++i) parents_.push_back(id(names[i], where));
  return link(id(names.front(), where), parents_, where);
}

void Draft::define(const Family& family, Span<const double> table) {
  expect_entries(family.child, table.size(), family.entries());
  placing_errors([&] { builder_.define(family.child, table); });
}

void Draft::define(const Family& family, const Deterministic& function) {
  expect_entries(family.child, function.outcomes.size(), family.rows);
  placing_errors([&] { builder_.define(family.child, function); });
}

void Draft::define(VariableId variable, const Node& node) {
  linked_[variable] = true;
  placing_errors([&] { builder_.define(variable, node); });
}

void Draft::fail_table(VariableId child, const std::string& fault, Position where) const {
  source_.fail_at(where ? where : places_[child], "the table of " + quote(names()[child]) + " " + fault);
}

void Draft::expect_entries(VariableId child, std::size_t found, std::size_t expected, Position where) const {
  if (found == expected) return;
  fail_table(child,
             (found < expected ? "is incomplete: expected " : "is too long: expected ") +
                 std::to_string(expected) + " entries here, found " + std::to_string(found),
             where);
}

Network Draft::finish(Position end) {
  if (size() == 0) source_.fail_at(end, "the file declares no variables");
  if (const auto bare = std::find(linked_.begin(), linked_.end(), false) - linked_.begin(); bare < size())
    source_.fail_at(places_[bare],
                    "variable " + quote(names()[bare]) + " has no table; is the file cut short?");
  return placing_errors([&] { return builder_.finish(std::move(title)); });
}

}  // namespace sepset::formats
