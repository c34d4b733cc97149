#include "model/packing.hpp"

#include <algorithm>
#include <cstring>

#include "model/builder.hpp"

namespace sepset {
namespace {

// The layout: this mark, the title, the number of variables, the name and states of each, then the parents
// and distribution of each. A text or list starts with its length. Pickles on disk have this layout, so
// another needs a mark of its own, and this one must still be read.
constexpr std::uint32_t layout_mark = 0x5e95e701;

struct Writer {
  const std::function<void(std::string_view)>& write;

  void count(std::size_t value) const {
    const auto narrow = static_cast<std::uint32_t>(value);
    write({reinterpret_cast<const char*>(&narrow), sizeof narrow});
  }
  template <class List>
  void list(const List& items) const {
    count(items.size());
    write({reinterpret_cast<const char*>(items.data()), items.size() * sizeof *items.data()});
  }
};

struct Reader {
  std::string_view rest;

  static void expect(bool holds) {
    if (!holds)
      throw ModelError("this pickle is damaged, or from a later release; keep models as .json files");
  }
  std::string_view take(std::size_t bytes) {
    expect(bytes <= rest.size());
    return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
  }
  std::size_t count() {
    std::uint32_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  std::string_view text() { return take(count()); }
  template <class T>
  std::vector<T>& list(std::vector<T>& items) {
    const std::string_view bytes = take(count() * sizeof(T));
    items.resize(bytes.size() / sizeof(T));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(items.data()));
    return items;
  }
};

}  // namespace

void pack(const Network& network, const std::function<void(std::string_view)>& write) {
  const Writer out{write};
  out.count(layout_mark);
  out.list(network.title());
  out.count(network.size());
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    out.list(network.name(variable));
    out.count(network.state_count(variable));
    for (const std::string& state : network.states(variable)) out.list(state);
  }
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    const Cpt& cpt = network.cpt(variable);
    out.list(network.parents(variable));
    out.count(static_cast<std::size_t>(cpt.kind));
    if (cpt.kind == Cpt::Kind::deterministic) {
      out.list(std::get<Deterministic>(network.node(variable).distribution).outcomes);
      continue;
    }
    out.list(Span<const double>(cpt.values, cpt.rows * cpt.state_count));
    if (cpt.kind == Cpt::Kind::table) continue;
    out.list(cpt.leak());
    out.count(cpt.strongest_first);
  }
}

Network unpack(std::string_view bytes, Job& job) {
  Reader in{bytes};
  in.expect(in.count() == layout_mark);
  const std::string_view title = in.text();
  NetworkBuilder builder(job);
  std::vector<std::string> states;
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.text();
    states.resize(std::min(in.count(), max_states));
    for (std::string& state : states) state = in.text();
    builder.declare(name, states);
  }
  std::vector<VariableId> parents;
  std::vector<double> table;
  for (VariableId variable = 0; variable < builder.size(); ++variable) {
    for (VariableId parent : in.list(parents)) in.expect(parent >= 0 && parent < builder.size());
    builder.link(variable, parents);
    const auto kind = static_cast<Cpt::Kind>(in.count());
    if (kind == Cpt::Kind::table) {
      const std::size_t entries = in.count();
      builder.define(variable, in.take(entries * sizeof(double)).data(), entries);
    } else if (Deterministic function; kind == Cpt::Kind::deterministic) {
      in.list(function.outcomes);
      builder.define(variable, function);
    } else {
      builder.define(variable, NoisyMax{in.list(table), in.list(table), in.count() != 0});
    }
  }
  in.expect(in.rest.empty());
  return builder.finish(std::string(title));
}

}  // namespace sepset
