#include "blocks/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace orrery::blocks {

std::string Constraints::names() const {
  std::string list;
  for (const Unknown& unknown : unknowns) list += (list.empty() ? "" : ", ") + unknown.name;
  return list;
}

std::vector<Equation> placeholders_of(Constraints& constraints, const Model& model, Equation::Timing timing) {
  std::vector<Expr> reads;
  std::int64_t unknowns = 0;
  std::int64_t equations = 0;
  for (const Constraints::Unknown& unknown : constraints.unknowns) {
    reads.insert(reads.end(), {unknown.start.target, unknown.start.value});
    unknowns += unknown.start.extents[0] * unknown.start.extents[1];
  }
  for (const Constraints::Residual& residual : constraints.residuals) {
    reads.push_back(Expr::read(residual.variable));
    equations +=
        std::max<std::int64_t>(static_cast<std::int64_t>(model.variables[residual.variable].size), 1);
  }
  if (unknowns != equations) {
    throw syntax::Error(constraints.where,
                        fmt::format("this `solve` has {} unknown{}, but {} equation{}", unknowns,
                                    unknowns == 1 ? "" : "s", equations, equations == 1 ? "" : "s"),
                        "it needs one equation for each; an array counts by its elements");
  }
  // A shallow tree, whose root is a node of its own even for one equation.
  for (std::size_t i = 0; i + 1 < reads.size(); i += 2) reads.push_back(reads[i] + reads[i + 1]);
  constraints.placeholder = -reads.back();
  std::vector<Equation> placeholders;
  for (const Constraints::Unknown& unknown : constraints.unknowns) {
    Equation& added =
        placeholders.emplace_back(model::equation(unknown.start.target, constraints.placeholder, 0, timing));
    added.extents = unknown.start.extents;
    added.where = constraints.where;
  }
  return placeholders;
}

const Constraints* constraints_of(const Equation& equation, std::span<const Constraints> all) {
  const auto found =
      std::ranges::find_if(all, [&](const Constraints& one) { return one.placeholder.is(equation.value); });
  return found != all.end() ? &*found : nullptr;
}

std::vector<std::size_t> match(const std::vector<std::vector<std::size_t>>& rows, std::size_t columns) {
  const std::size_t nobody = rows.size();
  std::vector<std::size_t> column_of(rows.size(), columns);
  std::vector<std::size_t> row_of(columns, nobody);
  std::vector<std::size_t> reached_from(columns);
  std::vector<std::size_t> searcher(columns, nobody);
  const auto find_free_column = [&](std::size_t root) {
    std::vector<std::size_t> open = {root};
    for (std::size_t next = 0; next < open.size(); ++next) {
      for (const std::size_t column : rows[open[next]]) {
        if (std::exchange(searcher[column], root) == root) continue;
        reached_from[column] = open[next];
        if (row_of[column] == nobody) return column;
        open.push_back(row_of[column]);
      }
    }
    return columns;
  };
  for (std::size_t root = 0; root < rows.size(); ++root) {
    for (std::size_t column = find_free_column(root); column != columns;) {
      const std::size_t row = row_of[column] = reached_from[column];
      column = std::exchange(column_of[row], column);
    }
  }
  return column_of;
}

}  // namespace orrery::blocks
