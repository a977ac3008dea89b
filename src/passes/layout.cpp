#include "passes/layout.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ir/loops.hpp"

namespace orrery::passes {

void choose_matrix_layouts(Model& model) {
  constexpr std::size_t kLine = 8;  // Doubles in a cache line
  if (std::ranges::none_of(model.variables, [](const Variable& array) { return array.columns > 1; })) return;
  std::vector<char> is_swept(model.variables.size());
  // Less those along columns. It goes by shape, so that matrices which are added together are laid out alike.
  std::map<std::pair<std::size_t, std::size_t>, int> sums_along_rows;
  // A shifted matrix stays row by row, and so must those that it is combined with.
  std::set<std::size_t> shifted_sizes;
  for (const Equation& equation : model.equations) {
    const auto note = [&](const ir::Node& node) {
      if (node.access.is_shifted() && equation.extents[1] > 1 && !equation.reduction)
        shifted_sizes.insert(static_cast<std::size_t>(equation.extents[0] * equation.extents[1]));
      if (node.access.strides[0] == 0 || node.access.strides[1] == 0) return;
      is_swept[node.access.variable] = 1;
      const Variable& matrix = model.variables[node.access.variable];
      if (equation.reduction)
        sums_along_rows[{matrix.size, matrix.columns}] += node.access.strides[0] == 1 ? 1 : -1;
    };
    equation.for_each_read(note);
    note(equation.target.node());
  }
  for (std::size_t i = 0; i < is_swept.size(); ++i) {
    Variable& matrix = model.variables[i];
    if (is_swept[i] == 0 || matrix.per_lane || matrix.columns < 2 || matrix.size == matrix.columns) continue;
    if (shifted_sizes.contains(matrix.size)) continue;
    const std::size_t rows = matrix.size / matrix.columns;
    // The longer side goes along the lanes. If that is a close call, it is better for a product's results to
    // lie side by side, which saves adding up the lanes of each.
    const bool suits_product = sums_along_rows[{matrix.size, matrix.columns}] > 0 &&
                               matrix.size <= ir::kCachedElements && rows >= 4 && 2 * rows >= matrix.columns;
    const bool by_columns = rows > matrix.columns || suits_product;
    const std::size_t length = by_columns ? rows : matrix.columns;
    const std::size_t pitch = length < 4 ? length : (length + kLine - 1) / kLine * kLine;
    if (pitch == length && !by_columns) continue;
    matrix.layout = by_columns ? std::array<std::size_t, 2>{1, pitch} : std::array<std::size_t, 2>{pitch, 1};
    matrix.size = pitch * (matrix.size / length);
  }
  model.rewrite(ir::Rewriter([&](const Expr& expr) {
    if (!expr->reads_memory() || !model.variables[expr->access.variable].layout) return expr;
    const Variable& matrix = model.variables[expr->access.variable];
    const auto columns = static_cast<std::int64_t>(matrix.columns);
    const auto [row_stride, column_stride] = *matrix.layout;
    ir::Access access = expr->access;
    for (std::int64_t* distance :
         {&access.offset, access.strides.data(), &access.strides[1], &access.lookup_stride}) {
      *distance =
          static_cast<std::int64_t>(*distance / columns * row_stride + *distance % columns * column_stride);
    }
    return with_access(expr, access);
  }));
}

void pack_states(Model& model, std::size_t most_apart) {
  const auto is_scalar = [](const model::State& state) { return state.size == 0; };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(model.states, is_scalar));
  if (count <= most_apart) return;
  const model::State all{.variable = model.add("states", Variable::Lifetime::Run, count),
                         .size = count,
                         .rate = model.add("rates", Variable::Lifetime::Run, count),
                         .where = model.where};
  std::int64_t position = 0;
  for (const model::State& state : model.states) {
    if (!is_scalar(state)) continue;
    model.variables[all.variable].per_lane = model.variables[all.rate].per_lane =
        model.variables[state.variable].per_lane;
    model.variables[state.variable].where = state.where;
    model.packed[state.variable] = {.variable = all.variable, .offset = position};
    model.packed[state.rate] = {.variable = all.rate, .offset = position++};
  }
  std::erase_if(model.states, is_scalar);
  model.states.push_back(all);
  model.rewrite(ir::Rewriter([&](const Expr& expr) {
    const auto place = expr->reads_memory() ? model.packed.find(expr->access.variable) : model.packed.end();
    return place != model.packed.end() ? Expr::read(place->second) : expr;
  }));
}

}  // namespace orrery::passes
