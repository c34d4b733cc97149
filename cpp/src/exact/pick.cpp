// Walks down the dtree and chooses each cutset's states given its context: the best ones, or a draw.
#include <algorithm>
#include <numeric>
#include <type_traits>

#include "exact/run.hpp"

namespace sepset::exact {

template <class Number>
class Run<Number>::Picker {
 public:
  Picker(Run& run, Job& job, StateId* states, std::size_t count, const Uniforms& uniforms)
      : run_(run),
        code_(*run.code_),
        job_(job),
        states_(states),
        count_(count),
        uniforms_(uniforms),
        chosen_(count) {}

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
    positions.resize(assignments.size());
    std::fill(positions.begin(), positions.end(), Position{});
    for (std::size_t i = 0; code_.cases > 1 && i < assignments.size(); ++i) {
      const std::size_t which_case = assignments[i] % code_.cases;
      positions[i].a += pick.a_per_case * which_case, positions[i].b += pick.b_per_case * which_case;
    }
    for (std::uint32_t k = 0; k < pick.known_axes; ++k) {
      const Pick::Axis axis = code_.pick_axes[pick.first_axis + pick.free_axes + k];
      const StateId* const known = column(axis.variable);
      for_each(assignments, [&](std::size_t i, std::size_t assignment) {
        positions[i].a += known[assignment] * axis.a, positions[i].b += known[assignment] * axis.b;
      });
    }
  }

  void draw(std::size_t count) {
    draws_.resize(count);
    uniforms_(draws_);
  }

  std::uint32_t state_count(const Pick::Axis& axis) const {
    return run_.program_.problem().variables[axis.variable].state_count;
  }

  // The position of each joint state of the axes, the first of them fastest.
  void enumerate(Span<const Pick::Axis> axes, std::vector<Position>& positions) const {
    positions.clear(), positions.push_back({0, 0});
    for (const Pick::Axis& axis : axes) {
      for (std::size_t i = 0, copies = positions.size() * (state_count(axis) - 1); i < copies; ++i)
        positions.push_back({positions[i].a + axis.a, positions[i].b + axis.b});
    }
  }

  // Calls use(i, assignments[i]) for each. Most lists are whole, and then the loop can be vectorised.
  template <class Use>
  void for_each(const std::vector<std::uint32_t>& assignments, Use use) const {
    const std::size_t size = assignments.size();
    if (size == count_) {
      for (std::size_t i = 0; i < size; ++i) use(i, i);
    } else {
      for (std::size_t i = 0; i < size; ++i) use(i, assignments[i]);
    }
  }

  // Calls use(j, the weight of option j) for each, in the context at this position.
  template <class Use>
  void weigh_options(const Pick& pick, Position context, Use use) const {
    const auto a = reader(pick.a, run_.arena_.get()) + context.a,
               b = reader(pick.b, run_.arena_.get()) + context.b;
    for (std::size_t j = 0; j < options_.size(); ++j) use(j, a[options_[j].a] * b[options_[j].b]);
  }

  void add_up_options(const Pick& pick, Position context, Number* totals) const {
    Number total{};
    weigh_options(pick, context, [&](std::size_t j, Number weight) { totals[j] = total += weight; });
  }

  // The first running total above the threshold; one that has reached the total is never passed.
  template <class Count>
  static std::uint32_t option_at(double uniform, const Number* totals, Count options) {
    const Number total = totals[options - 1], threshold = total * Number(uniform);
    std::uint32_t chosen = 0;
    for (std::size_t j = 0; j + 1 < options; ++j)
      chosen += int{!(threshold < totals[j])} & int{totals[j] < total};
    return chosen;
  }

  void choose_best(const Pick& pick, const std::vector<std::uint32_t>& assignments) {
    locate(pick, assignments, positions_);
    for (std::size_t i = 0; i < assignments.size(); ++i) {
      Number most{};
      std::size_t best = 0;
      weigh_options(pick, positions_[i], [&](std::size_t j, Number weight) {
        if (weight > most) most = weight, best = j;
      });
      chosen_[i] = static_cast<std::uint32_t>(best);
    }
  }

  void draw_in_own_contexts(const Pick& pick, const std::vector<std::uint32_t>& assignments) {
    locate(pick, assignments, positions_);
    totals_.resize(options_.size());
    for (std::size_t i = 0; i < assignments.size(); ++i) {
      add_up_options(pick, positions_[i], totals_.data());
      chosen_[i] = option_at(draws_[i], totals_.data(), options_.size());
    }
  }

  bool repays_sharing(Span<const Pick::Axis> known, std::size_t draws) const {
    std::size_t contexts = 1;
    for (const Pick::Axis& axis : known) contexts = std::min(contexts * state_count(axis), draws);
    return code_.cases == 1 && contexts < draws && contexts * options_.size() <= most_shared_totals;
  }

  // Where draws outnumber the contexts, each context's running totals are found once.
  void draw_in_shared_contexts(const Pick& pick, Span<const Pick::Axis> known,
                               const std::vector<std::uint32_t>& assignments) {
    enumerate(known, positions_);
    totals_.resize(positions_.size() * options_.size());
    for (std::size_t row = 0; row < positions_.size(); ++row)
      add_up_options(pick, positions_[row], &totals_[row * options_.size()]);
    // Each entry is first where its context's totals start.
    std::uint32_t* const chosen = chosen_.data();
    std::fill_n(chosen, assignments.size(), 0);
    auto stride = static_cast<std::uint32_t>(options_.size());
    for (const Pick::Axis& axis : known) {
      for_each(assignments, [=, states = column(axis.variable)](std::size_t i, std::size_t assignment) {
        chosen[i] += states[assignment] * stride;
      });
      stride *= state_count(axis);
    }
    const auto draw_among = [&](auto options) {
      for (std::size_t i = 0; i < assignments.size(); ++i)
        chosen[i] = option_at(draws_[i], &totals_[chosen[i]], options);
    };
    if (options_.size() == 2) return draw_among(std::integral_constant<std::size_t, 2>());
    if (options_.size() == 3) return draw_among(std::integral_constant<std::size_t, 3>());
    if (options_.size() == 4) return draw_among(std::integral_constant<std::size_t, 4>());
    draw_among(options_.size());
  }

  void pick_cutset(const Pick& pick, const std::vector<std::uint32_t>& assignments) {
    const Span<const Pick::Axis> free(&code_.pick_axes[pick.first_axis], pick.free_axes),
        known(free.end(), pick.known_axes);
    enumerate(free, options_);
    if (pick.maximise) {
      choose_best(pick, assignments);
    } else {
      draw(assignments.size());
      repays_sharing(known, assignments.size()) ? draw_in_shared_contexts(pick, known, assignments)
                                                : draw_in_own_contexts(pick, assignments);
    }

    std::uint32_t* const chosen = chosen_.data();
    for (const Pick::Axis& axis : free.subspan(0, free.size() - 1)) {
      for_each(assignments, [=, states = column(axis.variable), count = state_count(axis)](
                                std::size_t i, std::size_t assignment) {
        const std::uint32_t option = chosen[i];
        states[assignment] = static_cast<StateId>(option % count), chosen[i] = option / count;
      });
    }
    for_each(assignments, [=, states = column(free.back().variable)](std::size_t i, std::size_t assignment) {
      states[assignment] = static_cast<StateId>(chosen[i]);
    });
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

  static constexpr std::size_t work_between_polls = 1 << 20, most_shared_totals = 1 << 14;

  Run& run_;
  const Code& code_;
  Job& job_;
  StateId* const states_;
  const std::size_t count_;
  const Uniforms& uniforms_;
  std::vector<Position> options_, positions_;
  std::vector<Number> totals_;
  std::vector<double> draws_;
  // Indexed like the assignments: the option that each takes.
  std::vector<std::uint32_t> chosen_;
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
