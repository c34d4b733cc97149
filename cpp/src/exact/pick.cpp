// Walks down the dtree and chooses each cutset's states given its context: the best ones, or a draw.
#include <algorithm>
#include <numeric>

#include "exact/run.hpp"

namespace sepset::exact {

template <class Number>
class Run<Number>::Picker {
 public:
  Picker(Run& run, Job& job, StateId* states, std::size_t count, const Uniforms& uniforms)
      : run_(run), code_(*run.code_), job_(job), states_(states), count_(count), uniforms_(uniforms) {}

  void pick_routine(const Routine& routine, const std::vector<std::uint32_t>& assignments) {
    for (const Pick& pick : routine.picks) {
      if (!pick.maximise && !uniforms_) continue;
      pick.routine < 0 ? pick_cutset(pick, assignments) : pick_through_rounds(pick, assignments);
    }
  }

 private:
  struct Position {
    std::ptrdiff_t a, b;
  };

  StateId* column(VariableId variable) const { return states_ + variable * count_; }

  void locate(const Pick& pick, const std::vector<std::uint32_t>& assignments,
              std::vector<Position>& positions) {
    positions.assign(assignments.size(), {0, 0});
    for (std::size_t i = 0; code_.cases > 1 && i < assignments.size(); ++i) {
      const std::size_t which_case = assignments[i] % code_.cases;
      positions[i].a += pick.a_per_case * which_case, positions[i].b += pick.b_per_case * which_case;
    }
    for (std::uint32_t k = 0; k < pick.known_axes; ++k) {
      const Pick::Axis axis = code_.pick_axes[pick.first_axis + pick.free_axes + k];
      const StateId* const known = column(axis.variable);
      for (std::size_t i = 0; i < assignments.size(); ++i) {
        positions[i].a += known[assignments[i]] * axis.a, positions[i].b += known[assignments[i]] * axis.b;
      }
    }
  }

  void draw(std::size_t count) {
    draws_.resize(count);
    uniforms_(draws_);
  }

  void pick_cutset(const Pick& pick, const std::vector<std::uint32_t>& assignments) {
    const Span<const Pick::Axis> axes(&code_.pick_axes[pick.first_axis], pick.free_axes);
    const auto state_count = [&](const Pick::Axis& axis) -> std::uint32_t {
      return run_.program_.problem().variables[axis.variable].state_count;
    };
    options_.assign(1, {0, 0});
    for (const Pick::Axis& axis : axes) {
      for (std::size_t i = 0, copies = options_.size() * (state_count(axis) - 1); i < copies; ++i) {
        options_.push_back({options_[i].a + axis.a, options_[i].b + axis.b});
      }
    }
    locate(pick, assignments, positions_);
    if (!pick.maximise) draw(assignments.size());
    totals_.resize(options_.size());
    const auto a_table = reader(pick.a, run_.arena_.get()), b_table = reader(pick.b, run_.arena_.get());
    for (std::size_t i = 0; i < assignments.size(); ++i) {
      const auto a = a_table + positions_[i].a, b = b_table + positions_[i].b;
      std::uint32_t chosen = 0;
      Number total{};
      if (pick.maximise) {
        for (std::uint32_t j = 0; j < options_.size(); ++j) {
          const Number weight = a[options_[j].a] * b[options_[j].b];
          if (weight > total) total = weight, chosen = j;
        }
      } else {
        for (std::size_t j = 0; j < options_.size(); ++j)
          totals_[j] = total += a[options_[j].a] * b[options_[j].b];
        // The first running total above the threshold; one that has reached the total is never passed.
        const Number threshold = total * Number(draws_[i]);
        for (std::size_t j = 0; j + 1 < options_.size(); ++j)
          chosen += !(threshold < totals_[j]) & (totals_[j] < total);
      }
      for (const Pick::Axis& axis : axes.subspan(0, axes.size() - 1)) {
        column(axis.variable)[assignments[i]] = static_cast<StateId>(chosen % state_count(axis));
        chosen /= state_count(axis);
      }
      column(axes.back().variable)[assignments[i]] = static_cast<StateId>(chosen);
    }
    if ((work_ += assignments.size() * options_.size()) > work_between_polls) work_ = 0, job_.poll();
  }

  // A block's tables exist for one round at a time. An assignment takes a round, replacing what it took
  // before, if that round is its best so far, or with probability (its weight) / (the weight so far).
  void pick_through_rounds(const Pick& pick, const std::vector<std::uint32_t>& assignments) {
    const Routine& routine = code_.routines[pick.routine];
    const bool weighs = routine.variable >= 0 && !routine.variable_is_known;
    std::vector<Position> tops;
    locate(pick, assignments, tops);
    std::vector<Number> so_far(assignments.size());
    std::vector<std::uint32_t> takers;
    Number* const table = &run_.arena_[pick.a.start];
    run_.caches_spoiled_ = true;
    for (StateId round = 0; round < run_.rounds(routine); ++round) {
      run_.begin_round(routine, round);
      takers.clear();
      if (weighs) {
        for (const Position& top : tops) table[top.a] = Number();
        run_.execute(routine.up, job_);
        if (!pick.maximise) draw(assignments.size());
      }
      for (std::size_t i = 0; i < assignments.size(); ++i) {
        const Number weight = table[tops[i].a];
        const bool takes = !weighs ? routine.variable < 0 || column(routine.variable)[assignments[i]] == round
                           : round == 0    ? (so_far[i] = weight, true)
                           : pick.maximise ? so_far[i] < weight && (so_far[i] = weight, true)
                                           : (so_far[i] += weight) * Number(draws_[i]) < weight;
        if (!takes) continue;
        takers.push_back(assignments[i]);
        if (weighs) column(routine.variable)[assignments[i]] = round;
      }
      if (takers.empty()) continue;
      if (!weighs) run_.execute({routine.up.data(), routine.before_top}, job_);
      pick_routine(routine, takers);
    }
  }

  static constexpr std::size_t work_between_polls = 1 << 20;

  Run& run_;
  const Code& code_;
  Job& job_;
  StateId* const states_;
  const std::size_t count_;
  const Uniforms& uniforms_;
  std::vector<Position> options_, positions_;
  std::vector<Number> totals_;
  std::vector<double> draws_;
  std::size_t work_ = 0;
};

template <class Number>
void Run<Number>::pick(Job& job, StateId* states, std::size_t count, const Uniforms& uniforms) {
  if (caches_spoiled_) upward(job);
  const std::vector<Variable>& variables = program_.problem().variables;
  for (std::size_t v = 0; v < variables.size(); ++v) {
    if (variables[v].is_fixed()) std::fill_n(states + v * count, count, states_[v]);
  }
  std::vector<std::uint32_t> assignments(count);
  std::iota(assignments.begin(), assignments.end(), 0);
  Picker(*this, job, states, count, uniforms).pick_routine(code_->routines[0], assignments);
}

template void Run<double>::pick(Job&, StateId*, std::size_t, const Uniforms&);
template void Run<Wide>::pick(Job&, StateId*, std::size_t, const Uniforms&);

}  // namespace sepset::exact
