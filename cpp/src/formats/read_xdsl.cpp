// GeNIe's XDSL, static and dynamic.
#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <numeric>

#include "formats/codecs.hpp"
#include "formats/draft.hpp"
#include "formats/variables.hpp"
#include "formats/xml_tree.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

constexpr int max_order = 100;

std::string_view id_of(XmlElement element) {
  const std::string_view id = element.attribute("id").value_or("");
  if (id.empty()) element.fail("<" + std::string(element.tag()) + "> has no id");
  return id;
}

template <class Visit>
void for_each_word(XmlElement element, Visit&& visit) {
  const std::string_view text = element.text();
  for (std::size_t start, end = 0; (start = text.find_first_not_of(xml_blanks, end)) != text.npos;) {
    end = text.find_first_of(xml_blanks, start);
    visit(text.substr(start, end - start));
  }
}

// The first three numbers of a text such as "aGrUM 3.3.1".
std::array<unsigned, 3> release_in(std::string_view text) {
  std::array<unsigned, 3> release{};
  for (unsigned& part : release) {
    text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), part).ptr - text.data());
  }
  return release;
}

bool is_in_plate(XmlElement element) {
  const auto kind = element.attribute("dynamic");
  if (kind && kind != "plate") {
    element.refuse(quote(id_of(element)) + " is marked dynamic=" + quote(*kind) +
                   "; sepset reads nodes in the temporal plate and contemporal ones, not initial or terminal "
                   "conditions");
  }
  return kind.has_value();
}

class XdslReader {
 public:
  explicit XdslReader(const XmlTree& tree) : root_(tree.root()), draft_(tree) {}

  Model read() {
    if (root_.tag() != "smile") root_.fail("expected <smile>, found <" + std::string(root_.tag()) + ">");
    draft_.title = root_.attribute("id").value_or("");
    const auto extensions = root_.find("extensions");
    if (const auto genie = extensions ? extensions->find("genie") : std::nullopt) {
      if (const auto name = genie->attribute("name")) draft_.title = *name;
      writer_ = genie->attribute("app").value_or("");
    }
    const XmlElement nodes = root_.only("nodes");
    for (const XmlElement element : nodes) declare(element);
    VariableId variable = 0;
    for (const XmlElement element : nodes) {
      read_axes(element);
      read_distribution(element, variable);
      draft_.define(variable++, node_);
    }
    read_temporal_definitions();
    // This is also the first slice of a dynamic network, so errors in it get their lines.
    const Network first = draft_.finish(nodes.position());
    if (std::find(in_plate_.begin(), in_plate_.end(), true) == in_plate_.end()) return first;
    return through_time(first);
  }

 private:
  void declare(XmlElement element) {
    const std::string_view name = id_of(element), tag = element.tag();
    if (tag == "decision" || tag == "utility" || tag == "mau")
      element.refuse(influence_diagram(name, tag == "mau" ? "utility" : tag));
    if (tag == "equation") element.refuse("it has an equation and no table: " + continuous_node(name));
    check_tag(element);
    node_.states.clear();
    for (const XmlElement child : element) {
      if (child.tag() == "state") node_.states.emplace_back(id_of(child));
    }
    draft_.declare(name, node_.states, element.position());
    in_plate_.push_back(is_in_plate(element));
  }

  static void check_tag(XmlElement element) {
    const std::string_view tag = element.tag();
    if (tag == "cpt" || tag == "deterministic" || tag == "noisymax") return;
    element.refuse(quote(id_of(element)) + " is a <" + std::string(tag) +
                   "> node, which sepset does not read");
  }

  // Adds the parents that an element lists, `lag` slices back, to those of node_.
  void add_parents(XmlElement element, int lag) {
    for (const XmlElement child : element) {
      if (child.tag() != "parents") continue;
      for_each_word(child, [&](std::string_view name) {
        parents_.push_back(draft_.id(name, element.position()));
        node_.parents.push_back(lag ? previous(name, lag) : std::string(name));
      });
    }
  }

  // aGrUM lists the parents in the reverse of its tables' order, against the format.
  void read_axes(XmlElement element) {
    constexpr std::array<unsigned, 3> newest_known_agrum{3, 3, 1};
    parents_.clear();
    node_.parents.clear();
    add_parents(element, 0);
    if (parents_.size() < 2 || writer_.substr(0, 5) != "aGrUM") return;
    if (release_in(writer_.substr(0, 100)) > newest_known_agrum) {
      element.refuse("earlier releases of aGrUM write parents in reverse, and what " + quote(writer_) +
                     " does is not known; save the model as BIF or NET there, or use sepset.from_pyagrum");
    }
    std::reverse(parents_.begin(), parents_.end());
    std::reverse(node_.parents.begin(), node_.parents.end());
  }

  void read_distribution(XmlElement element, VariableId variable) {
    if (element.tag() == "cpt") {
      auto& table = node_.distribution.emplace<Table>().probabilities;
      entries_ += element.only("probabilities").numbers(table).values.size();
    } else if (element.tag() == "deterministic") {
      auto& outcomes = node_.distribution.emplace<Deterministic>().outcomes;
      for_each_word(element.only("resultingstates"), [&](std::string_view state) {
        outcomes.push_back(draft_.state_id(variable, state, element.position()));
      });
      entries_ += outcomes.size();
    } else {
      node_.distribution = read_noisy_max(element, draft_.states(variable).size());
    }
    check_entries(element, entries_);
  }

  static void check_entries(XmlElement element, std::size_t entries) {
    if (entries <= max_file_entries) return;
    element.fail("the tables pass the limit of " + std::to_string(max_file_entries) + " entries");
  }

  // `parameters` is a row for each parent and rank, then the leak; `strengths`, each rank's state.
  NoisyMax read_noisy_max(XmlElement element, std::size_t width) {
    std::size_t rows = 0;
    for (VariableId parent : parents_) rows += draft_.states(parent).size();
    std::vector<double> values, strengths;
    entries_ += element.only("parameters").numbers(values).values.size();
    if (values.size() != (rows + 1) * width) {
      element.fail(quote(id_of(element)) + " needs " + std::to_string((rows + 1) * width) +
                   " parameters, found " + std::to_string(values.size()));
    }
    if (rows > 0) element.only("strengths").numbers(strengths);
    NoisyMax noisy{std::vector<double>(rows * width), {values.end() - width, values.end()}, true};
    std::size_t start = 0;
    for (VariableId parent : parents_) {
      std::vector<bool> ranked(draft_.states(parent).size());
      for (std::size_t row = start; row < start + ranked.size(); ++row) {
        const double given = strengths.size() == rows ? strengths[row] : -1;
        const std::size_t state =
            given >= 0 && given < static_cast<double>(ranked.size()) ? static_cast<std::size_t>(given) : 0;
        if (static_cast<double>(state) != given || ranked[state]) {
          element.fail("the strengths of " + quote(id_of(element)) + " do not rank each state of " +
                       quote(draft_.names()[parent]) + " once");
        }
        ranked[state] = true;
        std::copy_n(&values[row * width], width, &noisy.effects[(start + state) * width]);
      }
      start += ranked.size();
    }
    return noisy;
  }

  // Temporal parents are the last axes of a table.
  void read_temporal_definitions() {
    std::multimap<int, XmlElement> by_order;
    for (const XmlElement section : root_) {
      if (section.tag() != "dynamic") continue;
      for (const XmlElement element : section) by_order.emplace(order_of(element), element);
    }
    std::vector<bool> has_temporal_parents(in_plate_.size());
    for (const auto& [order, element] : by_order) {
      check_tag(element);
      const std::string name(id_of(element));
      const VariableId variable = draft_.id(name, element.position());
      if (!in_plate_[variable] || temporal_[order].count(variable))
        element.fail(quote(name) + " is not in the temporal plate, or has two tables of order " +
                     std::to_string(order));
      if (has_temporal_parents[variable]) {
        element.refuse(
            quote(name) +
            " has temporal arcs of several orders; sepset does not read these from XDSL, because the "
            "order of the table's axes is not documented");
      }
      const Span<const VariableId> ordinary = draft_.family(variable).parents;
      node_ = {name, draft_.states(variable).names(), {}, {}};
      parents_.assign(ordinary.begin(), ordinary.end());
      for (VariableId parent : ordinary) node_.parents.push_back(draft_.names()[parent]);
      add_parents(element, order);
      has_temporal_parents[variable] = parents_.size() > ordinary.size();
      read_distribution(element, variable);
      temporal_[order][variable] = std::move(node_);
    }
  }

  static int order_of(XmlElement element) {
    const std::string_view text = element.attribute("order").value_or("");
    int order = 0;
    std::from_chars(text.data(), text.data() + text.size(), order);
    if (order >= 1 && order <= max_order && text == std::to_string(order)) return order;
    element.fail("the temporal order of " + quote(id_of(element)) + " must be from 1 to the limit of " +
                 std::to_string(max_order));
  }

  DynamicNetwork through_time(const Network& first) {
    const int last_order = temporal_.empty() ? 1 : temporal_.rbegin()->first;
    // Each order past the first costs a copy of every node, though the file may give it nothing.
    const std::size_t states =
        std::accumulate(first.state_counts().begin(), first.state_counts().end(), std::size_t{0});
    check_entries(root_, (entries_ + 32 * states) * (last_order - 1));
    std::vector<Node> nodes = first.nodes(), statics;
    std::vector<std::vector<Node>> slices(last_order + 1);
    for (VariableId variable = 0; variable < first.size(); ++variable) {
      if (!in_plate_[variable]) statics.push_back(std::move(nodes[variable]));
      for (int order = 0; in_plate_[variable] && order <= last_order; ++order) {
        if (auto later = temporal_[order].extract(variable)) nodes[variable] = std::move(later.mapped());
        slices[order].push_back(nodes[variable]);
      }
    }
    std::vector<Node> transition = std::move(slices.back());
    slices.pop_back();
    try {
      return {std::move(slices), std::move(transition), std::move(statics), first.title()};
    } catch (const ModelError& error) {
      root_.find("dynamic").value_or(root_).fail(error.what());
    }
  }

  XmlElement root_;
  Draft draft_;
  std::string_view writer_;
  std::vector<bool> in_plate_;
  // By order k, the nodes that take over from slice k on.
  std::map<int, std::map<VariableId, Node>> temporal_;
  std::size_t entries_ = 0;
  // The node being read, and the variable that each of its parents is.
  Node node_;
  std::vector<VariableId> parents_;
};

}  // namespace

Model read_xdsl(const XmlTree& tree) { return XdslReader(tree).read(); }

}  // namespace sepset::formats
