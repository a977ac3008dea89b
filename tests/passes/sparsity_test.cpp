#include "passes/sparsity.hpp"

#include <gmock/gmock.h>

namespace orrery::passes {
namespace {

using ::testing::ElementsAre;

/// A model whose one state is the array `u`.
class Grid {
 public:
  explicit Grid(std::size_t size) : size_(size), u_(add(size)), rate_(add(size)) {
    model_.states.push_back({.variable = u_, .size = size, .rate = rate_});
  }

  int add(std::size_t size) { return model_.add("grid", Variable::Lifetime::Run, size); }
  [[nodiscard]] int u() const { return u_; }

  [[nodiscard]] Expr shifted(int variable, std::int64_t shift) const {
    return Expr::read({.variable = variable,
                       .offset = shift,
                       .strides = {1, 0},
                       .begin = std::max<std::int64_t>(-shift, 0),
                       .end = static_cast<std::int64_t>(size_) - shift});
  }

  Equation& assign(int variable, const Expr& value) {
    return model_.equations.emplace_back(
        model::equation(model_.whole(variable), value, size_, Equation::Timing::Continuous));
  }

  Sparsity sparsity_with_rate(const Expr& rate) {
    assign(rate_, rate);
    const auto declare = [&](int variable) { return add(model_.variables[variable].size); };
    Tangents seeds(model_.variables.size(), kConstant);
    seeds[u_] = declare(u_);
    Slice pass;
    for (const Equation& equation : model_.equations) pass.push_back(&equation);
    return {model_, differentiate(model_, pass, seeds, declare)};
  }

 private:
  Model model_;
  std::size_t size_;
  int u_;
  int rate_;
};

TEST(Sparsity, FollowsAStencilThroughAnIntermediateArray) {
  Grid grid(5);
  const int flux = grid.add(5);
  grid.assign(flux, sin(grid.shifted(grid.u(), 1) - grid.shifted(grid.u(), 0)));
  const Sparsity sparsity = grid.sparsity_with_rate(grid.shifted(flux, 0) - grid.shifted(flux, -1));
  EXPECT_THAT(sparsity.column_starts, ElementsAre(0, 2, 5, 8, 11, 13));
  EXPECT_THAT(sparsity.rows, ElementsAre(0, 1, 0, 1, 2, 1, 2, 3, 2, 3, 4, 3, 4));
  EXPECT_THAT(sparsity.colours, ElementsAre(ElementsAre(0, 3), ElementsAre(1, 4), ElementsAre(2)));
}

TEST(Sparsity, IgnoresWhatOnlyAComparisonReads) {
  Grid grid(3);
  EXPECT_THAT(grid.sparsity_with_rate(indicator(grid.shifted(grid.u(), 1) > 0.0)).rows, ElementsAre(0, 1, 2));
}

TEST(Sparsity, LeavesOutRowsThatReadALongSum) {
  Grid grid(2 * Sparsity::kLongestRow);
  const int sum = grid.add(0);
  grid.assign(sum, grid.shifted(grid.u(), 0)).reduction = ir::Op::Add;
  const Sparsity sparsity = grid.sparsity_with_rate(Expr::read(sum));
  EXPECT_FALSE(sparsity.is_complete());
  EXPECT_EQ(sparsity.colours.size(), 1);
}

}  // namespace
}  // namespace orrery::passes
