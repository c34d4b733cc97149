#include "exact/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace sepset::exact {
namespace {

using graph::NodeId;
// Nodes of a connected part of the dtree, in post-order: the last is its top.
using Piece = std::vector<NodeId>;

constexpr double infinity = std::numeric_limits<double>::infinity();
// Offsets inside a table are 32-bit.
constexpr double largest_table = 1 << 29;
constexpr double hopeless = 1e18;

// What one attempt varies.
struct Taste {
  // Shares of a block's budget: for its smallest caches, and for those and the chosen cuts together.
  double small_share = 0.15, cut_share = 0.5;
  // A piece is bisected when the best variable to enumerate appears in less than this share of its work.
  double least_coverage = 0.5;
  double noise = 0;
};

struct Tally {
  double operations = 0, steps = 0;
  void add(const Tally& other, double times) {
    operations += times * other.operations, steps += times * other.steps;
  }
};

// `before_top` is the upward work that the downward pass must repeat.
struct Cost {
  Tally up, before_top, down;
  double peak = 0;
};

Cost cost_of_step(const graph::Dtree::Node& node, double size, double work, Passes passes, double cases) {
  // A table too large for the processor's caches is written to main memory and read back.
  constexpr double per_copied_entry = 3, largest_cached_table = 1e6, per_uncached_entry = 4;
  Cost cost;
  cost.up = {work * (node.is_leaf() ? per_copied_entry / cases : 1), 1};
  if (size * cases > largest_cached_table) cost.up.steps += size * cases * per_uncached_entry / step_overhead;
  const double adjoints = passes.downward && !node.is_leaf() ? 2 : 0;
  cost.down = {adjoints * work, adjoints * cost.up.steps};
  return cost;
}

Schedule priced(std::vector<Block> blocks, const Cost& cost, double cases) {
  // The system clears each page before its first use.
  constexpr double per_fresh_entry = 2;
  const double operations = (cost.up.operations + cost.down.operations) * cases;
  return {
      std::move(blocks), cost.peak, operations,
      operations + (cost.up.steps + cost.down.steps) * step_overhead + cost.peak * cases * per_fresh_entry};
}

// One block with every cache. Its peak is a bound, which counts all tables as alive at once.
Schedule cache_all(const graph::Dtree& tree, Passes passes, double cases) {
  std::vector<Block> blocks(1);
  blocks[0].items.resize(tree.nodes.size());
  Cost total;
  for (NodeId id = 0; id <= tree.root(); ++id) {
    const graph::Dtree::Node& node = tree.nodes[id];
    const Cost cost = cost_of_step(node, node.context_entries, node.cluster_entries, passes, cases);
    total.up.add(cost.up, 1), total.down.add(cost.down, 1);
    total.peak += node.context_entries * (passes.downward ? 2 : 1);
    blocks[0].items[id].node = id;
  }
  // The tables stay near the core, or take less room than the steps that fill them.
  constexpr double near_the_core = 40000, step_entries = 12;
  Schedule schedule = priced(std::move(blocks), total, cases);
  schedule.roomy = total.peak * cases <= std::max(near_the_core, step_entries * total.up.steps);
  return schedule;
}

class Scheduler {
 public:
  Scheduler(const graph::Dtree& tree, const graph::Hypergraph& graph, Passes passes, double cases, Job& job)
      : tree_(tree),
        graph_(graph),
        passes_(passes),
        cases_(cases),
        job_(job),
        size_(tree.nodes.size()),
        work_(size_),
        fixed_(graph.variable_count()) {}

  Schedule attempt(double budget, const Taste& taste) {
    taste_ = taste;
    blocks_.clear();
    Piece all(tree_.nodes.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<NodeId>(i);
    const Cost cost = add_block(-1, all, budget, 1);
    return priced(std::move(blocks_), cost, cases_);
  }

  double effort() const { return effort_; }
  double uniform() { return static_cast<double>(random_() - random_.min()) / random_.max(); }

 private:
  struct Part {
    Piece piece;
    VariableId variable = -1;
  };

  double entries(Span<const VariableId> variables) const {
    double product = 1;
    for (VariableId v : variables) product *= fixed_[v] ? 1 : graph_.state_counts[v];
    return product;
  }

  double memory(NodeId node) const {
    return size_[node] * cases_ > largest_table ? infinity : size_[node] > 1 ? size_[node] : 0;
  }

  // The entries in use while each of `owned` is computed, in either direction. The last belongs to the
  // caller.
  std::vector<double> usage(const Piece& owned) const {
    std::vector<double> used;
    used.reserve(owned.size());
    Piece waiting;
    double held = 0, live = 0;
    for (NodeId node : owned) {
      const double own = node == owned.back() ? 0 : memory(node);
      if (own == infinity) return std::vector<double>(owned.size(), infinity);
      held += own, live += own;
      used.push_back(passes_.downward ? held + live : passes_.picks ? held : live);
      for (; !waiting.empty() && waiting.back() >= tree_.nodes[node].first; waiting.pop_back())
        live -= memory(waiting.back());
      waiting.push_back(node);
    }
    return used;
  }

  double flat_peak(const Piece& piece) const {
    const std::vector<double> used = usage(piece);
    return *std::max_element(used.begin(), used.end());
  }

  // The smallest caches stay, and cut the piece into parts whose inner tables are large.
  std::vector<Piece> split_at_small(const Piece& piece, double budget, double& spent) const {
    Piece by_size(piece.begin(), piece.end() - 1);
    std::stable_sort(by_size.begin(), by_size.end(), [&](NodeId a, NodeId b) { return size_[a] < size_[b]; });
    Piece cuts{piece.back()};
    for (NodeId node : by_size) {
      const double total = passes_.retain_caches() ? spent + memory(node) : 3 * memory(node);
      if (total > taste_.small_share * budget) break;
      spent = total;
      cuts.push_back(node);
    }
    std::sort(cuts.begin(), cuts.end());
    std::vector<Piece> pieces;
    Piece open;
    for (NodeId node : piece) {
      open.push_back(node);
      if (node != cuts[pieces.size()]) continue;
      const auto first = std::lower_bound(open.begin(), open.end(), tree_.nodes[node].first);
      pieces.emplace_back(first, open.end());
      open.erase(first, open.end());
    }
    return pieces;
  }

  // The variable that saves the most memory for the work it repeats; `among` limits the choice to a context.
  VariableId best_variable(const Piece& piece, NodeId among, double& coverage) {
    work_with_.resize(fixed_.size()), memory_with_.resize(fixed_.size());
    double all_work = 0, all_memory = 0;
    for (NodeId node : piece) {
      for (VariableId v : tree_.cluster(node)) work_with_[v] = memory_with_[v] = 0;
    }
    for (NodeId node : piece) {
      const double weight = node == piece.back() ? 0 : size_[node] * std::sqrt(size_[node]);
      all_work += work_[node], all_memory += weight;
      for (VariableId v : tree_.cluster(node)) work_with_[v] += work_[node];
      for (VariableId v : tree_.context(node)) memory_with_[v] += weight;
      effort_ += 10 + 10 * tree_.nodes[node].cluster_size;
    }
    // A sum cannot move above a maximum.
    const bool maximises = tree_.nodes[piece.back()].stage > 0;
    VariableId best = -1;
    double best_score = -1;
    for (NodeId node : piece) {
      if (node == piece.back() || (among != graph::no_node && node != among)) continue;
      for (VariableId v : tree_.context(node)) {
        if (fixed_[v] || memory_with_[v] < 0 || (maximises && graph_.stages[v] == 0)) continue;
        const double states = graph_.state_counts[v], covered = std::min(1.0, work_with_[v] / all_work);
        const double saving = -std::log1p(-std::min(1.0, memory_with_[v] / all_memory) * (1 - 1 / states));
        const double price = std::log1p((states - 1) * (1 - covered)) + 0.02 * std::log(states) + 0.01;
        const double score = saving / price * (1 + taste_.noise * uniform());
        memory_with_[v] = -1;
        if (score > best_score) best_score = score, best = v, coverage = covered;
      }
    }
    return best;
  }

  // Chooses what a piece that does not fit enumerates, unless a cache that costs at most `allowance` makes
  // that needless for a good part of it: then returns that cache's node.
  NodeId choose(Part& part, double allowance) {
    const Piece& piece = part.piece;
    double coverage = 0;
    part.variable = best_variable(piece, graph::no_node, coverage);
    std::vector<double> before{0};
    for (NodeId node : piece) before.push_back(before.back() + work_[node] + step_overhead / cases_);
    const auto share_below = [&](std::size_t i) {
      const auto first =
          std::lower_bound(piece.begin(), piece.end(), tree_.nodes[piece[i]].first) - piece.begin();
      return (before[i + 1] - before[first]) / before.back();
    };
    const auto has = [&](Span<const VariableId> list) {
      return std::find(list.begin(), list.end(), part.variable) != list.end();
    };

    NodeId cut = graph::no_node;
    double best = 0;
    const bool bisect = coverage < taste_.least_coverage;
    for (std::size_t i = 0; i + 1 < piece.size(); ++i) {
      const double share = std::clamp(share_below(i), 1e-9, 1 - 1e-9), size = size_[piece[i]];
      double score = 0;
      if (bisect) {
        const double evenness = -share * std::log(share) - (1 - share) * std::log1p(-share);
        score = evenness / (0.2 + 0.2 * std::min(1.0, size / (allowance + 1)) +
                            std::log(std::max(1.0, size / std::max(1.0, allowance))));
      } else if (memory(piece[i]) <= allowance && !has(tree_.context(piece[i]))) {
        const bool variable_below = has(tree_.cluster(piece[i]));
        const double saved = (variable_below ? 1 - share : std::min(share, 1 - coverage)) *
                             (graph_.state_counts[part.variable] - 1);
        if (saved > 0.05 && (variable_below || share <= 1.05 - coverage))
          score = saved / (size + allowance / 4);
      }
      if (score > best) best = score, cut = piece[i];
    }
    effort_ += 60.0 * static_cast<double>(piece.size());
    if (cut == graph::no_node || memory(cut) <= allowance) return cut;
    if (const VariableId in_cut = best_variable(piece, cut, coverage); in_cut >= 0) part.variable = in_cut;
    return graph::no_node;
  }

  void sort_by_work(std::vector<Piece>& pieces) const {
    std::vector<std::pair<double, Piece>> weighed;
    for (Piece& piece : pieces) {
      double work = 0;
      for (NodeId node : piece) work += work_[node];
      weighed.emplace_back(work, std::move(piece));
    }
    std::stable_sort(weighed.begin(), weighed.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    for (std::size_t i = 0; i < pieces.size(); ++i) pieces[i] = std::move(weighed[i].second);
  }

  std::vector<Part> divide(const Piece& whole, double budget) {
    double spent = 0;
    std::vector<Piece> open = split_at_small(whole, budget, spent);
    std::vector<Part> parts;
    // Cuts go to the pieces with the most work first.
    sort_by_work(open);
    const double copies = passes_.downward ? 2 : 1;
    while (!open.empty()) {
      Part part{std::move(open.back())};
      open.pop_back();
      const bool fits = part.piece.size() == 1 || flat_peak(part.piece) <= budget - spent;
      const NodeId cut = fits ? graph::no_node : choose(part, (taste_.cut_share * budget - spent) / copies);
      if (cut == graph::no_node) {
        parts.push_back(std::move(part));
        continue;
      }
      spent += memory(cut) * (passes_.retain_caches() ? copies : 0.5);
      Piece& rest = part.piece;
      const auto first = std::lower_bound(rest.begin(), rest.end(), tree_.nodes[cut].first);
      const auto end = std::upper_bound(first, rest.end(), cut);
      open.emplace_back(first, end);
      rest.erase(first, end);
      open.push_back(std::move(rest));
    }
    std::sort(parts.begin(), parts.end(),
              [](const Part& a, const Part& b) { return a.piece.back() < b.piece.back(); });
    return parts;
  }

  Cost step_cost(NodeId id) const {
    return cost_of_step(tree_.nodes[id], size_[id], work_[id], passes_, cases_);
  }

  Cost add_block(VariableId variable, const Piece& whole, double budget, double repeats) {
    job_.poll();
    const std::size_t index = blocks_.size();
    blocks_.push_back({variable, {}});
    const double rounds = variable < 0 ? 1 : graph_.state_counts[variable];
    if (repeats * rounds > hopeless) return {{infinity, 0}, {}, {}, 0};
    if (variable >= 0) fixed_[variable] = true;
    for (NodeId node : whole) {
      size_[node] = repeats * rounds == 1 ? tree_.nodes[node].context_entries : entries(tree_.context(node));
      work_[node] = repeats * rounds == 1 ? tree_.nodes[node].cluster_entries : entries(tree_.cluster(node));
    }
    effort_ += 150.0 * static_cast<double>(whole.size());

    Cost round;
    round.peak = flat_peak(whole);
    const auto add_item = [&](Block::Item item, const Cost& cost) {
      blocks_[index].items.push_back(item);
      round.before_top = round.up;
      round.up.add(cost.up, 1);
      round.down.add(cost.down, 1);
    };
    if (round.peak <= budget && round.peak < infinity) {
      blocks_[index].items.reserve(whole.size());
      for (NodeId node : whole) add_item({node}, step_cost(node));
    } else {
      std::vector<Part> parts = divide(whole, budget);
      Piece tops;
      for (const Part& part : parts) tops.push_back(part.piece.back());
      const std::vector<double> used = usage(tops);
      round.peak = 0;
      for (std::size_t i = 0; i < parts.size(); ++i) {
        const bool nested = parts[i].piece.size() > 1;
        const Block::Item item{tops[i], nested ? static_cast<std::int32_t>(blocks_.size()) : -1};
        const Cost cost = nested ? add_block(parts[i].variable, parts[i].piece,
                                             std::max(0.0, budget - used[i]), repeats * rounds)
                                 : step_cost(tops[i]);
        add_item(item, cost);
        round.peak = std::max(round.peak, used[i] + cost.peak);
      }
    }
    if (variable >= 0) fixed_[variable] = false;
    if (index == 0) return round;
    Cost total;
    total.peak = round.peak;
    total.up.add(round.up, rounds);
    total.down.add(round.down, rounds);
    if (passes_.retain_caches()) total.down.add(passes_.picks ? round.up : round.before_top, rounds);
    return total;
  }

  const graph::Dtree& tree_;
  const graph::Hypergraph& graph_;
  const Passes passes_;
  const double cases_;
  Job& job_;
  // Indexed by node: entries of its table and of its cluster, without the variables fixed around it.
  std::vector<double> size_, work_;
  // Indexed by variable.
  std::vector<char> fixed_;
  std::vector<double> work_with_, memory_with_;
  std::vector<Block> blocks_;
  Taste taste_;
  std::minstd_rand random_;
  // Roughly nanoseconds spent on the search.
  double effort_ = 0;
};

}  // namespace

Schedule make_schedule(const graph::Dtree& tree, const graph::Hypergraph& graph, Passes passes, double cases,
                       double entries, double time_limit, Job& job) {
  constexpr double search_share = 0.15, far_too_slow = 100;

  // Enumerating can be faster than caching even where memory is plentiful, if it keeps the tables in the
  // processor.
  const double in_processor = 2e6 / cases;
  if (Schedule flat = cache_all(tree, passes, cases); flat.peak_entries <= std::min(entries, in_processor))
    return flat;
  Scheduler scheduler(tree, graph, passes, cases, job);
  Schedule best = scheduler.attempt(entries, {});
  const double first_peak = best.peak_entries;
  const bool may_shrink = entries > 2 * in_processor && first_peak > 2 * in_processor;
  if (best.blocks.size() == 1 && !may_shrink) return best;
  const double least_operations = [&] {
    double total = 0;
    for (const auto& node : tree.nodes) total += node.cluster_entries * cases;
    return total * (passes.downward ? 3 : 1);
  }();
  if (least_operations * seconds_per_operation > far_too_slow * time_limit) return best;
  const double most_effort = 1e9 * std::min(0.3, time_limit / 10);
  if (may_shrink) {
    Schedule small = scheduler.attempt(in_processor, {});
    if (small.cost < best.cost) best = std::move(small);
  }
  // The search is worth a share of the time that the best schedule so far loses to full caching.
  while (scheduler.effort() <
         std::min(most_effort, search_share * (best.cost - least_operations) * seconds_per_operation * 1e9)) {
    Taste taste;
    taste.small_share = 0.4 * scheduler.uniform() * scheduler.uniform();
    taste.cut_share = taste.small_share + (0.8 - taste.small_share) * scheduler.uniform();
    taste.least_coverage = 1.1 * scheduler.uniform();
    taste.noise = 0.5 * scheduler.uniform();
    const double roomiest = std::min(entries, first_peak);
    Schedule other = scheduler.attempt(
        may_shrink ? in_processor * std::pow(roomiest / in_processor, std::pow(scheduler.uniform(), 2))
                   : entries,
        taste);
    if (other.cost < best.cost) best = std::move(other);
  }
  return best;
}

}  // namespace sepset::exact
