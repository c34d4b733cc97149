#include <cmath>
#include <memory>
#include <numeric>
#include <optional>

#include "exact/wide.hpp"
#include "sepset/errors.hpp"
#include "variational/beliefs.hpp"
#include "variational/dense_family.hpp"
#include "variational/family_messages.hpp"
#include "variational/residual_queue.hpp"

namespace sepset::variational {
namespace {

using exact::log_of;
using exact::to_double;
using exact::Wide;
using factors::FactorGraph;

// With no damping asked for, a run that has not converged after this many iterations starts to damp.
constexpr std::uint64_t patience = 30;
constexpr double late_damping = 0.5;
constexpr std::size_t entries_between_polls = 200'000;

// Around a loop a message can be squared again and again, which would overflow even a Wide's exponent.
void limit_range(double&) {}
void limit_range(Wide& value) { value.exponent = std::max(value.exponent, -(std::int64_t{1} << 36)); }

// The core, breadth first along the links. On a forest, one pass against this order and one along it are
// exact.
std::vector<VariableId> outward_order(const FactorGraph& graph) {
  std::vector<VariableId> order;
  std::vector<char> seen(graph.network.size());
  const auto visit = [&](VariableId variable) {
    if (!std::exchange(seen[variable], 1)) order.push_back(variable);
  };
  std::size_t next = 0;
  for (VariableId root : graph.core) {
    for (visit(root); next < order.size(); ++next) {
      for (VariableId parent : graph.families[order[next]].parents) visit(parent);
      for (const factors::Link& link : graph.links[order[next]]) visit(link.child);
    }
  }
  return order;
}

template <class Number>
class Propagation {
 public:
  Propagation(const FactorGraph& graph, const LoopyBP& method, Job& job)
      : graph_(graph),
        method_(method),
        job_(job),
        rules_(graph),
        dense_rules_(graph.network),
        queue_(graph.network.size(), method.tolerance) {
    first_edge_.resize(graph.network.size());
    dense_.resize(graph.network.size());
    std::size_t size = 0, most_sent = 0, most_states = 0, most_suffixes = 0;
    for (VariableId variable : graph.core) {
      if (auto dense = std::is_same_v<Number, double> ? DenseFamily::of(graph, variable) : std::nullopt) {
        dense_[variable] = std::make_unique<DenseFamily>(std::move(*dense));
        job.poll();
      }
      first_edge_[variable] = starts_.size();
      const std::size_t before = size, count = graph.state_count(variable);
      for (VariableId parent : graph.families[variable].parents) {
        starts_.push_back(size);
        size += graph.state_count(parent);
        down_.resize(size, 1.0 / graph.state_count(parent));
      }
      most_sent = std::max(most_sent, size - before);
      most_states = std::max(most_states, count);
      most_suffixes = std::max(most_suffixes, (graph.links[variable].size() + 1) * count);
    }
    starts_.push_back(size);
    up_ = down_;
    to_parents_.resize(most_sent + most_states);
    prior_.resize(most_states);
    to_child_.resize(most_states);
    suffixes_.resize(most_suffixes);
  }

  // Nothing if the numbers left their range.
  std::optional<Beliefs> run() {
    const std::vector<VariableId> order = outward_order(graph_);
    const std::size_t size = std::max<std::size_t>(order.size(), 1);
    for (auto variable = order.rbegin(); variable != order.rend(); ++variable) update(*variable, 0);
    for (VariableId variable : order) update(variable, 0);
    Beliefs beliefs;
    for (beliefs.iterations = 1; !queue_.empty() && beliefs.iterations < method_.max_iterations;) {
      if (lost()) return std::nullopt;
      const double damping = method_.damping.value_or(++beliefs.iterations > patience ? late_damping : 0);
      for (std::size_t i = 0; i < size && !queue_.empty(); ++i) update(queue_.front(), damping);
    }
    beliefs.converged = queue_.empty();
    read_out(beliefs);
    if (lost()) return std::nullopt;
    return beliefs;
  }

 private:
  bool lost() const { return std::is_same_v<Number, double> && watch_.lost(); }
  std::size_t start(const factors::Link& link) const {
    return starts_[first_edge_[link.child] + link.position];
  }

  // A zero in a message is a proof, so a message of zeros shows that the evidence is impossible.
  Number checked(Number total) const {
    if (total > Number()) return total;
    if (!lost()) throw ImpossibleEvidence();
    return 1.0;
  }

  Number dot(const Number* a, const Number* b, std::size_t count) const {
    Number total = Number();
    for (std::size_t s = 0; s < count; ++s) total += a[s] * b[s];
    return checked(total);
  }

  // Fills prior_, to_parents_ and suffixes_, whose row i is the finding times the messages of links i, i
  // + 1...
  void gather(VariableId variable) {
    const std::size_t count = graph_.state_count(variable);
    const std::vector<factors::Link>& links = graph_.links[variable];
    std::copy_n(graph_.weights_of(variable), count, &suffixes_[links.size() * count]);
    for (std::size_t i = links.size(); i-- > 0;) {
      const Number* message = &up_[start(links[i])];
      Number* row = &suffixes_[i * count];
      for (std::size_t s = 0; s < count; ++s) row[s] = row[count + s] * message[s];
    }
    const factors::Family& family = graph_.families[variable];
    const Number* const from_parents = down_.data() + starts_[first_edge_[variable]];
    if constexpr (std::is_same_v<Number, double>) {
      if (dense_[variable]) pass_dense(variable, from_parents);
    }
    if (!dense_[variable])
      rules_.pass(family, from_parents, suffixes_.data(), prior_.data(), to_parents_.data());
    work_ += (family.rows.size() + family.causes.size() + links.size()) * count;
    if (work_ > entries_between_polls) work_ = 0, job_.poll();
  }

  void pass_dense(VariableId variable, const double* from_parents) {
    const DenseFamily& family = *dense_[variable];
    const std::size_t edge = first_edge_[variable], count = graph_.state_count(variable);
    const std::size_t sent = starts_[edge + graph_.families[variable].parents.size()] - starts_[edge];
    incoming_.assign(from_parents, from_parents + sent);
    incoming_.insert(incoming_.end(), suffixes_.data(), suffixes_.data() + count);
    dense_rules_.pass(family, family.values.get(), incoming_.data(), to_parents_.data());
    if (graph_.is_free(variable)) {
      std::copy_n(&to_parents_[sent], count, prior_.begin());
      return;
    }
    // An observed child is no axis of the matrix. Its weight is a constant factor of the messages.
    std::fill_n(prior_.begin(), count, 0.0);
    const std::size_t first_count = graph_.state_count(family.variables[0]);
    prior_[graph_.observed[variable]] =
        std::inner_product(from_parents, from_parents + first_count, to_parents_.data(), 0.0);
  }

  void update(VariableId variable, double damping) {
    queue_.settle(variable);
    gather(variable);
    const auto send = [&](const Number* fresh, Number* message, const Number* opposite, std::size_t count,
                          VariableId receiver) {
      const double residual = replace(fresh, message, opposite, count, damping);
      queue_.raise(receiver, residual);
      queue_.raise(variable, residual * damping);
    };
    const std::size_t first = starts_[first_edge_[variable]], count = graph_.state_count(variable);
    std::size_t at = first;
    for (VariableId parent : graph_.families[variable].parents) {
      send(&to_parents_[at - first], &up_[at], &down_[at], graph_.state_count(parent), parent);
      at += graph_.state_count(parent);
    }
    const Number* later = suffixes_.data();
    for (const factors::Link& link : graph_.links[variable]) {
      at = start(link), later += count;
      for (std::size_t s = 0; s < count; ++s) {
        to_child_[s] = prior_[s] * later[s];
        prior_[s] *= up_[at + s];
      }
      send(to_child_.data(), &down_[at], &up_[at], count, link.child);
    }
  }

  // The residual is how far the undamped message would move the belief on its edge. The change in the
  // message itself would miss a tiny entry that the opposite message makes large.
  double replace(const Number* fresh, Number* message, const Number* opposite, std::size_t count,
                 double damping) const {
    Number total = Number();
    for (std::size_t s = 0; s < count; ++s) total += fresh[s];
    const Number one = 1.0, kept = damping, taken = Number(1 - damping) / checked(total);
    const Number new_scale = one / dot(fresh, opposite, count),
                 old_scale = one / dot(message, opposite, count);
    double residual = 0;
    for (std::size_t s = 0; s < count; ++s) {
      const double change =
          to_double(fresh[s] * opposite[s] * new_scale) - to_double(message[s] * opposite[s] * old_scale);
      residual = std::max(residual, std::abs(change));
      message[s] = fresh[s] > Number() ? fresh[s] * taken + message[s] * kept : Number();
      limit_range(message[s]);
    }
    return residual;
  }

  // Bethe's ln P(e) is the sum of ln(normaliser) over the variables, less that over the edges.
  void read_out(Beliefs& beliefs) {
    beliefs.marginals.resize(graph_.weights.size());
    for (VariableId variable : graph_.core) {
      gather(variable);
      const std::size_t count = graph_.state_count(variable);
      const Number total = dot(prior_.data(), suffixes_.data(), count);
      for (std::size_t s = 0; s < count; ++s) {
        beliefs.marginals[graph_.offsets[variable] + s] = to_double(prior_[s] * suffixes_[s] / total);
      }
      beliefs.log_evidence += log_of(total);
      for (const factors::Link& link : graph_.links[variable]) {
        beliefs.log_evidence -= log_of(dot(&down_[start(link)], &up_[start(link)], count));
      }
    }
  }

  const FactorGraph& graph_;
  const LoopyBP& method_;
  Job& job_;
  const exact::RangeWatch watch_;
  FamilyMessages<Number> rules_;
  DenseMessages dense_rules_;
  // Indexed [variable], and null for a family that is taken row by row.
  std::vector<std::unique_ptr<DenseFamily>> dense_;
  ResidualQueue queue_;
  // Edges are numbered [child][parent]; `starts_` gives where each one's states start in the messages.
  std::vector<std::size_t> first_edge_, starts_;
  // Parent to child and child to parent, both indexed [edge][parent's state].
  std::vector<Number> down_, up_;
  std::vector<Number> incoming_, to_parents_, to_child_, prior_, suffixes_;
  std::size_t work_ = 0;
};

}  // namespace

Beliefs fit(const FactorGraph& graph, const LoopyBP& method, Job& job) {
  if (auto beliefs = Propagation<double>(graph, method, job).run()) return std::move(*beliefs);
  return *Propagation<Wide>(graph, method, job).run();
}

}  // namespace sepset::variational
