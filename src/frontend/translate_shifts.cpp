// Shifted vectors and matrices. A shift is a sum of reads, each of which is 0 outside a window of its own.

#include <fmt/core.h>

#include <algorithm>

#include "frontend/translator.hpp"

namespace orrery::frontend {
namespace {

using syntax::Error;

enum class Edge { Zero, Periodic, NoFlux };

constexpr std::array<std::pair<std::string_view, Edge>, 4> kEdges = {{{"periodic", Edge::Periodic},
                                                                      {"wrap", Edge::Periodic},
                                                                      {"noflux", Edge::NoFlux},
                                                                      {"reflect", Edge::NoFlux}}};

/// Each element beyond a no-flux edge is a read of its own.
constexpr std::int64_t kFarthestReflection = 32;

std::optional<Edge> edge_named(const syntax::Expr& word) {
  const auto* found = std::ranges::find(kEdges, word.name, &std::pair<std::string_view, Edge>::first);
  return word.kind == syntax::Expr::Kind::Name && found != kEdges.end() ? std::optional(found->second)
                                                                        : std::nullopt;
}

/// The passes [begin, end) of an axis read the element `distance` further on.
struct Window {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t distance;
};

std::int64_t modulo(std::int64_t x, std::int64_t period) { return (x % period + period) % period; }

std::vector<Window> windows_of(std::int64_t shift, std::int64_t size, Edge edge) {
  std::vector<Window> windows;
  const auto add = [&](std::int64_t distance) {
    if (std::abs(distance) < size)
      windows.push_back({std::max<std::int64_t>(0, -distance), std::min(size, size - distance), distance});
  };
  if (edge == Edge::Periodic) {
    add(modulo(shift, size));
    add(modulo(shift, size) - size);
    return windows;
  }
  add(shift);
  if (edge == Edge::Zero) return windows;
  // The mirror stands half a cell beyond the last element, so that nothing diffuses through it.
  for (std::int64_t outside = 0; outside < std::min(std::abs(shift), size); ++outside) {
    const std::int64_t i = shift < 0 ? outside : size - 1 - outside;
    const std::int64_t place = modulo(i + shift, 2 * size);
    windows.push_back({i, i + 1, std::min(place, 2 * size - 1 - place) - i});
  }
  return windows;
}

bool is_laid_out(const Operand& array) {
  const ir::Node& node = array.value.node();
  return node.kind == ir::Node::Kind::Read && node.operands.empty() && !node.access.is_shifted() &&
         node.access.strides == array.dense(0).strides;
}

Expr read_through(const Operand& array, const Window& rows, const Window& columns) {
  ir::Access access = array.value->access;
  access.offset += rows.distance * access.strides[0] + columns.distance * access.strides[1];
  access.begin = rows.begin;
  access.column_begin = columns.begin;
  if (rows.end < array.extents[0]) access.end = rows.end;
  if (columns.end < array.extents[1]) access.column_end = columns.end;
  return Expr::read(access);
}

}  // namespace

Operand Translator::shifted(const syntax::Expr& expr) {
  constexpr std::string_view kForms =
      "write x{k} or T{i, k}, perhaps with the kind of edge: x{k; periodic} or T{i, k; noflux}";
  const auto argument = arguments_.find(expr.name);
  Operand declared = argument != arguments_.end() ? argument->second : array_or_signal(expr);
  if (declared.rank == 0) throw Error(expr.where, fmt::format("'{}' is a number, not an array", expr.name));
  if (!is_laid_out(declared)) declared = stored(declared);
  model_.variables[declared.value->access.variable].columns = 0;  // So it stays row by row
  std::span<const syntax::Expr> distances = expr.operands;
  const syntax::Expr& last = distances.back();
  // No word is reserved: where a distance may stand, a variable is one.
  const bool may_be_distance =
      std::ssize(distances) <= declared.rank &&
      (workspace_.find(last.name) != nullptr || arguments_.contains(last.name) || block_name(last));
  const Edge edge =
      distances.size() > 1 && !may_be_distance ? edge_named(last).value_or(Edge::Zero) : Edge::Zero;
  if (edge != Edge::Zero) distances = distances.first(distances.size() - 1);
  if (std::ssize(distances) > declared.rank) {
    throw Error(distances[declared.rank].where,
                fmt::format("'{}' is {}, so '{}' is neither a shift nor a kind of edge", expr.name,
                            declared.describe(), to_string(distances[declared.rank])),
                std::string(kForms));
  }
  if (edge != Edge::Zero && std::ssize(distances) < declared.rank)
    throw Error(expr.where, fmt::format("'{}' is a matrix, and needs two shifts", expr.name),
                std::string(kForms));

  ir::Access elements = declared.value->access;
  elements.strides = {1, 0};
  const Operand flat{Expr::read(elements), 1, {static_cast<std::int64_t>(declared.size()), 1}};
  const Operand& array = distances.size() == 1 ? flat : declared;
  const double farthest = edge == Edge::NoFlux ? kFarthestReflection : 1e15;
  std::array<std::vector<Window>, 2> windows = {{{}, {{0, 1, 0}}}};
  for (std::size_t axis = 0; axis < distances.size(); ++axis) {
    const double shift =
        setting(distances[axis], "the shift", -farthest, farthest, false).number().value_or(0);
    windows[axis] = windows_of(static_cast<std::int64_t>(shift), array.extents[axis], edge);
  }
  std::optional<Expr> sum;
  for (const Window& rows : windows[0]) {
    for (const Window& columns : windows[1]) {
      const Expr part = read_through(array, rows, columns);
      sum = sum ? *sum + part : part;
    }
  }
  return array.with(sum.value_or(0.0));
}

}  // namespace orrery::frontend
