#pragma once

#include <array>
#include <memory>

#include "model/network_data.hpp"
#include "sepset/errors.hpp"
#include "support/job.hpp"

namespace sepset {

/// A fault of one variable, which the reader of a file can place on a line.
struct NodeError : ModelError {
  NodeError(VariableId at, const std::string& message) : ModelError(message), variable(at) {}

  VariableId variable;
};

/// Checks a network and stores it, a variable at a time: each is declared, then linked, then defined.
class NetworkBuilder {
 public:
  explicit NetworkBuilder(Job& job) : job_(job) {}

  VariableId size() const { return static_cast<VariableId>(data_->states.size()); }
  const NameList& names() const { return data_->names; }
  const NameList& states(VariableId variable) const { return *data_->states[variable]; }
  Span<const VariableId> parents(VariableId variable) const { return data_->parents[variable]; }
  /// "a=yes, b=no", for a row of a linked variable's full table.
  std::string describe_row(VariableId variable, std::size_t row) const;

  VariableId declare(std::string_view name, const std::vector<std::string>& states);
  void link(VariableId variable, Span<const VariableId> parents);
  /// Null once the variable is linked, or else the first of these parents that is not declared yet.
  const std::string* try_to_link(VariableId variable, const std::vector<std::string>& parents);
  /// Each of these copies a distribution, laid out as in a Node, and rescales its rows.
  void define(VariableId variable, Span<const double> table) { define(variable, table.data(), table.size()); }
  /// The doubles of a table, which need not be aligned.
  void define(VariableId variable, const void* table, std::size_t entries);
  void define(VariableId variable, const Table& table) { define(variable, table.probabilities); }
  void define(VariableId variable, const Deterministic& function);
  void define(VariableId variable, const NoisyMax& noisy);

  /// Links and defines a variable from its node, whose parents may be declared later.
  void define(VariableId variable, const Node& node);

  /// Expects every variable to be defined.
  Network finish(std::string title);

 private:
  using Describe = std::string (NetworkBuilder::*)(VariableId, std::size_t) const;

  [[noreturn]] void refuse(VariableId variable, const std::string& reason) const;
  void count_work(std::size_t amount);

  const NameList* state_list(VariableId variable, const std::vector<std::string>& states);
  /// The first parent that is not declared yet, or null once the variable is linked and defined.
  const std::string* try_to_define(VariableId variable, const Node& node);
  void find_children();
  void sort_topologically();
  [[noreturn]] void report_cycle(const std::vector<VariableId>& waiting) const;

  void* room_for_table(std::size_t bytes);
  std::size_t count_rows(VariableId variable, std::size_t entries_per_row) const;
  void expect_size(VariableId variable, std::size_t given, std::size_t rows, std::size_t per_row,
                   const char* what) const;
  std::string table_row(VariableId variable, std::size_t row) const;
  std::string noisy_row(VariableId variable, std::size_t row) const;
  void store_rows(VariableId variable, const void* given, double* values, std::size_t rows,
                  Describe describe);

  Job& job_;
  std::size_t work_since_poll_ = 0;
  // What is left of the newest block of tables.
  void* room_ = nullptr;
  std::size_t room_bytes_ = 0;
  std::shared_ptr<Network::Data> data_ = std::make_shared<Network::Data>();
  std::array<const NameList*, 61> recent_states_{};
  std::vector<VariableId> parent_ids_;
  std::vector<std::pair<VariableId, Node>> postponed_;
};

}  // namespace sepset
