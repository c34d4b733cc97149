#include <algorithm>

#include "formats/codecs.hpp"
#include "formats/row_table.hpp"
#include "formats/variables.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

class BifReader {
 public:
  // Square brackets are no punctuation, because bare state names hold them.
  explicit BifReader(const Input& input) : in_(input, {"{}(),;|", '/'}) {}

  Network read() {
    // The network block usually closes at once, but may enclose the whole file.
    bool in_network = false;
    while (!in_.at_end()) {
      if (in_.accept("variable")) {
        read_variable();
      } else if (in_.accept("probability")) {
        read_probability(true);
      } else if (!in_network && in_.accept("network")) {
        const auto where = in_.position();
        if (!in_.at('{')) draft_.title = in_.checked_name(in_.phrase(), where);
        in_.expect('{');
        in_network = true;
      } else if (in_network && in_.accept('}')) {
        in_network = false;
      } else if (!accept_filler()) {
        in_.fail_expecting("'network', 'variable' or 'probability'");
      }
    }
    if (in_network) in_.expect('}');
    for (Tokenizer::Position block : postponed_) {
      in_.seek(block);
      read_probability(false);
    }
    return draft_.finish(in_.position());
  }

 private:
  // A property may lack its `;`. It then ends before a closing brace or a line that starts another statement.
  bool accept_filler() {
    constexpr std::string_view statements[] = {"variable", "probability", "property",
                                               "type",     "table",       "default"};
    if (in_.accept(';')) return true;
    if (!in_.accept("property")) return false;
    while (!in_.accept(';') && !in_.at('}')) {
      const auto at = [&](std::string_view keyword) { return in_.at(keyword); };
      if ((in_.at('(') || std::any_of(std::begin(statements), std::end(statements), at)) &&
          in_.at_line_start())
        break;
      in_.skip_item();
    }
    return true;
  }

  // Blanks and commas both separate names. If that gives too many, the names hold blanks, as pgmpy's may.
  void read_list(char closer, std::size_t expected) {
    const auto start = in_.position();
    for (words_.clear(); !in_.accept(closer); in_.accept(',')) words_.push_back(in_.word());
    if (words_.size() <= expected) return;
    const std::size_t found = words_.size();
    in_.seek(start);
    for (words_.clear(); !in_.accept(closer); in_.accept(',')) words_.push_back(in_.phrase());
    if (words_.size() != expected) words_.resize(found);
  }

  void read_variable() {
    const auto where = in_.position();
    const std::string_view name = in_.checked_name(in_.phrase(), where);
    states_.clear();
    in_.expect('{');
    while (!in_.accept('}')) {
      if (accept_filler()) continue;
      const auto type = in_.position();
      if (!states_.empty() || !in_.accept("type")) in_.fail_expecting(states_.empty() ? "'type'" : "'}'");
      const std::size_t count = read_discrete_type(in_, name);
      in_.expect('{');
      read_list('}', count);
      if (words_.size() != count) {
        in_.fail_at(type, "variable " + quote(name) + " declares " + std::to_string(count) +
                              " states but lists " + std::to_string(words_.size()));
      }
      for (std::string_view state : words_) states_.emplace_back(in_.checked_name(state, type));
    }
    draft_.declare(name, states_, where);
  }

  // ( child | parent, parent ), or in JavaBayes ( "child" "parent" "parent" ). A phrase that is no variable's
  // name is several names. Returns whether all of them are declared.
  bool read_family() {
    bool declared = true;
    in_.expect('(');
    words_.clear();
    do {
      const auto start = in_.position();
      const std::string_view phrase = in_.phrase();
      const auto end = in_.position();
      if (const bool known = draft_.names().find(phrase).has_value(); known || in_.at('|')) {
        words_.push_back(phrase);
        declared &= known;
      } else {
        for (in_.seek(start); in_.position() != end;)
          declared &= draft_.names().find(words_.emplace_back(in_.word())).has_value();
      }
      if (words_.size() > 1 || !in_.accept('|')) in_.accept(',');
    } while (!in_.accept(')'));
    return declared;
  }

  void read_probability(bool may_postpone) {
    const auto where = in_.position();
    if (!read_family() && may_postpone) {
      postponed_.push_back(where);
      in_.skip_item();
      return;
    }
    table_.start(draft_.link(words_, where));
    in_.expect('{');
    while (!in_.accept('}')) {
      if (in_.accept('(')) {
        const auto label = in_.position();
        read_list(')', table_.family().parents.size());
        const std::size_t row = draft_.row(table_.family(), words_, label);
        table_.set_row(row, in_.number_statement());
      } else if (in_.accept("table")) {
        table_.set_child_slowest(in_.number_statement());
      } else if (in_.accept("default")) {
        table_.set_default(in_.number_statement());
      } else if (!accept_filler()) {
        in_.fail_expecting("a row, 'table', 'default' or '}'");
      }
    }
    table_.finish();
  }

  Tokenizer in_;
  Draft draft_{in_};
  RowTable table_{draft_};
  std::vector<std::string_view> words_;
  std::vector<std::string> states_;
  // Probability blocks that come before the variables they name.
  std::vector<Tokenizer::Position> postponed_;
};

}  // namespace

Network read_bif(const Input& input) { return BifReader(input).read(); }

}  // namespace sepset::formats
