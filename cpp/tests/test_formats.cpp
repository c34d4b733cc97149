#include <fstream>
#include <random>
#include <system_error>

#include "check.hpp"
#include "sepset/errors.hpp"
#include "sepset/formats.hpp"

using namespace sepset;
namespace fs = std::filesystem;

int main() {
  const fs::path folder = fs::temp_directory_path() / ("sepset-" + std::to_string(std::random_device()()));
  fs::create_directory(folder);

  const Network asia = example("asia");
  for (const char* name : {"asia.bif", "asia.NET", "asia.uai", "asia.json"}) {
    save(example("six"), folder / name);
    save(asia, folder / name);
    const Network found = load(folder / name);
    CHECK(found.size() == asia.size());
    for (VariableId variable = 0; variable < asia.size(); ++variable) {
      CHECK(found.table(variable) == asia.table(variable));
    }
  }

  save(umbrella_example(), folder / "umbrella.json");
  CHECK(serialize(load_dynamic(folder / "umbrella.json")) == serialize(umbrella_example()));
  CHECK_THROWS(ModelError, load(folder / "umbrella.json"));
  CHECK_THROWS(ModelError, load_dynamic(folder / "asia.json"));

  CHECK_THROWS(ModelError, save(Network({{"a b", {"x"}, {}, Table{{1}}}}), folder / "asia.NET"));
  CHECK(load(folder / "asia.NET").size() == asia.size());
  CHECK_THROWS(ModelError, save(asia, folder / "asia.dne"));
  save(asia, folder / "asia.xdsl");
  CHECK_THROWS(ModelError, load(folder / "asia.xdsl"));
  CHECK_THROWS(ParseError, load(folder / "asia.bif", Format::net));
  CHECK_THROWS(std::system_error, load(folder / "missing.bif"));
  CHECK_THROWS(std::system_error, save(asia, folder / "missing" / "asia.bif"));

  std::ofstream(folder / "asia.evid") << "2\n1 6 0\n2 0 1 3 0\n";
  CHECK(load_evidence(folder / "asia.evid") == (std::vector<ObservedStates>{{{6, 0}}, {{0, 1}, {3, 0}}}));

  std::string endless = "bnet n { visual ";
  while (endless.size() < 1 << 26) endless += "x x x x x x x x ";
  const Control impatient{0, [](double) { throw std::range_error("stop"); }};
  CHECK_THROWS(std::range_error, parse(endless, Format::dne, "<text>", impatient));

  CHECK(std::distance(fs::directory_iterator(folder), fs::directory_iterator()) == 7);
  fs::remove_all(folder);
}
