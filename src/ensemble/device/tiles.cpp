#include "ensemble/device/tiles.hpp"

#include <algorithm>

namespace orrery::ensemble {
namespace {

constexpr std::size_t kTile = Groups::kTile;

}  // namespace

void Tiles::preset(const implicit::SolverCode& solver, const opencl::Device& device,
                   const opencl::Kernel& fill_tiles) {
  for (const auto [variable, line, size] : layout_.parts()) {
    const std::ptrdiff_t number = variable - std::ssize(solver.kernel().storage);
    if (number < 0) continue;
    std::vector<double> contents = solver.buffers[number].contents;
    contents.resize(size * kTile);
    const opencl::Buffer pattern = device.allocate(contents.size());
    queue_.write(std::span(contents), pattern);
    queue_.launch(fill_tiles, count_ * kTile, pattern, size, buffer_, tile_size(), line);
  }
}

std::vector<std::size_t> Tiles::find(integrators::Status status, std::size_t count) const {
  constexpr std::size_t kWidth = (TileLayout::kStatus + 1) * kTile;
  std::vector<double> heads(count * kWidth);
  queue_.read_rows(buffer_, tile_size(), heads.data(), kWidth, kWidth, count);
  std::vector<std::size_t> found;
  for (std::size_t tile = 0; tile < count; ++tile) {
    const std::span statuses(&heads[tile * kWidth + TileLayout::kStatus * kTile], kTile);
    if (std::ranges::count(statuses, static_cast<double>(status)) > 0) found.push_back(tile);
  }
  return found;
}

template <class Visit>
void Tiles::for_each_line(const integrators::Arena& arena, Visit visit) {
  const auto visit_all = [&](int variable, std::size_t start, std::size_t size) {
    for (std::size_t element = 0; element < size && start < lines_.size(); ++element)
      visit(&arena.at(variable, 0, element), &lines_[start + element * kTile]);
  };
  // The arena has no place for the solver's own variables.
  for (const auto [variable, line, size] : layout_.parts()) {
    if (variable >= 0 && variable < std::ssize(arena.kernel().storage))
      visit_all(variable, line * kTile, size);
  }
  for (std::size_t probe = 0; probe < probes_.size(); ++probe)
    visit_all(probes_[probe].history, history(probe), rows_);
}

void Tiles::read(std::size_t tile, const integrators::Arena& arena, bool only_scalars) {
  lines_.resize(only_scalars ? layout_.scalar_lines() * kTile : tile_size());
  queue_.read(buffer_, tile * tile_size(), std::span(lines_));
  for_each_line(arena, [](double* lanes, const double* line) { std::copy_n(line, kTile, lanes); });
}

void Tiles::write(std::size_t tile, const integrators::Arena& arena) {
  for_each_line(arena, [](const double* lanes, double* line) { std::copy_n(lanes, kTile, line); });
  queue_.write(std::span(lines_), buffer_, tile * tile_size());
}

}  // namespace orrery::ensemble
