#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "formats/codecs.hpp"
#include "formats/draft.hpp"
#include "formats/tokenizer.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {
namespace {

using Json = nlohmann::json;

// The parser tells its handler no positions, so its input moves a cursor that the handler can see.
struct SharedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return **at; }
  SharedCursor& operator++() { return ++*at, *this; }
  bool operator==(const SharedCursor& other) const { return *at == *other.at; }
  bool operator!=(const SharedCursor& other) const { return *at != *other.at; }

  const char** at;
};

// Builds nodes straight from the parser's events. After a misfit it reads on for "format" and "version"
// alone, since a foreign or newer file deserves that answer and not a complaint about one key.
class JsonReader final : public Json::json_sax_t {
 public:
  explicit JsonReader(const Input& input)
      : lines_(input, {"", 0}), at_(input.text.data()), end_(at_ + input.text.size()) {}

  Model read() {
    Json::sax_parse(SharedCursor{&at_}, SharedCursor{&end_}, this);
    const std::string& file = lines_.file();
    if (format_ != "sepset")
      throw ParseError(file, 1, "this is no sepset model: it lacks \"format\": \"sepset\"");
    if (version_ > json_version) {
      throw ModelError(file + ": this is version " + show(version_) +
                       " of sepset's JSON, and this release reads " + "up to version " +
                       std::to_string(json_version) + "; upgrade sepset");
    }
    if (version_ != json_version) throw ParseError(file, 1, "\"version\" must be a whole number from 1");
    if (misfit_at_) lines_.fail_at(misfit_at_, misfit_);
    if (model_keys_.count("nodes") && !dynamic_) {
      if (bad_node_) throw *bad_node_;
      return draft_.size() ? draft_.finish(end_) : Network(std::vector<Node>(), draft_.title);
    }
    if (model_keys_.count("nodes") || !model_keys_.count("initial") || !model_keys_.count("transition")) {
      throw ParseError(file, 1, "a model has either \"nodes\", or \"initial\" and \"transition\"");
    }
    try {
      return DynamicNetwork(std::move(initial_), std::move(transition_), std::move(statics_), draft_.title);
    } catch (const ModelError& error) {
      throw ParseError(file, 0, error.what());
    }
  }

  bool null() override { return unexpected("null"); }
  bool binary(binary_t&) override { return unexpected("binary data"); }
  bool number_integer(number_integer_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(number_unsigned_t value) override { return number(static_cast<double>(value)); }
  bool number_float(number_float_t value, const string_t&) override { return number(value); }

  bool boolean(bool value) override {
    if (!at_key(Place::node, "strongest_first")) return unexpected("true or false");
    noisy_.strongest_first = value;
    return true;
  }

  bool string(string_t& text) override {
    std::string* target = place() == Place::names          ? &names_->emplace_back()
                          : at_key(Place::node, "name")    ? &node_.name
                          : at_key(Place::model, "title")  ? &draft_.title
                          : at_key(Place::model, "format") ? &format_
                                                           : nullptr;
    if (!target) return unexpected("a string");
    *target = text;
    return true;
  }

  bool key(string_t& name) override {
    key_ = name;
    if (place() == Place::ignored) return true;
    return (place() == Place::model ? model_keys_ : node_keys_).insert(name).second ||
           misfit("the key " + quote(name) + " is repeated");
  }

  bool start_object(std::size_t) override {
    if (place() == Place::outside) return enter(Place::model);
    if (place() != Place::nodes) return unexpected("an object") && enter(Place::ignored);
    node_start_ = at_;
    return enter(Place::node);
  }

  bool end_object() override {
    if (place() == Place::node) finish_node();
    return end_array();
  }

  bool start_array(std::size_t) override {
    dynamic_ |= place() == Place::model && key_ != "nodes";
    if (at_key(Place::model, "initial")) return enter(Place::slices);
    if (place() == Place::slices) return list_ = &initial_.emplace_back(), enter(Place::nodes);
    if (at_key(Place::model, "static")) return list_ = &statics_, enter(Place::nodes);
    if (at_key(Place::model, "transition")) return list_ = &transition_, enter(Place::nodes);
    if (at_key(Place::model, "nodes")) return list_ = nullptr, enter(Place::nodes);
    if (at_key(Place::node, "states")) return names_ = &node_.states, enter(Place::names);
    if (at_key(Place::node, "parents")) return names_ = &node_.parents, enter(Place::names);
    if (at_key(Place::node, "table")) return numbers_ = &table_.probabilities, enter(Place::numbers);
    if (at_key(Place::node, "effects")) return numbers_ = &noisy_.effects, enter(Place::numbers);
    if (at_key(Place::node, "leak")) return numbers_ = &noisy_.leak, enter(Place::numbers);
    if (at_key(Place::node, "outcomes")) return enter(Place::outcomes);
    return unexpected("a list") && enter(Place::ignored);
  }

  bool end_array() override {
    path_.pop_back();
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    std::string reason = error.what();
    reason.erase(0, reason.find(reason.find(" - ") == reason.npos ? "] " : "- ") + 2);
    lines_.fail_at(at_, "not valid JSON: " + reason.substr(0, 200));
  }

 private:
  enum class Place { outside, model, slices, nodes, node, names, numbers, outcomes, ignored };

  Place place() const { return misfit_at_ && path_.back() != Place::model ? Place::ignored : path_.back(); }
  bool at_key(Place where, std::string_view name) const { return place() == where && key_ == name; }

  bool enter(Place next) {
    if (path_.size() > max_nesting)
      lines_.fail_at(at_, "brackets nest past the limit of " + std::to_string(max_nesting));
    path_.push_back(next);
    return true;
  }

  bool misfit(const std::string& reason) {
    if (!misfit_at_) misfit_at_ = at_ - 1, misfit_ = reason;
    return true;
  }

  bool unexpected(const char* what) {
    return misfit_at_ || misfit(std::string("found ") + what + " at the key " + quote(key_) +
                                ", which is not part of the format there");
  }

  bool number(double value) {
    if (place() != Place::model && ++entries_ > max_file_entries) {
      lines_.fail_at(at_,
                     "the file passes the limit of " + std::to_string(max_file_entries) + " table entries");
    }
    if (entries_ % (1 << 14) == 0) lines_.job().poll();
    if (place() == Place::numbers) {
      numbers_->push_back(value);
    } else if (place() == Place::outcomes) {
      if (value < 0 || value >= max_states || value != std::floor(value))
        return misfit("an outcome is a state's number");
      function_.outcomes.push_back(static_cast<StateId>(value));
    } else if (at_key(Place::model, "version")) {
      version_ = value;
    } else {
      unexpected("a number");
    }
    return true;
  }

  void finish_node() {
    const auto has = [&](const char* name) { return node_keys_.count(name) != 0; };
    const bool noisy = has("effects") || has("leak") || has("strongest_first");
    if (node_.name.empty() || has("table") + has("outcomes") + noisy != 1) {
      misfit("a node has a \"name\" and one of \"table\", \"outcomes\", or \"effects\" with \"leak\"");
    }
    if (has("table")) node_.distribution = std::exchange(table_, {});
    if (has("outcomes")) node_.distribution = std::exchange(function_, {});
    if (noisy) node_.distribution = std::exchange(noisy_, {});
    if (list_) {
      list_->push_back(std::move(node_));
    } else if (!misfit_at_ && !bad_node_) {
      try {
        draft_.define(draft_.declare(node_.name, node_.states, node_start_), node_);
      } catch (const ParseError& error) {
        bad_node_ = error;
      }
    }
    node_ = {};
    node_keys_.clear();
  }

  // Used only to name lines.
  Tokenizer lines_;
  const char *at_, *end_;
  std::vector<Place> path_{Place::outside};
  std::string key_, misfit_;
  const char* misfit_at_ = nullptr;
  std::set<std::string> model_keys_, node_keys_;
  std::size_t entries_ = 0;

  std::string format_;
  double version_ = 0;
  bool dynamic_ = false;
  // A static model goes straight into the draft. Its first fault waits, as a misfit does.
  Draft draft_{lines_};
  std::optional<ParseError> bad_node_;
  std::vector<Node> transition_, statics_;
  std::vector<std::vector<Node>> initial_;

  // The node being read, and the lists that are open.
  Node node_;
  const char* node_start_ = nullptr;
  Table table_;
  Deterministic function_;
  NoisyMax noisy_;
  std::vector<Node>* list_ = nullptr;
  std::vector<std::string>* names_ = nullptr;
  std::vector<double>* numbers_ = nullptr;
};

}  // namespace

Model read_json(const Input& input) { return JsonReader(input).read(); }

}  // namespace sepset::formats
