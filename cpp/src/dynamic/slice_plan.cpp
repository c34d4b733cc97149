#include "dynamic/slice_plan.hpp"

#include <map>

namespace sepset::dynamic {
namespace {

using exact::Role;

// Copying a column of a leaf's table costs more than it saves once the table is large.
constexpr std::size_t most_leaf_rows = 1024, most_leaf_entries = std::size_t{1} << 20;

class SliceBuilder {
 public:
  SliceBuilder(const Question& question, std::size_t step, SlicePlan& plan)
      : question_(question), step_(step), slice_(question.model.slice(step)), plan_(plan) {}

  exact::Problem build(Lanes lanes) {
    add_outgoing();
    passed_count_ = static_cast<VariableId>(problem_.variables.size());
    add_incoming(lanes);
    const auto kept =
        lanes == Lanes::steps ? static_cast<VariableId>(problem_.variables.size()) : passed_count_;
    plan_.kept_count = question_.interface.is_joint() ? kept : 0;
    for (VariableId id = 0; id < plan_.kept_count; ++id) problem_.variables[id].role = Role::kept;
    for (VariableId variable = 0; variable < question_.model.variables().size(); ++variable) {
      if (question_.interface.is_relevant(variable)) add_variable(variable);
    }
    return std::move(problem_);
  }

 private:
  Knowledge knowledge(VariableId variable) const { return question_.findings.knowledge[variable]; }

  // A variable brings its finding along when it is first used.
  VariableId id_of(Lagged origin) {
    const auto [entry, is_new] = ids_.try_emplace({origin.variable, origin.lag}, 0);
    if (!is_new) return entry->second;
    const Knowledge known = knowledge(origin.variable);
    const bool given = known == Knowledge::full && plan_.lanes == 1;
    const Role free = question_.task == Task::viterbi ? Role::maximised : Role::summed;
    const VariableId id =
        problem_.add_variable(slice_.state_count(origin.variable), given ? Role::given : free);
    if (known == Knowledge::full || (known == Knowledge::partial && origin.lag == 0)) {
      plan_.observed.push_back({{origin, id}, given ? SlicePlan::no_factor : problem_.add_input({&id, 1})});
    }
    return entry->second = id;
  }

  void add_outgoing() {
    for (const Cluster& cluster : plan_.outgoing.clusters) {
      std::vector<VariableId> scope;
      for (Lagged member : cluster.members) scope.push_back(id_of(member));
      plan_.outgoing_factors.push_back(SlicePlan::no_factor);
      if (question_.interface.is_joint()) continue;
      if (scope.size() == 1 && question_.task == Task::filter) {
        problem_.variables[scope[0]].wanted = true;
      } else {
        plan_.outgoing_factors.back() = problem_.add_input(scope, true);
      }
    }
  }

  void add_incoming(Lanes lanes) {
    for (const Cluster& cluster : plan_.incoming.clusters) {
      std::vector<VariableId> scope;
      for (Lagged member : cluster.members) {
        scope.push_back(id_of({member.variable, member.lag + !question_.model.is_static(member.variable)}));
      }
      plan_.incoming_ids.insert(plan_.incoming_ids.end(), scope.begin(), scope.end());
      const bool absent = scope.empty() || lanes == Lanes::steps;
      plan_.incoming_factors.push_back(absent ? SlicePlan::no_factor
                                              : problem_.add_input(scope, question_.task == Task::smooth));
    }
  }

  bool is_leaf(VariableId variable) const {
    const Cpt& cpt = slice_.cpt(variable);
    if (cpt.kind != Cpt::Kind::table || cpt.rows == 1 || cpt.rows > most_leaf_rows ||
        cpt.rows * cpt.state_count > most_leaf_entries || !slice_.children(variable).empty() ||
        ids_.count({variable, 0})) {
      return false;
    }
    if (knowledge(variable) == Knowledge::full) return plan_.lanes > 1;
    return knowledge(variable) == Knowledge::partial && question_.task != Task::viterbi;
  }

  void add_leaf(VariableId variable, const std::vector<VariableId>& parents) {
    const Cpt& cpt = slice_.cpt(variable);
    const bool wanted = question_.interface.is_target(variable) && knowledge(variable) != Knowledge::full;
    SlicePlan::Leaf leaf{variable, problem_.add_input(parents, wanted), cpt.rows, {}};
    for (StateId state = 0; state < cpt.state_count; ++state) {
      for (std::size_t row = 0; row < cpt.rows; ++row) leaf.columns.push_back(cpt.row(row)[state]);
    }
    plan_.leaves.push_back(std::move(leaf));
  }

  void add_variable(VariableId variable) {
    const bool target = question_.interface.is_target(variable),
               known = knowledge(variable) == Knowledge::full;
    if (target && known) plan_.known_targets.push_back(variable);
    if (step_ == 0 || !question_.model.is_static(variable)) {
      std::vector<VariableId> family;
      for (Lagged parent : question_.model.parents(step_, variable)) family.push_back(id_of(parent));
      if (is_leaf(variable)) return add_leaf(variable, family);
      problem_.add_cpt(slice_.cpt(variable), family, id_of({variable, 0}));
    }
    if (!target || known) return;
    const VariableId id = id_of({variable, 0});
    if (question_.task != Task::viterbi) {
      if (id < passed_count_) return;
      problem_.variables[id].wanted = true;
    }
    plan_.inner_targets.push_back({{variable, 0}, id});
  }

  const Question& question_;
  std::size_t step_;
  const Network& slice_;
  SlicePlan& plan_;
  exact::Problem problem_;
  std::map<std::pair<VariableId, int>, VariableId> ids_;
  VariableId passed_count_ = 0;
};

}  // namespace

SlicePlan::SlicePlan(const Question& question, std::size_t step, Lanes in_lanes, exact::PlanOptions options,
                     Job& job)
    : incoming(question.interface.before(step)),
      outgoing(question.interface.after(step)),
      lanes(options.cases) {
  options.picks = question.task == Task::viterbi;
  program.emplace(SliceBuilder(question, step, *this).build(in_lanes), options, job);
}

}  // namespace sepset::dynamic
