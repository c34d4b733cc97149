#include <algorithm>

#include "formats/codecs.hpp"
#include "formats/draft.hpp"
#include "formats/variables.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

class NetReader {
 public:
  explicit NetReader(const Input& input) : in_(input, {"{}()=;|,", '%'}) {}

  Network read() {
    if (in_.accept("class")) {
      read_class();
    } else {
      if (in_.accept("net")) read_header();
      while (!in_.at_end()) {
        if (!accept_definition()) in_.fail_expecting("'node' or 'potential'");
      }
    }
    return draft_.finish(in_.position());
  }

 private:
  void skip_attribute() {
    in_.word();
    in_.expect('=');
    in_.skip_statement();
  }

  bool accept_attribute(std::string_view name) {
    if (!in_.accept(name)) return false;
    in_.expect('=');
    return true;
  }

  void read_header() {
    in_.expect('{');
    while (!in_.accept('}')) {
      if (accept_attribute("name")) {
        if (!in_.at(';')) {
          const auto where = in_.position();
          draft_.title = in_.checked_name(in_.phrase(), where);
        }
        in_.skip_statement();
      } else {
        skip_attribute();
      }
    }
  }

  void read_class() {
    draft_.title = in_.name();
    in_.expect('{');
    while (!in_.accept('}')) {
      if (!accept_definition()) skip_attribute();
    }
    if (in_.at("class")) {
      in_.refuse_at(in_.position(),
                    "the file holds several classes; sepset does not read object-oriented networks");
    }
    if (!in_.at_end()) in_.fail_expecting("the end of the file");
  }

  bool accept_definition() {
    const auto where = in_.position();
    if (in_.accept("potential")) {
      read_potential(where);
      return true;
    }
    const bool continuous = in_.accept("continuous");
    if (!continuous) in_.accept("discrete");
    if (in_.accept("node")) {
      if (continuous) in_.refuse_at(where, continuous_node(in_.word()));
      read_node(where);
      return true;
    }
    for (const char* kind : {"decision", "utility"}) {
      if (in_.accept(kind)) in_.refuse_at(where, influence_diagram(in_.word(), kind));
    }
    for (const auto& [kind, meaning] : {std::pair{"function", "a function node"},
                                        {"instance", "an instance of another class"},
                                        {"temporal", "a temporal clone in a Hugin dynamic network"}}) {
      if (in_.accept(kind)) {
        in_.refuse_at(where, quote(in_.word()) + " is " + meaning + ", which sepset does not read");
      }
    }
    return false;
  }

  void read_names(std::vector<std::string>& names) {
    if (!names.empty()) in_.fail("this attribute is given twice");
    in_.flatten([&] { names.emplace_back(in_.name()); });
    in_.expect(';');
  }

  void read_node(Tokenizer::Position where) {
    const std::string_view name = in_.name();
    std::vector<std::string> values;
    states_.clear();
    bool intervals = false;
    in_.expect('{');
    while (!in_.accept('}')) {
      if (accept_attribute("states")) {
        read_names(states_);
      } else if (accept_attribute("state_values")) {
        read_names(values);
      } else if (accept_attribute("subtype")) {
        intervals = in_.at("interval");
        in_.skip_statement();
      } else {
        skip_attribute();
      }
    }
    // Numbered and interval nodes may leave every label empty.
    if (std::all_of(states_.begin(), states_.end(), [](const std::string& state) { return state.empty(); })) {
      states_ = values.empty() ? numbered_states(states_.size()) : level_states(values, intervals);
    }
    draft_.declare(name, states_, where);
  }

  void read_potential(Tokenizer::Position where) {
    in_.expect('(');
    names_.assign(1, in_.name());
    if (in_.accept('|')) {
      while (!in_.at(')')) names_.push_back(in_.name());
    }
    in_.expect(')');
    const Family family = draft_.link(names_, where);
    table_.clear();
    bool has_expressions = false;
    in_.expect('{');
    while (!in_.accept('}')) {
      if (accept_attribute("data")) {
        if (!table_.empty()) in_.fail("this attribute is given twice");
        table_.reserve(std::min(family.entries(), in_.bytes_left()));
        in_.flatten([&] {
          table_.push_back(in_.number());
          in_.numbers(table_);
        });
        in_.expect(';');
      } else {
        has_expressions |= in_.at("model_data");
        skip_attribute();
      }
    }
    if (table_.empty() && has_expressions) {
      in_.refuse_at(where,
                    quote(names_[0]) + " has an equation but no table; generate its table in Hugin and save");
    }
    draft_.define(family, table_);
  }

  Tokenizer in_;
  Draft draft_{in_};
  // Reused from node to node.
  std::vector<std::string> states_;
  std::vector<std::string_view> names_;
  std::vector<double> table_;
};

}  // namespace

Network read_net(const Input& input) { return NetReader(input).read(); }

}  // namespace sepset::formats
