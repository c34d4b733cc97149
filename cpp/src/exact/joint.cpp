#include <numeric>

#include "exact/solve.hpp"
#include "model/targets.hpp"
#include "sepset/exact.hpp"

namespace sepset {
namespace exact {
namespace {

// The output runs over the unobserved targets by rising id, and only over the states that are still possible.
template <class Number>
void read_joint(const QueryPlan& plan, const Run<Number>& run, const Question& question, Job& job,
                Joint& joint) {
  constexpr std::size_t rows_between_polls = 1 << 10;
  std::size_t rows_done = 0;
  struct JointAxis {
    VariableId variable;
    std::size_t stride;
    StateId at = 0;
  };
  std::vector<JointAxis> axes;
  std::size_t stride = 1, position = 0;
  for (auto v = joint.variables.rbegin(); v != joint.variables.rend();
       stride *= question.network.state_count(*v++)) {
    const Finding* const finding = question.findings[*v];
    const bool observed = finding && finding->is_hard();
    position += stride * (observed ? finding->state : plan.state(*v, 0));
    if (!observed) axes.push_back({*v, stride});
  }
  std::sort(axes.begin(), axes.end(),
            [](const JointAxis& a, const JointAxis& b) { return a.variable > b.variable; });
  // The places of one row of the output, which runs along its fastest axis.
  std::vector<std::size_t> row{0};
  if (!axes.empty()) {
    const auto [variable, row_stride, at] = axes.front();
    for (StateId state = 1; state < plan.image_states(variable); ++state)
      row.push_back(row_stride * (plan.state(variable, state) - plan.state(variable, 0)));
    axes.erase(axes.begin());
  }
  const Number total = std::reduce(run.output().begin(), run.output().end());
  for (const Number* entry = run.output().begin(); entry != run.output().end();) {
    if (++rows_done % rows_between_polls == 0) job.poll();
    for (std::size_t place : row) joint.probabilities[position + place] = to_double(*entry++ / total);
    for (JointAxis& axis : axes) {
      position -= axis.stride * plan.state(axis.variable, axis.at);
      if (++axis.at == plan.image_states(axis.variable)) axis.at = 0;
      position += axis.stride * plan.state(axis.variable, axis.at);
      if (axis.at != 0) break;
    }
  }
}

}  // namespace
}  // namespace exact

using namespace exact;

Joint joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
            const Exact& method, const Control& control) {
  Job job(control, method.time_limit);
  Joint joint = blank_joint(network, targets);
  const Question question(network, Task::joint, targets, evidence);
  // A joint is never divided.
  (void)solve(question, method, job, whole_job, [&](const QueryPlan& plan, auto& run, double log_total) {
    mark_exact(joint, evidence, log_total);
    read_joint(plan, run, question, job, joint);
  });
  return joint;
}

}  // namespace sepset
