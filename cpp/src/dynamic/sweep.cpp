#include "dynamic/sweep.hpp"

#include <atomic>
#include <memory>

#include "dynamic/checkpoints.hpp"
#include "dynamic/slice_stage.hpp"
#include "dynamic/transfer_stage.hpp"
#include "dynamic/trellis_run.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"

namespace sepset::dynamic {
namespace {

// What the workers of one call share.
struct Call {
  const Question& question;
  const Limits& limits;
  const Sink& sink;
  Job& job;
  std::vector<Outcome> outcomes;
  // In steps of one sequence, once for each direction.
  double total_work = 0;
  std::atomic<std::uint64_t> work_done{0};

  void report(std::uint64_t work) {
    const double fraction = static_cast<double>(work_done += work) / total_work;
    if (job.elapsed() > limits.seconds) {
      throw TooExpensive("the time limit of " + show(limits.seconds) + " seconds passed with " +
                         std::to_string(static_cast<int>(100 * std::min(fraction, 0.99))) +
                         "% of the steps done" + cheaper_method(question));
    }
    job.set_progress(fraction);
    job.poll();
  }
};

// Takes one group of sequences after another forward and, if the task needs it, back.
template <class Number>
class Worker {
 public:
  Worker(Call& call, const Schedule& schedule) : call_(call), schedule_(schedule) {
    for (const SlicePlan& slice : schedule.slices) {
      if (&slice == &schedule.slices.back() && schedule.transition_lanes == Lanes::steps) {
        stages_.push_back(std::make_unique<TransferStage<Number>>(call.question, slice, call.sink));
        stride_ = slice.lanes;
      } else {
        stages_.push_back(std::make_unique<SliceStage<Number>>(call.question, slice, call.sink));
      }
    }
    constexpr double seconds_between_checks = 2e-4, most_between_checks = 256;
    const double stages = seconds_between_checks / schedule.slices.back().program->seconds();
    check_interval_ = until_check_ = 1 + static_cast<int>(std::min(most_between_checks, stages));
    message_size_ = call.question.interface.largest().size * schedule.group_size;
    if (call.question.task == Task::smooth) group_.backward.resize(message_size_);
    group_.best_entries.resize(schedule.group_size);
  }

  // Returns false if doubles lost range, which leaves the group to be done again.
  bool run(Span<const std::size_t> members) {
    group_.sequences.assign(schedule_.group_size, {});
    group_.outcomes.assign(schedule_.group_size, {});
    for (std::size_t lane = 0; lane < members.size(); ++lane) {
      group_.sequences[lane] = call_.question.findings.sequences[members[lane]];
    }
    member_count_ = members.size();
    watch_ = {};
    try {
      traverse(static_cast<std::size_t>(group_.sequences[0].steps));
    } catch (const Abandoned&) {
    }
    if (has_lost_range()) return false;
    for (std::size_t lane = 0; lane < members.size(); ++lane)
      call_.outcomes[members[lane]] = group_.outcomes[lane];
    return true;
  }

 private:
  // Nothing more of this group is of use.
  struct Abandoned {};

  Stage<Number>& stage(std::size_t index) { return *stages_[std::min(index, stages_.size() - 1)]; }
  std::int64_t first_step(std::size_t index) const {
    const std::size_t single = std::min(index, stages_.size() - 1);
    return static_cast<std::int64_t>(single + (index - single) * stride_);
  }
  Number* message(std::size_t slot) { return messages_.data() + slot * message_size_; }
  bool has_lost_range() const { return std::is_same_v<Number, double> && watch_.lost(); }

  void traverse(std::size_t steps) {
    const std::size_t single = std::min(steps, stages_.size() - 1);
    const std::size_t count = single + (steps - single + stride_ - 1) / stride_;
    const bool reverses = call_.question.task != Task::filter;
    const std::size_t slots = reverses ? std::min(schedule_.slots, count) : 0;
    if (messages_.size() < (slots + 1) * message_size_) messages_.resize((slots + 1) * message_size_);

    std::size_t visited = 0;
    const auto advance = [&](std::size_t index, std::size_t from, std::size_t to) {
      const bool first_visit = index == visited;
      stage(index).forward(call_.job, group_, first_step(index), message(from), message(to), first_visit);
      visited += first_visit;
      tick(first_visit);
    };
    if (!reverses) {
      for (std::size_t index = 0; index < count; ++index) advance(index, 0, 0);
      return;
    }
    reverse_with_checkpoints(count, slots, advance, [&](std::size_t index, std::size_t slot) {
      if (index == visited) {
        // The last stage has yet to count its findings, and nothing has been written to the backward message.
        scratch_.resize(call_.question.task == Task::viterbi ? message_size_ : 0);
        Number* unused = scratch_.empty() ? group_.backward.data() : scratch_.data();
        stage(index).forward(call_.job, group_, first_step(index), message(slot), unused, true);
      }
      stage(index).backward(call_.job, group_, first_step(index), message(slot));
      tick(true);
    });
  }

  void tick(bool is_progress) {
    unreported_ += is_progress * stride_ * member_count_;
    if (--until_check_ > 0) return;
    until_check_ = check_interval_;
    const auto is_impossible = [](const Outcome& outcome) { return outcome.impossible_step.has_value(); };
    if (has_lost_range() ||
        std::all_of(&group_.outcomes[0], &group_.outcomes[0] + member_count_, is_impossible)) {
      throw Abandoned{};
    }
    call_.report(std::exchange(unreported_, 0));
  }

  Call& call_;
  const Schedule& schedule_;
  std::vector<std::unique_ptr<Stage<Number>>> stages_;
  // The steps in each stage of the last kind.
  std::size_t stride_ = 1;
  Group<Number> group_;
  std::size_t member_count_ = 0;
  // Indexed [slot][entry][lane].
  std::vector<Number> messages_, scratch_;
  std::size_t message_size_ = 0;
  exact::RangeWatch watch_;
  int check_interval_ = 1, until_check_ = 1;
  std::uint64_t unreported_ = 0;
};

double total_steps(const Call& call, const std::vector<std::size_t>& pending) {
  double steps = 0;
  for (std::size_t index : pending)
    steps += static_cast<double>(call.question.findings.sequences[index].steps);
  return steps;
}

// Each worker calls make_work() once, and what that gives for one group of `size` sequences after another.
// Returns the members of the groups for which it gave false.
template <class MakeWork>
std::vector<std::size_t> share_out(Job& job, const std::vector<std::size_t>& pending, std::size_t size,
                                   std::size_t workers, MakeWork make_work) {
  std::vector<char> done((pending.size() + size - 1) / size);
  std::atomic<std::size_t> next{0};
  job.parallel_for(workers, [&](std::size_t, int) {
    auto work = make_work();
    for (std::size_t group; (group = next++) < done.size();) {
      done[group] = work(
          Span<const std::size_t>{&pending[group * size], std::min(size, pending.size() - group * size)});
    }
  });
  std::vector<std::size_t> left;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    if (!done[i / size]) left.push_back(pending[i]);
  }
  return left;
}

// `pending` runs from the longest sequence to the shortest, here and below. Returns those left unanswered.
template <class Number>
std::vector<std::size_t> attempt_on_trellis(Call& call, const HiddenMarkov<Number>& hmm, bool drifts,
                                            const std::vector<std::size_t>& pending) {
  if (pending.empty()) return {};
  constexpr double least_threaded_operations = 2e5;
  const Question& question = call.question;
  const std::vector<Sequence>& sequences = question.findings.sequences;
  const auto longest = static_cast<std::size_t>(sequences[pending[0]].steps);
  const double steps = total_steps(call, pending);
  const bool threaded =
      pending.size() > 1 && steps * static_cast<double>(hmm.width * hmm.width) > least_threaded_operations;
  const std::size_t workers = threaded ? std::min<std::size_t>(pending.size(), call.job.threads()) : 1;
  const std::size_t bytes =
      hmm.bytes + workers * TrellisRun<Number>::bytes(hmm, question.task, longest, drifts);
  if ((call.limits.memory || bytes > always_available) && bytes > memory_budget(call.limits.memory))
    return pending;
  call.total_work = static_cast<double>(call.work_done) + steps * (question.task == Task::smooth ? 2 : 1);
  const auto report = [&](std::size_t work) { call.report(work); };
  return share_out(call.job, pending, 1, workers, [&] {
    return [&, run = TrellisRun<Number>(hmm, question, call.sink, longest, drifts, report)](
               Span<const std::size_t> members) mutable {
      const std::optional<Outcome> outcome = run.run(sequences[members[0]]);
      if (outcome) call.outcomes[members[0]] = *outcome;
      return outcome.has_value();
    };
  });
}

template <class Number>
std::vector<std::size_t> attempt_as_hidden_markov(Call& call, std::vector<std::size_t> pending) {
  // A left-to-right chain is all but sure to drift in this many steps.
  constexpr std::int64_t long_sequence = 1000;
  const Question& question = call.question;
  const auto hmm = pending.empty() ? std::nullopt : HiddenMarkov<Number>::of(question);
  if (!hmm || (question.task == Task::smooth && !question.interface.is_target(hmm->chain))) return pending;
  if (question.task == Task::viterbi) return attempt_on_trellis(call, *hmm, false, pending);
  if (!hmm->is_left_to_right || question.findings.sequences[pending[0]].steps < long_sequence)
    pending = attempt_on_trellis(call, *hmm, false, pending);
  return attempt_on_trellis(call, *hmm, true, pending);
}

// Returns the sequences that need wider numbers.
template <class Number>
std::vector<std::size_t> attempt(Call& call, const std::vector<std::size_t>& pending) {
  if (pending.empty()) return {};
  const std::vector<Sequence>& sequences = call.question.findings.sequences;
  const Workload workload{pending.size(), sequences[pending[0]].steps, total_steps(call, pending)};
  const Schedule schedule = make_schedule(call.question, workload, call.limits, sizeof(Number), call.job);
  call.total_work =
      static_cast<double>(call.work_done) + workload.steps * (call.question.task == Task::filter ? 1 : 2);

  return share_out(call.job, pending, schedule.group_size, schedule.workers, [&] {
    return [worker = Worker<Number>(call, schedule)](Span<const std::size_t> members) mutable {
      return worker.run(members);
    };
  });
}

}  // namespace

std::vector<Outcome> sweep(const Question& question, const Limits& limits, const Sink& sink, Job& job) {
  const std::vector<Sequence>& sequences = question.findings.sequences;
  Call call{question, limits, sink, job, std::vector<Outcome>(sequences.size())};
  std::vector<std::size_t> pending;
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    if (sequences[index].steps > 0) pending.push_back(index);
  }
  std::stable_sort(pending.begin(), pending.end(),
                   [&](std::size_t a, std::size_t b) { return sequences[a].steps > sequences[b].steps; });
  pending = question.task == Task::viterbi ? attempt_as_hidden_markov<LogMax>(call, pending)
                                           : attempt_as_hidden_markov<double>(call, pending);
  attempt<exact::Wide>(call, attempt<double>(call, pending));
  return std::move(call.outcomes);
}

}  // namespace sepset::dynamic
