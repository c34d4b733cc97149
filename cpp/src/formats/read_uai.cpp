#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/codecs.hpp"
#include "formats/draft.hpp"
#include "formats/variables.hpp"
#include "model/names.hpp"
#include "sepset/formats.hpp"

namespace sepset {
namespace formats {
namespace {

constexpr Syntax uai_syntax{"", '#'};

void read_variables(Tokenizer& in, Draft& draft) {
  const std::size_t count = in.count(max_uai_states, "a number of variables");
  std::vector<std::string> names;
  for (std::size_t i = 0, states_in_all = 0; i < count; ++i) {
    const auto where = in.position();
    const std::size_t states = in.count(max_states, "a number of states");
    states_in_all += states;
    if (states_in_all > max_uai_states) {
      in.fail("the variables pass the limit of " + std::to_string(max_uai_states) + " states in all");
    }
    if (names.size() != states) names = numbered_states(states);
    draft.declare(std::to_string(i), names, where);
  }
}

// aGrUM lists the parents in the reverse of its tables' order, against the format. Its files show by their
// layout: every scope ends in exactly three blanks and a comment with the name.
bool written_by_agrum(const Tokenizer& in, std::size_t scopes) {
  std::string_view rest(in.position(), in.bytes_left());
  for (std::size_t i = 0; i < scopes; ++i) {
    rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    const auto comment = rest.find_first_of("#\n");
    if (comment == rest.npos || comment < 4 || rest[comment - 4] == ' ' ||
        rest.substr(comment - 3, 5) != "   # ")
      return false;
  }
  return true;
}

// Returns the child of each table.
std::vector<VariableId> read_scopes(Tokenizer& in, Draft& draft) {
  const bool reversed = !in.at_end() && written_by_agrum(in, draft.size());
  const auto start = in.position();
  const std::size_t count = in.count(max_uai_states, "a number of tables");
  if (count != static_cast<std::size_t>(draft.size())) {
    in.fail_at(start, "a BAYES file has one table for each variable, but this has " + std::to_string(count) +
                          " for " + std::to_string(draft.size()));
  }
  std::vector<VariableId> children, scope;
  while (children.size() < count) {
    const auto where = in.position();
    scope.resize(in.count(count, "a scope size"));
    if (scope.empty()) in.fail_at(where, "this table has no variables");
    for (VariableId& variable : scope)
      variable = static_cast<VariableId>(in.count(count - 1, "a variable number"));
    children.push_back(scope.back());
    scope.pop_back();
    if (reversed) std::reverse(scope.begin(), scope.end());
    draft.link(children.back(), scope, where);
  }
  return children;
}

}  // namespace

Network read_uai(const Input& input) {
  Tokenizer in(input, uai_syntax);
  if (in.at("markov")) {
    in.refuse_at(in.position(), "this is a Markov network (MARKOV); sepset reads Bayesian networks (BAYES)");
  }
  if (!in.accept("bayes")) in.fail_expecting("'BAYES'");
  Draft draft(in);
  read_variables(in, draft);
  double last_error = 0, worst_earlier_error = 1e-12;
  std::vector<double> table;
  for (VariableId child : read_scopes(in, draft)) {
    const Family family = draft.family(child);
    draft.place(child, in.position());
    draft.expect_entries(child, in.count(max_file_entries, "a table size"), family.entries());
    table.clear();
    table.reserve(std::min(family.entries(), in.bytes_left()));
    for (std::size_t row = 0; row < family.rows; ++row) {
      const auto where = in.position();
      double sum = 0;
      for (std::size_t state = 0; state < family.width; ++state) sum += table.emplace_back(in.number());
      worst_earlier_error = std::max(worst_earlier_error, last_error);
      last_error = std::abs(sum - 1);
      if (last_error > 2 * row_sum_tolerance) {
        in.fail_at(where, "a row of variable " + std::to_string(family.child) + " sums to " + show(sum) +
                              ", so the tables are not conditional distributions");
      }
    }
    draft.define(family, table);
  }
  if (!in.at_end()) in.fail_expecting("the end of the file");
  // Nothing closes a UAI file, so a cut inside the last number shows only in the last row's sum.
  if (input.text.back() > ' ' && last_error > 4 * worst_earlier_error) {
    in.fail("the file seems cut short inside its last number; if it is whole, end it with a line break");
  }
  return draft.finish(in.position());
}

}  // namespace formats

std::vector<ObservedStates> parse_evidence(std::string_view text, const std::string& file) {
  const Control control;
  Job job(control);
  formats::Tokenizer in({text, file, job}, formats::uai_syntax);
  const auto start = in.position();
  const auto next = [&](const char* what) { return in.count(std::numeric_limits<VariableId>::max(), what); };
  const std::size_t first = next("a count");
  // The plain form is one case, `n variable state ...`. The counted form starts with the number of cases.
  const bool first_stands_alone = in.at_line_start();
  std::vector<std::size_t> rest;
  std::size_t lines = 0;
  while (!in.at_end()) {
    lines += in.at_line_start();
    rest.push_back(next("a whole number"));
  }
  bool plain = rest.size() == 2 * first;
  if (plain && first > 0 && first_stands_alone && lines == first) {
    // The count fits both forms. A case on a line of its own has an odd length, and a pair has not.
    in.seek(start);
    next("a count");
    std::size_t length = 0;
    for (; !in.at_end() && (length == 0 || !in.at_line_start()); ++length) next("a whole number");
    plain = length % 2 == 0;
  }
  in.seek(start);
  std::vector<ObservedStates> cases;
  for (std::size_t left = plain ? 1 : next("a number of cases"); left > 0; --left) {
    ObservedStates& observed = cases.emplace_back();
    const auto where = in.position();
    for (std::size_t pairs = next("a number of observed variables"); pairs > 0; --pairs) {
      const auto variable = static_cast<VariableId>(next("a variable number"));
      observed.emplace_back(variable, static_cast<StateId>(in.count(max_states - 1, "a state number")));
    }
    ObservedStates sorted = observed;
    std::sort(sorted.begin(), sorted.end());
    const auto clash = std::adjacent_find(sorted.begin(), sorted.end(),
                                          [](auto a, auto b) { return a.first == b.first && a != b; });
    if (clash != sorted.end()) {
      in.fail_at(where, "variable " + std::to_string(clash->first) + " is observed in two states");
    }
  }
  if (!in.at_end()) in.fail_expecting("the end of the file");
  return cases;
}

}  // namespace sepset
