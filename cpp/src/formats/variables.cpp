#include "formats/variables.hpp"

#include "model/names.hpp"
#include "sepset/network.hpp"

namespace sepset::formats {

std::vector<std::string> numbered_states(std::size_t count) {
  std::vector<std::string> states(count);
  for (std::size_t i = 0; i < count; ++i) states[i] = std::to_string(i);
  return states;
}

std::vector<std::string> level_states(const std::vector<std::string>& levels, bool intervals) {
  if (!intervals) return levels;
  std::vector<std::string> states;
  for (std::size_t i = 1; i < levels.size(); ++i) states.push_back(levels[i - 1] + " to " + levels[i]);
  return states;
}

std::string influence_diagram(std::string_view name, std::string_view kind) {
  return quote(name) + " is a " + std::string(kind) +
         " node, so this is an influence diagram; sepset reads only chance nodes";
}

std::string continuous_node(std::string_view name) {
  return quote(name) + " is a continuous node; sepset reads only discrete ones";
}

std::size_t read_discrete_type(Tokenizer& in, std::string_view name) {
  if (in.at("continuous")) in.refuse_at(in.position(), continuous_node(name));
  in.expect("discrete");
  in.expect('[');
  const std::size_t count = in.count(max_states, "a number of states");
  in.expect(']');
  return count;
}

}  // namespace sepset::formats
