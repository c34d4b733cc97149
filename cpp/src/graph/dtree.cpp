#include "graph/dtree.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "support/buffer.hpp"

namespace sepset::graph {
namespace {

// Grows a dtree from the leaves up. A variable is eliminated as soon as only one table mentions it.
// While it grows, `members` holds each variable's rank in the nesting, so that lists merge by comparing
// numbers, and a node's `first` holds the size of its subtree.
class Builder {
 public:
  Builder(const Hypergraph& graph, const std::vector<VariableId>& order, const DtreeOptions& options)
      : graph_(graph),
        largest_cutset_(options.largest_cutset),
        ranks_(order.size()),
        variables_(order.size()),
        facts_(order.size()),
        stages_(order.size() + 1, 2) {
    const Span<const VariableId> nesting = options.nesting.empty() ? order : options.nesting;
    std::iota(variables_.begin(), variables_.end(), 0);
    std::copy(nesting.begin(), nesting.end(), variables_.begin());
    for (std::size_t rank = 0; rank < order.size(); ++rank)
      ranks_[variables_[rank]] = static_cast<VariableId>(rank);
    for (std::size_t turn = 0; turn < order.size(); ++turn) {
      const VariableId v = order[turn];
      stages_[turn] = graph.stages.empty() ? 0 : graph.stages[v];
      // A variable of stage 2 has a further mention, in the output.
      facts_[ranks_[v]] = {static_cast<double>(graph.state_counts[v]), stages_[turn] == 2,
                           static_cast<VariableId>(turn)};
    }
    for (VariableId member : graph.members) ++facts_[ranks_[member]].mentions;
    reserve_large(tree_.nodes, 2 * graph.scope_count() + order.size());
    links_.reserve(tree_.nodes.capacity());
    tree_.members.resize(6 * graph.members.size());
  }

  NodeId leaf(std::size_t factor) {
    const Span<const VariableId> scope = graph_.scope(factor);
    Dtree::Node& node = tree_.nodes.emplace_back();
    node.factor = static_cast<std::int32_t>(factor), node.first = 1;
    node.cluster_start = node.context_start = member_count_;
    node.cluster_size = node.context_size = static_cast<std::uint32_t>(scope.size());
    VariableId* const list = room_for(scope.size());
    Summary summary = empty_summary();
    for (std::size_t i = 0; i < scope.size(); ++i) {
      VariableId rank = ranks_[scope[i]];
      summary.add(facts_[rank]);
      // Insertion without a branch on the data.
      for (std::size_t j = 0; j < i; ++j) {
        const VariableId other = list[j];
        list[j] = std::max(other, rank), rank = std::min(other, rank);
      }
      list[i] = rank;
    }
    node.cluster_entries = summary.entries;
    return settle(node, summary);
  }

  NodeId join(NodeId left, NodeId right) {
    if (left == no_node || right == no_node) return std::max(left, right);
    if (tree_.nodes[right].first > tree_.nodes[left].first) std::swap(left, right);
    Dtree::Node& node = tree_.nodes.emplace_back();
    const Dtree::Node &a = tree_.nodes[left], &b = tree_.nodes[right];
    node.left = left, node.right = right, node.stage = std::max(a.stage, b.stage);
    node.first = a.first + b.first + 1;
    VariableId* const list = room_for(a.context_size + b.context_size);
    const VariableId *x = tree_.context(left).begin(), *const x_end = x + a.context_size;
    const VariableId *y = tree_.context(right).begin(), *const y_end = y + b.context_size;
    std::uint32_t size = 0;
    double entries = 1;
    while ((x != x_end) | (y != y_end)) {
      const VariableId from_x = *x | -(x == x_end), from_y = *y | -(y == y_end);
      Facts& facts = facts_[list[size++] = std::max(from_x, from_y)];
      entries *= facts.states;
      facts.mentions -= from_x == from_y;
      x += from_x >= from_y, y += from_y >= from_x;
    }
    node.cluster_start = member_count_, node.cluster_size = size, node.cluster_entries = entries;
    member_count_ += size;
    return settle(node, eliminate(node, std::min(links_[left].turn, links_[right].turn)));
  }

  Dtree by_elimination() && {
    // Each table waits in the bucket of its first variable; the last bucket is for those with none to
    // eliminate.
    const std::size_t last = facts_.size();
    std::vector<NodeId> heads(last + 1, no_node), bucket;
    const auto enqueue = [&](NodeId node) {
      Link& link = links_[node];
      link.next = std::exchange(heads[stages_[link.turn] == 2 ? last : link.turn], node);
    };
    for (std::size_t factor = 0; factor < graph_.scope_count(); ++factor) enqueue(leaf(factor));
    for (std::size_t turn = 0;; ++turn) {
      bucket.clear();
      for (NodeId node = heads[turn]; node != no_node; node = links_[node].next) bucket.push_back(node);
      if (turn == last) return std::move(*this).finish(join_all(bucket));
      if (!bucket.empty()) enqueue(join_all(bucket));
    }
  }

  // Tree contraction (Miller and Reif): each round rakes every leaf into its parent and merges pairs along
  // chains.
  Dtree by_contracting(const Dtree& tall) && {
    struct Part {
      NodeId tree = no_node, parent = no_node, children_xor = 0;
      int children = 0, merged_in_round = 0;
    };
    std::vector<Part> parts(tall.nodes.size());
    std::vector<NodeId> alive, survivors;
    for (NodeId id = 0; id <= tall.root(); ++id) {
      if (tall.nodes[id].is_leaf()) parts[id].tree = leaf(tall.nodes[id].factor);
      for (NodeId child : {tall.nodes[id].left, tall.nodes[id].right}) {
        if (child == no_node) continue;
        parts[child].parent = id, parts[id].children_xor ^= child, ++parts[id].children;
      }
      if (id != tall.root()) alive.push_back(id);
    }
    for (int round = 1; !alive.empty(); ++round, alive.swap(survivors)) {
      survivors.clear();
      for (NodeId id : alive) {
        Part &part = parts[id], &parent = parts[part.parent];
        const bool chained = part.children == 1 && parent.children == 1 && parent.merged_in_round < round;
        if (part.merged_in_round == round || (part.children > 0 && !chained)) {
          survivors.push_back(id);
          continue;
        }
        parent.tree = join(parent.tree, part.tree);
        parent.merged_in_round = round;
        parent.children_xor ^= id ^ part.children_xor;
        if (chained) {
          parts[part.children_xor].parent = part.parent;
        } else {
          --parent.children;
        }
      }
    }
    return std::move(*this).finish(parts.back().tree);
  }

 private:
  struct Facts {
    double states;
    std::int32_t mentions;
    // Its place in the order of elimination.
    VariableId turn;
  };
  // Of a context: its entries, the first turn among its variables, and the first among those mentioned once.
  struct Summary {
    double entries;
    VariableId turn, lone_turn;

    void add(const Facts& facts) {
      entries *= facts.states;
      turn = std::min(turn, facts.turn);
      lone_turn = std::min(lone_turn, facts.mentions == 1 ? facts.turn : lone_turn);
    }
  };
  // Of a node: the first turn in its context, and the next node in its bucket.
  struct Link {
    VariableId turn;
    NodeId next;
  };

  Summary empty_summary() const {
    const auto never = static_cast<VariableId>(facts_.size());
    return {1, never, never};
  }

  // Merging reads one member past the end of a list.
  VariableId* room_for(std::size_t members) {
    if (tree_.members.size() <= member_count_ + members)
      tree_.members.resize(2 * (member_count_ + members) + 1);
    return tree_.members.data() + member_count_;
  }

  // Writes a node's context. Only the lowest stage in its cluster may go: that of the first turn.
  Summary eliminate(Dtree::Node& node, VariableId first_turn) {
    VariableId* const list = room_for(node.cluster_size);
    const std::uint8_t stage = stages_[first_turn];
    Summary summary = empty_summary();
    std::uint32_t size = 0;
    double cutset_entries = 1;
    for (VariableId rank :
         Span<const VariableId>(tree_.members.data() + node.cluster_start, node.cluster_size)) {
      const Facts& facts = facts_[rank];
      if (facts.mentions == 1 && stages_[facts.turn] == stage &&
          (cutset_entries == 1 || cutset_entries * facts.states <= largest_cutset_)) {
        cutset_entries *= facts.states;
      } else {
        list[size++] = rank;
        summary.add(facts);
      }
    }
    if (size < node.cluster_size) node.stage = std::max(node.stage, stage);
    node.context_start = member_count_, node.context_size = size;
    return summary;
  }

  // Completes the newest node, and puts nodes above it for as long as a variable may go.
  NodeId settle(Dtree::Node& newest, Summary summary) {
    for (Dtree::Node* node = &newest;;) {
      member_count_ += node->context_size;
      node->context_entries = summary.entries;
      links_.push_back({summary.turn, no_node});
      const auto id = static_cast<NodeId>(links_.size()) - 1;
      if (stages_[summary.lone_turn] != stages_[summary.turn] || stages_[summary.turn] == 2) return id;
      node = &tree_.nodes.emplace_back();
      const Dtree::Node& child = tree_.nodes[id];
      node->left = id, node->stage = child.stage, node->first = child.first + 1;
      node->cluster_start = child.context_start, node->cluster_size = child.context_size;
      node->cluster_entries = child.context_entries;
      summary = eliminate(*node, summary.turn);
    }
  }

  double joined_entries(NodeId a, NodeId b) const {
    double entries = tree_.nodes[a].context_entries;
    const Span<const VariableId> have = tree_.context(a);
    const VariableId* at = have.begin();
    for (VariableId rank : tree_.context(b)) {
      while (at != have.end() && *at > rank) ++at;
      if (at == have.end() || *at != rank) entries *= facts_[rank].states;
    }
    return entries;
  }

  // Small products first: tables over the same variables, then the pair with the smallest union.
  NodeId join_all(std::vector<NodeId>& bucket) {
    constexpr std::size_t most_compared = 10;
    if (bucket.size() > most_compared) {
      const auto larger = [&](NodeId a, NodeId b) {
        const Span<const VariableId> x = tree_.context(a), y = tree_.context(b);
        const double difference = tree_.nodes[a].context_entries - tree_.nodes[b].context_entries;
        if (difference > 0 || difference < 0) return difference > 0;
        return std::lexicographical_compare(x.begin(), x.end(), y.begin(), y.end());
      };
      std::stable_sort(bucket.begin(), bucket.end(), larger);
      std::size_t last = 0;
      for (std::size_t i = 1; i < bucket.size(); ++i) {
        if (larger(bucket[last], bucket[i])) {
          bucket[++last] = bucket[i];
        } else {
          bucket[last] = join(bucket[last], bucket[i]);
        }
      }
      bucket.resize(last + 1);
    }
    while (bucket.size() > 1) {
      const std::size_t from = bucket.size() - std::min(bucket.size(), most_compared);
      std::size_t first = from, second = from + 1;
      double least = std::numeric_limits<double>::infinity();
      for (std::size_t i = from; bucket.size() > 2 && i < bucket.size(); ++i) {
        for (std::size_t j = i + 1; j < bucket.size(); ++j) {
          const double entries = joined_entries(bucket[i], bucket[j]);
          if (entries < least) least = entries, first = i, second = j;
        }
      }
      bucket[first] = join(bucket[first], bucket[second]);
      bucket.erase(bucket.begin() + static_cast<std::ptrdiff_t>(second));
    }
    return bucket.front();
  }

  Dtree finish(NodeId root) && {
    std::vector<Dtree::Node>& grown = tree_.nodes;
    std::vector<Dtree::Node> sorted;
    reserve_large(sorted, grown.size());
    sorted.resize(grown.size());
    std::vector<NodeId> places(grown.size());
    places[root] = root;
    for (NodeId id = root; id >= 0; --id) {
      Dtree::Node& node = sorted[places[id]] = grown[id];
      node.first = places[id] - node.first + 1;
      if (node.left != no_node) node.left = places[node.left] = node.first + grown[node.left].first - 1;
      if (node.right != no_node) node.right = places[node.right] = places[id] - 1;
    }
    grown = std::move(sorted);
    tree_.members.resize(member_count_);
    for (VariableId& member : tree_.members) member = variables_[member];
    return std::move(tree_);
  }

  const Hypergraph& graph_;
  const double largest_cutset_;
  // From variable to rank, and back.
  std::vector<VariableId> ranks_, variables_;
  std::vector<Facts> facts_;  // Indexed by rank.
  // Indexed by turn. The turn after the last stands for never, and has stage 2.
  std::vector<std::uint8_t> stages_;
  std::vector<Link> links_;
  std::uint32_t member_count_ = 0;
  Dtree tree_;
};

}  // namespace

std::vector<VariableId> Dtree::cutset(NodeId node) const {
  std::vector<VariableId> eliminated;
  const Span<const VariableId> kept = context(node);
  const VariableId* next_kept = kept.begin();
  for (VariableId member : cluster(node)) {
    if (next_kept != kept.end() && *next_kept == member) {
      ++next_kept;
    } else {
      eliminated.push_back(member);
    }
  }
  return eliminated;
}

Dtree make_dtree(const Hypergraph& graph, const std::vector<VariableId>& order, const DtreeOptions& options) {
  Dtree tree = Builder(graph, order, options).by_elimination();
  if (!options.balance) return tree;
  return Builder(graph, order, options).by_contracting(tree);
}

}  // namespace sepset::graph
