#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "formats/codecs.hpp"
#include "formats/draft.hpp"
#include "formats/variables.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

// A node's fields come in any order and its parents may follow it, so the first pass only notes where each
// is.
struct Block {
  std::string_view name;
  Tokenizer::Position where;
  std::map<std::string_view, Tokenizer::Position> fields;
};

class DneReader {
 public:
  explicit DneReader(const Input& input) : in_(input, {"{}()=;,", '/'}) {}

  Network read() {
    in_.expect("bnet");
    draft_.title = in_.name();
    in_.expect('{');
    while (!in_.accept('}')) read_statement();
    in_.accept(';');
    if (!in_.at_end()) in_.fail_expecting("the end of the file");
    for (const Block& node : nodes_) draft_.declare(node.name, read_states(node), node.where);
    for (const Block& node : nodes_) read_distribution(node);
    return draft_.finish(in_.position());
  }

 private:
  void read_statement() {
    if (in_.accept("node") || in_.accept("param")) {
      Block node = read_block();
      const auto resume = in_.position();
      if (is_chance_node(node)) nodes_.push_back(std::move(node));
      in_.seek(resume);
    } else if (in_.at("define")) {
      in_.refuse_at(in_.position(), inheritance);
    } else {
      // Any other block could be a garbled node, which must not vanish.
      if (!in_.accept("visual") && !in_.accept("user") && !in_.accept("nodeset")) {
        in_.word();
        in_.expect('=');
      }
      in_.skip_statement();
    }
  }

  Block read_block() {
    const auto where = in_.position();
    Block block{in_.name(), where, {}};
    if (in_.at('(')) in_.refuse_at(where, inheritance);
    in_.expect('{');
    while (!in_.accept('}')) {
      const std::string_view field = in_.word();
      if (in_.accept('=') && !block.fields.emplace(field, in_.position()).second) {
        in_.fail("the field " + quote(field) + " is given twice");
      }
      in_.skip_statement();
    }
    in_.accept(';');
    return block;
  }

  // Moves to the value of a field, if the node has it.
  bool enter(const Block& node, std::string_view field) {
    const auto found = node.fields.find(field);
    if (found != node.fields.end()) in_.seek(found->second);
    return found != node.fields.end();
  }

  bool is_chance_node(const Block& node) {
    if (!enter(node, "kind") || in_.at("nature")) return true;
    for (const char* kind : {"decision", "utility"}) {
      if (in_.at(kind)) in_.refuse_at(node.where, influence_diagram(node.name, kind));
    }
    if (in_.at("disconnected")) refuse_fragment(node);
    if (!in_.at("constant") && !in_.at("assume")) in_.fail_expecting("a kind of node");
    return false;
  }

  [[noreturn]] void refuse_fragment(const Block& node) const {
    in_.refuse_at(node.where,
                  quote(node.name) + " has a disconnected link, so this is a fragment of a network");
  }

  bool is_continuous(const Block& node) { return enter(node, "discrete") && in_.at("false"); }

  // An entry that is left out, as in (, b), keeps its place as an empty string.
  std::vector<std::string> read_list(const Block& node, std::string_view field) {
    std::vector<std::string> entries;
    if (!enter(node, field)) return entries;
    in_.expect('(');
    if (!in_.at(')')) {
      do {
        entries.emplace_back(in_.at(',') || in_.at(')') ? "" : in_.name());
      } while (in_.accept(','));
    }
    in_.expect(')');
    in_.expect(';');
    return entries;
  }

  static bool has_gap(const std::vector<std::string>& names) {
    return std::find(names.begin(), names.end(), "") != names.end();
  }

  std::vector<std::string> read_states(const Block& node) {
    const bool continuous = is_continuous(node);
    if (continuous && !node.fields.count("levels")) in_.refuse_at(node.where, continuous_node(node.name));
    std::size_t count = 0;
    for (std::string_view field : {"states", "statetitles", "levels"}) {
      auto states = level_states(read_list(node, field), continuous && field == "levels");
      if (!states.empty() && !has_gap(states)) return states;
      count = std::max(count, states.size());
    }
    return numbered_states(enter(node, "numstates") ? in_.count(max_states, "a number of states") : count);
  }

  void read_distribution(const Block& node) {
    if (enter(node, "delays")) {
      in_.flatten([&] {
        if (in_.word() == "0") return;
        in_.refuse_at(node.where,
                      quote(node.name) + " has a link with a time delay; expand the network in Netica");
      });
    }
    const std::vector<std::string> parents = read_list(node, "parents");
    if (has_gap(parents)) refuse_fragment(node);
    std::vector<std::string_view> names{node.name};
    names.insert(names.end(), parents.begin(), parents.end());
    const Family family = draft_.link(names, node.where);
    if (enter(node, "probs")) {
      draft_.define(family, read_probabilities(node, family));
    } else if (node.fields.count("functable")) {
      draft_.define(family, read_function(node, family));
    } else if (node.fields.count("equation")) {
      in_.refuse_at(node.where,
                    quote(node.name) + " has an equation but no table; convert it to a table in Netica");
    } else if (node.fields.count("chance")) {
      draft_.fail_table(family.child, "is incomplete: it has no 'probs'");
    } else {
      // Netica computes with a uniform table for a node that was never given one.
      draft_.define(family, std::vector<double>(family.entries(), 1.0 / static_cast<double>(family.width)));
    }
  }

  template <class ReadEntry>
  void read_table(const Block& node, ReadEntry&& read_entry) {
    const auto read_known_entry = [&] {
      if (in_.at("@undef") || in_.at("*")) {
        in_.fail("the table of " + quote(node.name) + " is incomplete: this entry is undefined");
      }
      read_entry();
    };
    in_.at('(') ? in_.flatten(read_known_entry) : read_known_entry();
    in_.expect(';');
  }

  // Unknown for a flat list.
  std::optional<std::size_t> first_row_length(Tokenizer::Position table) {
    in_.seek(table);
    if (!in_.accept('(') || !in_.at('(')) return std::nullopt;
    while (in_.accept('(')) continue;
    std::size_t length = 0;
    for (; !in_.at(')'); ++length, in_.accept(',')) in_.word();
    return length;
  }

  std::vector<double> read_probabilities(const Block& node, const Family& family) {
    const auto start = in_.position();
    std::vector<double> given;
    read_table(node, [&] {
      given.push_back(in_.accept("@imposs") ? 0 : in_.number());
      in_.accept(',');
      in_.numbers(given);
    });
    // The earliest files leave out the last state of every row.
    const std::size_t width = family.width - 1;
    if (given.size() != family.rows * width || first_row_length(start).value_or(width) != width) return given;
    std::vector<double> table;
    for (std::size_t row = 0; row < family.rows; ++row) {
      const double* first = given.data() + row * width;
      table.insert(table.end(), first, first + width);
      table.push_back(std::max(0.0, 1 - std::accumulate(first, first + width, 0.0)));
    }
    return table;
  }

  Deterministic read_function(const Block& node, const Family& family) {
    const bool continuous = is_continuous(node);
    // For each level, its first position in the list. A NaN is left out, because it has no place in a map.
    std::map<double, std::size_t> levels;
    std::vector<double> listed;
    if (enter(node, "levels")) in_.flatten([&] { listed.push_back(in_.number()); });
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (!std::isnan(listed[i])) levels.emplace(listed[i], i);
    }
    if (continuous && !std::is_sorted(listed.begin(), listed.end()) &&
        !std::is_sorted(listed.rbegin(), listed.rend()))
      in_.fail_at(node.where, "the levels of " + quote(node.name) + " neither rise nor fall");
    Deterministic function;
    enter(node, "functable");
    read_table(node, [&] {
      const auto where = in_.position();
      std::size_t state = family.width;
      if (double value = 0; listed.empty() || !in_.accept_number(value)) {
        state = in_.accept('#') ? in_.count(max_states, "a state number")
                                : draft_.state_id(family.child, in_.word(), where);
      } else if (continuous) {
        state = find_interval(listed, value);
      } else if (const auto level = levels.find(value); level != levels.end() && level->first == value) {
        state = level->second;
      }
      if (state >= family.width) in_.fail_at(where, "this entry is no state of " + quote(node.name));
      function.outcomes.push_back(static_cast<StateId>(state));
    });
    return function;
  }

  // The bounds rise or fall. An interval holds its lower bound, and the top one holds both. Where two bounds
  // are equal, the interval between them holds that value.
  static std::size_t find_interval(const std::vector<double>& bounds, double value) {
    const bool rising = bounds.front() <= bounds.back();
    const auto reached = std::partition_point(
        bounds.begin(), bounds.end(), [&](double bound) { return rising ? bound < value : bound > value; });
    const auto next = static_cast<std::size_t>(reached - bounds.begin());
    if (next == bounds.size()) return max_states;
    if (*reached != value) return next == 0 ? max_states : next - 1;
    const bool takes_next = next + 1 < bounds.size() && (rising || next == 0 || reached[1] == value);
    return takes_next ? next : next - 1;
  }

  static constexpr const char* inheritance =
      "sepset does not read nodes that inherit their fields; open the file in Netica and save it again";

  Tokenizer in_;
  Draft draft_{in_};
  std::vector<Block> nodes_;
};

}  // namespace

Network read_dne(const Input& input) { return DneReader(input).read(); }

}  // namespace sepset::formats
