#include "random_programs.hpp"

#include <cstdlib>
#include <numeric>

namespace orrery::testing {

unsigned setting(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? std::stoul(text) : otherwise;
}

std::vector<unsigned> chosen_seeds(unsigned count) {
  std::vector<unsigned> seeds(setting("ORRERY_RANDOM_PROGRAMS", count));
  std::iota(seeds.begin(), seeds.end(), setting("ORRERY_FIRST_SEED", 0));
  return seeds;
}

Session run_in(const Folder& folder, const std::string& program, const Options& options) {
  folder.write("included.src", "FUNCTION bell(z) = 1/(1 + z^2)\n");
  folder.write("map.asc", "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n-9999 4\n");
  Session session = Session::from_text(program, options, folder / "random.src");
  session.run();
  return session;
}

}  // namespace orrery::testing
