// Any file gets a located error, or is a grid that reads back alike once it is written.

#include "io/grid.hpp"

#include <optional>

#include "io/data_file.hpp"
#include "target.hpp"

namespace orrery::fuzz {
namespace {

io::Grid load(const std::filesystem::path& file) {
  static const syntax::Source program{"fuzz.src", "GRID g = 'grid.asc'"};
  return io::read_grid(io::read_data_file(file, {&program, 1, 1}));
}

std::optional<io::Grid> load_if_valid(const std::filesystem::path& file) {
  try {
    return load(file);
  } catch (const syntax::Error& error) {
    require(error.line > 0, "an error has a place", error.what());
    return std::nullopt;
  }
}

void check(const std::string& text) {
  const std::filesystem::path path = Scratch::write("grid.asc", text);
  const std::optional<io::Grid> grid = load_if_valid(path);
  if (!grid) return;
  std::filesystem::remove(path);
  io::AtomicFile file(path, {});
  io::write_grid(file, grid->map, grid->values);
  file.commit();
  const io::Grid copy = load(path);
  const std::string difference = grid->map.difference(copy.map);
  require(difference.empty() && copy.values == grid->values, "a grid reads back alike", difference);
}

}  // namespace
}  // namespace orrery::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  orrery::fuzz::check(orrery::fuzz::text_of(data, size));
  return 0;
}
