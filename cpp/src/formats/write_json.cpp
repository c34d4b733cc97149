#include <algorithm>
#include <nlohmann/json.hpp>

#include "formats/codecs.hpp"
#include "formats/output.hpp"
#include "formats/tokenizer.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

void append_string(std::string& out, const std::string& text) {
  if (!is_utf8(text)) throw ModelError("the name " + quote(text) + " is not UTF-8");
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c != '"' && c != '\\'; };
  std::all_of(text.begin(), text.end(), is_plain) ? append(out, '"', text, '"')
                                                  : append(out, nlohmann::json(text).dump());
}

void append_list(std::string& out, const char* key, Span<const double> values) {
  append(out, ",\n     \"", key, "\": [");
  append_numbers(out, values, ", ");
  out += ']';
}

void append_distribution(std::string& out, const Cpt& cpt) {
  if (cpt.kind == Cpt::Kind::deterministic) {
    std::vector<double> outcomes(cpt.rows);
    for (std::size_t row = 0; row < cpt.rows; ++row) outcomes[row] = cpt.outcomes[row];
    return append_list(out, "outcomes", outcomes);
  }
  append_list(out, cpt.kind == Cpt::Kind::table ? "table" : "effects",
              {cpt.values, cpt.rows * cpt.state_count});
  if (cpt.kind == Cpt::Kind::table) return;
  append_list(out, "leak", cpt.leak());
  out += cpt.strongest_first ? ", \"strongest_first\": true" : "";
}

// The variables from `first` up to `end`.
void append_nodes(std::string& out, const Network& network, VariableId first, VariableId end) {
  out += '[';
  for (VariableId variable = first; variable < end; ++variable) {
    append(out, variable == first ? "" : ",", "\n    {\"name\": ");
    append_string(out, network.name(variable));
    out += ", \"states\": [";
    for (const std::string& state : network.states(variable))
      append_string(out += out.back() == '[' ? "" : ", ", state);
    out += "], \"parents\": [";
    for (VariableId parent : network.parents(variable))
      append_string(out += out.back() == '[' ? "" : ", ", network.name(parent));
    out += ']';
    append_distribution(out, network.cpt(variable));
    out += '}';
  }
  out += "\n  ]";
}

std::string header(const std::string& title) {
  std::string out;
  append(out, "{\n  \"format\": \"sepset\",\n  \"version\": ", json_version, ",\n  \"title\": ");
  append_string(out, title);
  return out;
}

}  // namespace

std::string write_json(const Network& network) {
  std::string out = header(network.title()) + ",\n  \"nodes\": ";
  append_nodes(out, network, 0, network.size());
  out += "\n}\n";
  return out;
}

std::string write_json(const DynamicNetwork& network) {
  const VariableId repeated = network.slice_size();
  std::string out = header(network.title()) + ",\n  \"initial\": [";
  for (std::size_t step = 0; step < network.initial_count(); ++step)
    append_nodes(out += step ? ", " : "", network.slice(step), 0, repeated);
  append_nodes(out += "],\n  \"transition\": ", network.slice(network.initial_count()), 0, repeated);
  append_nodes(out += ",\n  \"static\": ", network.variables(), repeated, network.variables().size());
  out += "\n}\n";
  return out;
}

}  // namespace sepset::formats
