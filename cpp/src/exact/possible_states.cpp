// A set of states is a mask, with state s at bit s % 64 of word s / 64.
#include "exact/possible_states.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sepset/errors.hpp"

#if defined(_MSC_VER)
#include <intrin.h>
#endif

namespace sepset::exact {
namespace {

using Word = std::uint64_t;

int words_for(StateId states) { return (states + 63) / 64; }

int lowest_bit(Word word) {
#if defined(_MSC_VER)
  unsigned long bit;
  _BitScanForward64(&bit, word);
  return static_cast<int>(bit);
#else
  return __builtin_ctzll(word);
#endif
}

// One word of the states whose entries in a row are not zero.
Word mask_of_row(const double* row, StateId states, int word) {
  Word mask = 0;
  for (StateId state = std::min(states, 64 * word + 64); state-- > 64 * word;)
    mask = mask << 1 | (row[state] > 0);
  return mask;
}

class Propagator {
 public:
  Propagator(const Problem& problem, Span<const StateId> given, Job& job)
      : problem_(problem),
        job_(job),
        first_word_(problem.variables.size() + 1),
        first_use_(first_word_.size() + 1) {
    for (std::size_t v = 0; v < problem.variables.size(); ++v)
      first_word_[v + 1] = first_word_[v] + words_for(problem.variables[v].state_count);
    possible_.resize(first_word_.back()), supported_.resize(first_word_.back());
    for (std::size_t v = 0; v < problem.variables.size(); ++v) {
      const Variable& variable = problem.variables[v];
      if (variable.role == Role::given) {
        possible_[first_word_[v] + given[v] / 64] = Word{1} << given[v] % 64;
        continue;
      }
      for (std::uint32_t word = first_word_[v]; word + 1 < first_word_[v + 1]; ++word)
        possible_[word] = ~Word{0};
      possible_[first_word_[v + 1] - 1] = ~Word{0} >> (63 - (variable.state_count - 1) % 64);
    }
    for (const Axis& axis : problem.axes) ++first_use_[axis.variable + 2];
    std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
    uses_.resize(problem.axes.size());
    for (std::size_t f = 0; f < problem.factors.size(); ++f) {
      for (const Axis& axis : problem.axes_of(problem.factors[f]))
        uses_[first_use_[axis.variable + 1]++] = static_cast<FactorId>(f);
    }
  }

  // A factor without zeros counts as queued for ever, since it can rule nothing out.
  void propagate() {
    const std::size_t count = problem_.factors.size();
    std::vector<FactorId> ring(count + 1);
    std::vector<std::uint32_t> queued(count, 1);
    std::size_t head = 0, tail = 0;
    for (std::size_t f = 0; f < count; ++f)
      ring[tail] = static_cast<FactorId>(f), tail += !problem_.factors[f].positive;
    const auto enqueue_users = [&](VariableId v) {
      for (std::uint32_t use = first_use_[v]; use < first_use_[v + 1]; ++use) {
        ring[tail] = uses_[use];
        tail += !std::exchange(queued[uses_[use]], 1);
        tail = tail > count ? 0 : tail;
      }
    };
    for (; head != tail; head = head == count ? 0 : head + 1) {
      const Factor& factor = problem_.factors[ring[head]];
      const Span<const Axis> axes = problem_.axes_of(factor);
      const auto is_wide = [&](const Axis& axis) {
        return problem_.variables[axis.variable].state_count > 64;
      };
      if (axes.empty()) {
        if (!(factor.at(0) > 0)) throw ImpossibleEvidence();
      } else if (factor.row_masks && (possible_.size() == problem_.variables.size() ||
                                      std::none_of(axes.begin(), axes.end(), is_wide))) {
        revise<true>(factor, enqueue_users);
      } else {
        revise<false>(factor, enqueue_users);
      }
      queued[ring[head]] = 0;
      if (++work_ > work_between_polls) work_ = 0, job_.poll();
    }
  }

  StateLists lists() const {
    StateLists lists{std::vector<std::uint32_t>(first_word_.size()), {}};
    lists.states.reserve(4 * possible_.size());
    for (std::size_t v = 0; v + 1 < first_word_.size(); ++v) {
      for (std::uint32_t word = first_word_[v]; word < first_word_[v + 1]; ++word) {
        for (Word left = possible_[word]; left; left &= left - 1)
          lists.states.push_back(static_cast<StateId>(64 * (word - first_word_[v])) + lowest_bit(left));
      }
      lists.first[v + 1] = static_cast<std::uint32_t>(lists.states.size());
    }
    return lists;
  }

 private:
  static constexpr std::size_t work_between_polls = 1 << 14;

  // An axis, with its stride in rows. The first level is the last axis, along which each row runs.
  struct Level {
    VariableId variable;
    int words;
    const Word* possible;
    Word* supported;
    std::size_t stride;
  };

  // `plain` is the common case, compiled on its own: the rows have masks, and every set is one word.
  template <bool plain, class Changed>
  void revise(const Factor& factor, Changed&& changed) {
    if (levels_.size() < factor.axis_count) levels_.resize(factor.axis_count);
    const auto level_of = [&](VariableId v, std::size_t stride) {
      return Level{v, static_cast<int>(first_word_[v + 1] - first_word_[v]), &possible_[first_word_[v]],
                   &supported_[first_word_[v]], stride};
    };
    const Span<const Axis> axes = problem_.axes_of(factor);
    Level* last = levels_.data();
    *last = level_of(axes.back().variable, 0);
    std::size_t row = 0, stride = 1;
    for (std::size_t i = axes.size() - 1; i-- > 0;
         stride *= problem_.variables[axes[i].variable].state_count) {
      const Level& level = last[1] = level_of(axes[i].variable, stride);
      const Word states = *level.possible;
      const bool known = (plain || level.words == 1) && (states & (states - 1)) == 0;
      row += known ? lowest_bit(states) * stride : 0;
      last += !known;
    }
    if (!(last == levels_.data() ? meets<plain>(factor, *last, row) : scan<plain>(factor, last, row)))
      throw ImpossibleEvidence();
    for (const Level* level = levels_.data(); level <= last; ++level) {
      Word lost = 0;
      for (int word = 0; word < (plain ? 1 : level->words); ++word) {
        const Word kept = std::exchange(level->supported[word], 0);
        lost |= std::exchange(possible_[first_word_[level->variable] + word], kept) ^ kept;
      }
      if (lost) changed(level->variable);
    }
  }

  // Whether a row has a non-zero entry at a possible state.
  template <bool plain>
  bool meets(const Factor& factor, const Level& own, std::size_t row) {
    if (plain) {
      const Word found = factor.row_masks[row] & *own.possible;
      *own.supported |= found;
      return found != 0;
    }
    const StateId states = problem_.variables[own.variable].state_count;
    if (factor.source == Factor::Source::outcomes) {
      const StateId outcome = factor.outcomes[row];
      const Word found = own.possible[outcome / 64] & Word{1} << outcome % 64;
      own.supported[outcome / 64] |= found;
      return found != 0;
    }
    Word any = 0;
    for (int word = 0; word < own.words; ++word) {
      const Word mask = factor.row_masks ? factor.row_masks[row * own.words + word]
                                         : mask_of_row(factor.values + row * states, states, word);
      const Word found = mask & own.possible[word];
      own.supported[word] |= found, any |= found;
    }
    return any != 0;
  }

  // The same for all the rows that this level and those before it span.
  template <bool plain>
  bool scan(const Factor& factor, const Level* level, std::size_t row) {
    const bool innermost = level == &levels_[1];
    Word any = 0;
    for (int word = 0; word < (plain ? 1 : level->words); ++word) {
      const auto over_states = [&](auto&& is_alive) {
        Word found = 0;
        for (Word left = level->possible[word]; left; left &= left - 1) {
          const int bit = lowest_bit(left);
          found |= Word{is_alive(row + (64 * word + bit) * level->stride)} << bit;
        }
        return found;
      };
      Word found;
      if (innermost) {
        Word supported = 0;
        Level own = levels_[0];
        if (plain) own.supported = &supported;
        found = over_states([&](std::size_t at) { return meets<plain>(factor, own, at); });
        *levels_[0].supported |= supported;
      } else {
        found = over_states([&](std::size_t at) { return scan<plain>(factor, level - 1, at); });
      }
      level->supported[word] |= found, any |= found;
    }
    if (!plain && ++work_ > work_between_polls) work_ = 0, job_.poll();
    return any != 0;
  }

  const Problem& problem_;
  Job& job_;
  // Variable v's words start at first_word_[v]. `supported_` is all zero between revisions.
  std::vector<std::uint32_t> first_word_;
  std::vector<Word> possible_, supported_;
  // The factors that mention v are uses_[first_use_[v]] ... uses_[first_use_[v + 1] - 1].
  std::vector<std::uint32_t> first_use_;
  std::vector<FactorId> uses_;
  std::vector<Level> levels_;
  std::size_t work_ = 0;
};

}  // namespace

StateLists possible_states(const Problem& problem, Span<const StateId> given, Job& job) {
  Propagator propagator(problem, given, job);
  propagator.propagate();
  return propagator.lists();
}

ZeroIndex::ZeroIndex(const Network& network) : starts_(network.size(), not_indexed) {
  constexpr std::size_t most_words = 1 << 19;
  for (VariableId v = 0; v < network.size(); ++v) {
    const Cpt& cpt = network.cpt(v);
    if (cpt.kind != Cpt::Kind::table) continue;
    const std::size_t entries = cpt.rows * cpt.state_count;
    const auto zeros = std::count(cpt.values, cpt.values + entries, 0.0);
    if (zeros == 0) starts_[v] = no_zero;
    if (zeros == 0 || masks_.size() + cpt.rows * words_for(cpt.state_count) > most_words) continue;
    starts_[v] = static_cast<std::int32_t>(masks_.size());
    for (std::size_t row = 0; row < cpt.rows; ++row) {
      for (int word = 0; word < words_for(cpt.state_count); ++word)
        masks_.push_back(mask_of_row(cpt.row(row).data(), cpt.state_count, word));
    }
  }
}

}  // namespace sepset::exact
