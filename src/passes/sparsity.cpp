#include "passes/sparsity.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace orrery::passes {
namespace {

/// The states on which a number depends, in rising order.
class Sources {
 public:
  Sources() = default;
  explicit Sources(int state) : states_{state} {}

  void add(const Sources& other) {
    if (is_dense_) return;
    for (const int state : other.states_) {
      const auto place = std::ranges::lower_bound(states_, state);
      if (place == states_.end() || *place != state) states_.insert(place, state);
    }
    is_dense_ = other.is_dense_ || states_.size() > Sparsity::kLongestRow;
    if (is_dense_) states_ = std::vector<int>();
  }
  [[nodiscard]] bool is_dense() const { return is_dense_; }
  [[nodiscard]] const std::vector<int>& states() const { return states_; }

 private:
  std::vector<int> states_;
  bool is_dense_ = false;
};

/// Runs the tangent equations on sets of states instead of numbers.
class Tracer {
 public:
  Tracer(const Model& model, const Tangents& tangents) {
    for (std::size_t i = 0; i < tangents.size(); ++i) {
      if (tangents[i] != kConstant)
        sources_[tangents[i]].resize(std::max<std::size_t>(model.variables[i].size, 1));
    }
  }

  Sources& at(int tangent, std::size_t element) { return sources_.at(tangent)[element]; }

  void run(const ir::Assignment& equation) {
    if (!sources_.contains(equation.variable())) return;
    // A subscript that is computed during the run may name any element.
    Sources anywhere;
    std::vector<ir::Access> reads;
    equation.for_each_read([&](const ir::Node& node) {
      if (!sources_.contains(node.access.variable)) return;
      if (node.operands.empty()) return reads.push_back(node.access);
      for (const Sources& element : sources_[node.access.variable]) anywhere.add(element);
    });
    std::vector<Sources>& target = sources_[equation.variable()];
    const bool is_looked_up = !equation.target->operands.empty();
    for (std::int64_t k = 0; k < equation.extents[1]; ++k) {
      Sources sum = anywhere;
      for (std::int64_t i = 0; i < equation.extents[0]; ++i) {
        if (!equation.reduction && !is_looked_up) sum = anywhere;
        for (const ir::Access& read : reads) {
          if (read.reaches(i, k)) sum.add(at(read.variable, element(read, i, k)));
        }
        if (is_looked_up || (equation.reduction && i + 1 < equation.extents[0])) continue;
        Sources& written = target[element(equation.target->access, i, k)];
        if (equation.guard.is_true()) written = {};
        written.add(sum);
      }
      if (is_looked_up) std::ranges::for_each(target, [&](Sources& written) { written.add(sum); });
    }
  }

 private:
  static std::size_t element(const ir::Access& access, std::int64_t i, std::int64_t k) {
    return static_cast<std::size_t>(access.offset + access.strides[0] * i + access.strides[1] * k);
  }

  std::map<int, std::vector<Sources>> sources_;
};

std::vector<Sources> trace_rows(const Model& model, const TangentSlice& pass) {
  Tracer tracer(model, pass.tangents);
  int count = 0;
  for (const model::State& state : model.states) {
    for (std::size_t i = 0; i < std::max<std::size_t>(state.size, 1); ++i)
      tracer.at(pass.tangents[state.variable], state.offset + i) = Sources(count++);
  }
  for (const ir::Assignment& equation : pass.equations) tracer.run(equation);
  std::vector<Sources> rows;
  for (const model::State& state : model.states) {
    const int tangent = pass.tangents[state.rate];
    for (std::size_t i = 0; i < std::max<std::size_t>(state.size, 1); ++i) {
      rows.push_back(tangent == kConstant ? Sources() : std::move(tracer.at(tangent, i)));
      rows.back().add(Sources(static_cast<int>(rows.size()) - 1));
    }
  }
  return rows;
}

}  // namespace

Sparsity::Sparsity(const Model& model, const TangentSlice& pass) {
  std::vector<Sources> by_rows = trace_rows(model, pass);
  const auto size = static_cast<int>(by_rows.size());
  column_starts.resize(size + 1);
  for (int row = 0; row < size; ++row) {
    is_dense_row.push_back(by_rows[row].is_dense() ? 1 : 0);
    if (by_rows[row].is_dense()) by_rows[row] = Sources(row);
    for (const int column : by_rows[row].states()) ++column_starts[column + 1];
  }
  std::partial_sum(column_starts.begin(), column_starts.end(), column_starts.begin());
  rows.resize(column_starts.back());
  std::vector<int> next = column_starts;
  for (int row = 0; row < size; ++row) {
    for (const int column : by_rows[row].states()) rows[next[column]++] = row;
  }

  // Each column takes the first colour that no earlier column in any of its rows has.
  std::vector<int> colour_of(size);
  std::vector<int> barred_for(size, -1);
  for (int column = 0; column < size; ++column) {
    for (int entry = column_starts[column]; entry < column_starts[column + 1]; ++entry) {
      for (const int other : by_rows[rows[entry]].states()) {
        if (other < column) barred_for[colour_of[other]] = column;
      }
    }
    int& colour = colour_of[column];
    while (barred_for[colour] == column) ++colour;
    if (colour == std::ssize(colours)) colours.emplace_back();
    colours[colour].push_back(column);
  }
}

bool Sparsity::is_complete() const { return std::ranges::count(is_dense_row, 1) == 0; }

}  // namespace orrery::passes
