#include "formats/codecs.hpp"
#include "formats/row_table.hpp"
#include "formats/variables.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

class DscReader {
 public:
  explicit DscReader(const Input& input) : in_(input, {"{}()[],;|:=", '/'}) {}

  Network read() {
    in_.accept("belief");
    in_.expect("network");
    if (!in_.at('{') && !in_.at("node")) draft_.title = in_.name();
    if (in_.at('{')) in_.skip_item();
    while (!in_.at_end()) {
      if (in_.accept("node")) {
        read_node();
      } else if (in_.accept("probability")) {
        read_probability();
      } else if (in_.accept("properties")) {
        in_.skip_item();
      } else {
        in_.fail_expecting("'node' or 'probability'");
      }
    }
    return draft_.finish(in_.position());
  }

 private:
  void read_node() {
    const auto where = in_.position();
    const std::string_view name = in_.name();
    std::vector<std::string> states;
    in_.expect('{');
    while (!in_.accept('}')) {
      if (!in_.accept("type")) {
        in_.skip_statement();
        continue;
      }
      if (!in_.accept(':')) in_.accept('=');
      const std::size_t count = read_discrete_type(in_, name);
      in_.accept('=');
      in_.expect('{');
      for (; states.size() < count; in_.accept(',')) states.emplace_back(in_.name());
      in_.expect('}');
      in_.expect(';');
    }
    draft_.declare(name, states, where);
  }

  void read_probability() {
    const auto where = in_.position();
    in_.expect('(');
    std::vector<std::string_view> names{in_.name()};
    if (in_.accept('|')) {
      for (; !in_.at(')'); in_.accept(',')) names.push_back(in_.name());
    }
    in_.expect(')');
    table_.start(draft_.link(names, where));
    in_.expect('{');
    while (!in_.accept('}')) {
      if (in_.accept('(')) {
        const std::size_t row = read_label();
        table_.set_row(row, in_.number_statement());
      } else if (in_.accept("default")) {
        in_.expect(':');
        table_.set_default(in_.number_statement());
      } else if (in_.at("function")) {
        in_.refuse_at(in_.position(), quote(names[0]) + " is defined by a function, not by a full table");
      } else if (names.size() == 1) {
        table_.set_row(0, in_.number_statement());
      } else {
        in_.fail_expecting("a row, 'default' or '}'");
      }
    }
    table_.finish();
  }

  std::size_t read_label() {
    std::size_t row = 0;
    for (VariableId parent : table_.family().parents) {
      const std::size_t count = draft_.states(parent).size();
      row = row * count + in_.count(count - 1, "a state number");
      in_.accept(',');
    }
    in_.expect(')');
    in_.expect(':');
    return row;
  }

  Tokenizer in_;
  Draft draft_{in_};
  RowTable table_{draft_};
};

}  // namespace

Network read_dsc(const Input& input) { return DscReader(input).read(); }

}  // namespace sepset::formats
