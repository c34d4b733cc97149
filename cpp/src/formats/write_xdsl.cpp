// GeNIe's XDSL, static and dynamic.
#include <algorithm>
#include <numeric>

#include "formats/codecs.hpp"
#include "formats/holding.hpp"
#include "formats/xml_tree.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

bool has_blank(const std::string& name) { return name.find_first_of(xml_blanks) != name.npos; }

std::string state_id(const std::string& name) {
  if (name.empty()) cannot_hold("XDSL", "the state ''", "an id may not be empty");
  return xml_text(name, "XDSL");
}

std::string node_id(const std::string& name) {
  if (has_blank(name))
    cannot_hold("XDSL", "the name " + quote(name), "blanks separate the names in a list of parents");
  return xml_text(name, "XDSL");
}

// GeNIe needs each node after its parents. An order that already has this is kept.
std::vector<VariableId> parents_first(const Network& network) {
  std::vector<VariableId> order(network.size());
  std::iota(order.begin(), order.end(), 0);
  for (VariableId variable : order) {
    for (VariableId parent : network.parents(variable)) {
      if (parent > variable) return {network.topological_order().begin(), network.topological_order().end()};
    }
  }
  return order;
}

// GeNIe lists the strongest state first, and ranks last a state of each parent that has no effect. Gives that
// state for each parent, or nothing if the node does not fit.
std::optional<std::vector<StateId>> idle_states(const Network& network, VariableId variable) {
  const Cpt& cpt = network.cpt(variable);
  if (cpt.kind != Cpt::Kind::noisy_max || !cpt.strongest_first) return std::nullopt;
  const auto has_effect = [&](std::size_t row) {
    return std::any_of(cpt.row(row).begin(), cpt.row(row).end() - 1, [](double p) { return p != 0; });
  };
  std::vector<StateId> idle;
  std::size_t start = 0;
  for (VariableId parent : network.parents(variable)) {
    StateId state = network.state_count(parent) - 1;
    while (state >= 0 && has_effect(start + state)) --state;
    if (state < 0) return std::nullopt;
    idle.push_back(state);
    start += network.state_count(parent);
  }
  return idle;
}

class XdslWriter {
 public:
  // `dynamic` is null for a static network.
  XdslWriter(const Network& network, const DynamicNetwork* dynamic, Output& out)
      : network_(network), dynamic_(dynamic), out_(out) {}

  void write() {
    const std::string& title = network_.title();
    out_ << xml_declaration << "<smile version=\"1.0\" id=\"" << (is_identifier(title) ? title : "Network")
         << "\">\n  <nodes>\n";
    const std::vector<VariableId> order = parents_first(network_);
    for (VariableId variable : order) {
      const bool repeated = dynamic_ && !dynamic_->is_static(variable);
      append_node(network_, variable, repeated ? " dynamic=\"plate\"" : "", network_.states(variable),
                  network_.parents(variable), network_.parents(variable));
    }
    out_ << "  </nodes>\n";
    if (dynamic_) append_temporal_definitions();
    out_ << "  <extensions>\n    <genie version=\"1.0\" app=\"sepset\" name=\"" << xml_text(title, "XDSL")
         << "\">\n";
    append_layout(order);
    out_ << "    </genie>\n  </extensions>\n</smile>\n";
  }

 private:
  // A variable's full table, with `axes` as the order of its parents.
  Span<const double> table(const Network& slice, VariableId variable, Span<const VariableId> axes,
                           bool in_place) {
    count_entries(entries_, slice, variable, "XDSL");
    if (in_place) return full_table(slice, variable, room_);
    room_.clear();
    assignment_.resize(slice.size());
    for (std::size_t moved = 1; moved > 0;) {
      room_.resize(room_.size() + slice.state_count(variable));
      slice.conditional(variable, assignment_.data(), &*(room_.end() - slice.state_count(variable)));
      for (moved = axes.size();
           moved > 0 && ++assignment_[axes[moved - 1]] == slice.state_count(axes[moved - 1]); --moved)
        assignment_[axes[moved - 1]] = 0;
    }
    return room_;
  }

  // As compact as XDSL allows. `listed` are the parents to name.
  void append_node(const Network& slice, VariableId variable, const char* attributes,
                   Span<const std::string> states, Span<const VariableId> listed,
                   Span<const VariableId> axes) {
    const Cpt& cpt = slice.cpt(variable);
    const auto& labels = slice.states(variable);
    const bool in_place = std::equal(axes.begin(), axes.end(), slice.parents(variable).begin());
    const bool function = in_place && cpt.kind == Cpt::Kind::deterministic &&
                          std::none_of(labels.begin(), labels.end(), has_blank);
    const auto idle = in_place ? idle_states(slice, variable) : std::nullopt;
    const char* const tag = function ? "deterministic" : idle ? "noisymax" : "cpt";
    check_elements(elements_ += 4 + states.size(), "XDSL");
    out_ << "    <" << tag << " id=\"" << node_id(slice.name(variable)) << '"' << attributes << ">\n";
    for (const std::string& state : states) out_ << "      <state id=\"" << state_id(state) << "\" />\n";
    for (const VariableId& parent : listed)
      out_ << (&parent == listed.begin() ? "      <parents>" : " ") << node_id(network_.name(parent));
    if (!listed.empty()) out_ << "</parents>\n";
    if (function) {
      out_.count_entries(cpt.rows);
      for (std::size_t row = 0; row < cpt.rows; ++row) {
        out_ << (row ? " " : "      <resultingstates>") << state_id(labels[cpt.outcomes[row]]);
      }
      out_ << "</resultingstates>\n";
    } else if (idle) {
      append_noisy_max(slice, variable, *idle);
    } else {
      (out_ << "      <probabilities>").numbers(table(slice, variable, axes, in_place), " ");
      out_ << "</probabilities>\n";
    }
    out_ << "    </" << tag << ">\n";
  }

  void append_noisy_max(const Network& slice, VariableId variable, const std::vector<StateId>& idle) {
    const Cpt& cpt = slice.cpt(variable);
    room_.clear();
    for (std::size_t axis = 0, start = 0; axis < idle.size(); ++axis) {
      const StateId count = slice.state_count(slice.parents(variable)[axis]);
      for (StateId rank = 0; rank < count; ++rank) {
        const StateId state = rank == count - 1 ? idle[axis] : rank + (rank >= idle[axis]);
        out_ << (room_.empty() ? "      <strengths>" : " ") << state;
        room_.insert(room_.end(), cpt.row(start + state).begin(), cpt.row(start + state).end());
      }
      start += count;
    }
    if (!idle.empty()) out_ << "</strengths>\n";
    room_.insert(room_.end(), cpt.leak().begin(), cpt.leak().end());
    (out_ << "      <parameters>").numbers(room_, " ");
    out_ << "</parameters>\n";
  }

  // In XDSL a node keeps its ordinary parents, and has a second table only with temporal ones.
  void append_temporal_definitions() {
    if (dynamic_->initial_count() > 1)
      cannot_hold("XDSL", "this dynamic network", "sepset writes only one initial slice and lags of 1 there");
    const Network& later = dynamic_->slice(1);
    out_ << "  <dynamic numslices=\"10\">\n";
    for (VariableId variable = 0; variable < dynamic_->slice_size(); ++variable) {
      const auto refuse = [&](const char* reason) {
        cannot_hold("XDSL", "the node " + quote(network_.name(variable)), reason);
      };
      const Span<const VariableId> ordinary = network_.parents(variable), parents = later.parents(variable);
      std::vector<VariableId> axes(ordinary.begin(), ordinary.end()), earlier;
      for (VariableId parent : parents) {
        if (parent < network_.size()) continue;
        axes.push_back(parent);
        earlier.push_back(dynamic_->origin(1, parent).variable);
      }
      if (!std::is_permutation(axes.begin(), axes.end(), parents.begin(), parents.end()))
        refuse("its parents within a slice differ between the first slice and later ones");
      if (!earlier.empty()) {
        append_node(later, variable, " order=\"1\"", {}, earlier, axes);
        continue;
      }
      const Span<const double> then = table(later, variable, axes, false);
      if (!std::equal(then.begin(), then.end(), network_.table(variable).begin()))
        refuse("it has no temporal parent, yet its table changes after the first slice");
    }
    out_ << "  </dynamic>\n";
  }

  // Each node one row below its lowest parent.
  void append_layout(const std::vector<VariableId>& order) {
    std::vector<int> depths(order.size()), filled(order.size());
    for (VariableId variable : order) {
      int& depth = depths[variable];
      for (VariableId parent : network_.parents(variable)) depth = std::max(depth, depths[parent] + 1);
      const int x = 20 + 140 * filled[depth]++, y = 20 + 90 * depth;
      const std::string id = node_id(network_.name(variable));
      out_ << "      <node id=\"" << id << "\"><name>" << id
           << "</name><interior color=\"e5f6f7\" /><outline color=\"000080\" />"
              "<font color=\"000000\" name=\"Arial\" size=\"8\" /><position>"
           << x << ' ' << y << ' ' << x + 110 << ' ' << y + 45 << "</position></node>\n";
    }
  }

  const Network& network_;
  const DynamicNetwork* dynamic_;
  Output& out_;
  // At most: those of the whole file, and six for each node's layout.
  std::size_t elements_ = 5 + 6 * network_.state_counts().size();
  double entries_ = 0;
  std::vector<double> room_;
  // All zeros between uses.
  std::vector<StateId> assignment_;
};

}  // namespace

void write_xdsl(const Network& network, Output& out) { XdslWriter(network, nullptr, out).write(); }
void write_xdsl(const DynamicNetwork& network, Output& out) {
  XdslWriter(network.variables(), &network, out).write();
}

}  // namespace sepset::formats
