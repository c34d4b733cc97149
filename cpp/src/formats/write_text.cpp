#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "formats/codecs.hpp"
#include "formats/holding.hpp"
#include "formats/tokenizer.hpp"
#include "model/names.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {
namespace {

// The inverse of the tokenizer's reading of a string.
std::string in_quotes(const std::string& text, std::string_view format) {
  if (!is_utf8(text) || text.find_first_of(std::string_view("\0\r", 2)) != text.npos) {
    cannot_hold(format, "the name " + quote(text.c_str()),
                "it has a zero byte or carriage return, or is not UTF-8");
  }
  std::string quoted = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '\n' ? 'n' : c;
  }
  return quoted + '"';
}

// Several readers of BIF know no strings, so a name is quoted only where it must be.
std::string bif_name(const std::string& name) {
  const auto special = [](char c) {
    return c <= ' ' || c > '~' || std::string_view("{}(),;|\"\\*").find(c) != std::string::npos;
  };
  bool bare =
      !name.empty() && std::none_of(name.begin(), name.end(), special) && name.find("//") == name.npos;
  for (std::string_view keyword :
       {"network", "variable", "probability", "property", "type", "discrete", "default", "table"}) {
    bare = bare && name != keyword;
  }
  return bare ? name : in_quotes(name, "BIF");
}

// Calls visit(the parents' states, the row) for each row of a full table, last parent fastest.
template <class Visit>
void for_each_row(const Network& network, VariableId variable, Visit&& visit) {
  std::vector<double> room;
  const Span<const double> table = full_table(network, variable, room);
  const auto parents = network.parents(variable);
  const auto width = static_cast<std::size_t>(network.state_count(variable));
  std::vector<StateId> states(parents.size());
  for (std::size_t start = 0; start < table.size(); start += width) {
    visit(states, table.subspan(start, width));
    for (std::size_t i = states.size(); i-- > 0 && ++states[i] == network.state_count(parents[i]);)
      states[i] = 0;
  }
}

void append_net_data(Output& out, const Network& network, VariableId variable) {
  const auto parents = network.parents(variable);
  const char* indent = "";
  for_each_row(network, variable, [&](const std::vector<StateId>& states, Span<const double> row) {
    // A parent's bracket opens where it and all later parents are at their first state, and closes at their
    // last.
    std::size_t opened = states.size(), closed = states.size();
    while (opened > 0 && states[opened - 1] == 0) --opened;
    while (closed > 0 && states[closed - 1] == network.state_count(parents[closed - 1]) - 1) --closed;
    (out << indent).repeat(states.size() - opened + 1, '(');
    out.numbers(row, " ");
    out.repeat(states.size() - closed + 1, ')');
    indent = "\n    ";
  });
}

}  // namespace

void write_bif(const Network& network, Output& out) {
  check_entries(network, "BIF");
  out << "network " << bif_name(network.title()) << " {\n}\n";
  // The states as written, by the address of their list, which variables with the same states often share.
  std::unordered_map<const void*, std::vector<std::string>> written;
  std::vector<const std::string*> labels;
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    std::vector<std::string>& states = written[&network.states(variable)];
    while (states.size() < network.states(variable).size())
      states.push_back(bif_name(network.states(variable)[states.size()]));
    labels.push_back(states.data());
    out << "variable " << bif_name(network.name(variable)) << " {\n  type discrete [ " << states.size()
        << " ] { ";
    for (const std::string& state : states) out << (&state == states.data() ? "" : ", ") << state;
    out << " };\n}\n";
  }
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    const auto parents = network.parents(variable);
    out << "probability ( " << bif_name(network.name(variable));
    for (std::size_t i = 0; i < parents.size(); ++i)
      out << (i ? ", " : " | ") << bif_name(network.name(parents[i]));
    out << " ) {\n";
    for_each_row(network, variable, [&](const std::vector<StateId>& states, Span<const double> row) {
      for (std::size_t i = 0; i < states.size(); ++i)
        out << (i ? ", " : "  (") << labels[parents[i]][states[i]];
      out << (states.empty() ? "  table " : ") ");
      out.numbers(row, ", ");
      out << ";\n";
    });
    out << "}\n";
  }
}

void write_net(const Network& network, Output& out) {
  check_entries(network, "NET");
  out << "net\n{\n  name = " << in_quotes(network.title(), "NET") << ";\n}\n";
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    const std::string& name = network.name(variable);
    if (!is_identifier(name)) {
      cannot_hold("NET", "the name " + quote(name),
                  "a node's name is ASCII letters, digits and '_', with no digit first");
    }
    if (network.state_count(variable) == 1 && network.states(variable)[0].empty()) {
      cannot_hold("NET", "the node " + quote(name), "its only state has an empty name");
    }
    if (network.parents(variable).size() >= max_nesting) {
      cannot_hold("NET", "the node " + quote(name), "its parents pass the limit on nested brackets");
    }
    out << "node " << name << "\n{\n  states = (";
    for (const std::string& state : network.states(variable)) out << ' ' << in_quotes(state, "NET");
    out << " );\n}\n";
  }
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    out << "potential ( " << network.name(variable) << (network.parents(variable).empty() ? "" : " |");
    for (VariableId parent : network.parents(variable)) out << ' ' << network.name(parent);
    out << " )\n{\n  data = ";
    append_net_data(out, network, variable);
    out << ";\n}\n";
  }
}

void write_uai(const Network& network, Output& out) {
  check_entries(network, "UAI");
  if (std::accumulate(network.state_counts().begin(), network.state_counts().end(), std::size_t{0}) >
      max_uai_states)
    cannot_hold("UAI", "this network",
                "it passes the limit of " + std::to_string(max_uai_states) + " states in all");
  out << "BAYES\n" << network.size();
  for (VariableId variable = 0; variable < network.size(); ++variable)
    out << (variable ? ' ' : '\n') << network.state_count(variable);
  out << '\n' << network.size() << '\n';
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    out << network.parents(variable).size() + 1;
    for (VariableId parent : network.parents(variable)) out << ' ' << parent;
    out << ' ' << variable << '\n';
  }
  std::vector<double> room;
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    const Span<const double> table = full_table(network, variable, room);
    out << '\n' << table.size() << '\n';
    out.numbers(table, " ");
    out << '\n';
  }
}

}  // namespace sepset::formats
