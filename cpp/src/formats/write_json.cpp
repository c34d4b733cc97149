#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/codecs.hpp"
#include "formats/tokenizer.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

void append_string(Output& out, const std::string& text) {
  if (!is_utf8(text)) throw ModelError("the name " + quote(text) + " is not UTF-8");
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c != '"' && c != '\\'; };
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out << '"' << text << '"';
  } else {
    out << nlohmann::json(text).dump();
  }
}

void append_list(Output& out, const char* key, Span<const double> values) {
  out << ",\n     \"" << key << "\": [";
  out.numbers(values, ", ");
  out << ']';
}

void append_distribution(Output& out, const Cpt& cpt) {
  if (cpt.kind == Cpt::Kind::deterministic) {
    std::vector<double> outcomes(cpt.rows);
    for (std::size_t row = 0; row < cpt.rows; ++row) outcomes[row] = cpt.outcomes[row];
    return append_list(out, "outcomes", outcomes);
  }
  append_list(out, cpt.kind == Cpt::Kind::table ? "table" : "effects",
              {cpt.values, cpt.rows * cpt.state_count});
  if (cpt.kind == Cpt::Kind::table) return;
  append_list(out, "leak", cpt.leak());
  if (cpt.strongest_first) out << ", \"strongest_first\": true";
}

// The variables from `first` up to `end`.
void append_nodes(Output& out, const Network& network, VariableId first, VariableId end) {
  out << '[';
  for (VariableId variable = first; variable < end; ++variable) {
    out << (variable == first ? "" : ",") << "\n    {\"name\": ";
    append_string(out, network.name(variable));
    out << ", \"states\": [";
    const auto& states = network.states(variable);
    for (std::size_t i = 0; i < states.size(); ++i) append_string(out << (i ? ", " : ""), states[i]);
    out << "], \"parents\": [";
    const auto parents = network.parents(variable);
    for (std::size_t i = 0; i < parents.size(); ++i)
      append_string(out << (i ? ", " : ""), network.name(parents[i]));
    out << ']';
    append_distribution(out, network.cpt(variable));
    out << '}';
  }
  out << "\n  ]";
}

Output& append_header(Output& out, const std::string& title) {
  out << "{\n  \"format\": \"sepset\",\n  \"version\": " << json_version << ",\n  \"title\": ";
  append_string(out, title);
  return out;
}

}  // namespace

void write_json(const Network& network, Output& out) {
  append_header(out, network.title()) << ",\n  \"nodes\": ";
  append_nodes(out, network, 0, network.size());
  out << "\n}\n";
}

void write_json(const DynamicNetwork& network, Output& out) {
  const VariableId repeated = network.slice_size();
  append_header(out, network.title()) << ",\n  \"initial\": [";
  for (std::size_t step = 0; step < network.initial_count(); ++step)
    append_nodes(out << (step ? ", " : ""), network.slice(step), 0, repeated);
  append_nodes(out << "],\n  \"transition\": ", network.slice(network.initial_count()), 0, repeated);
  append_nodes(out << ",\n  \"static\": ", network.variables(), repeated, network.variables().size());
  out << "\n}\n";
}

}  // namespace sepset::formats
