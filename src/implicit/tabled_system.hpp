#pragma once

#include <optional>

#include "implicit/array_system.hpp"

namespace orrery::implicit {

/// A System of rosenbrock.hpp for replicas of a large sparse model. Each lane has a matrix of its own, and
/// all go through the same tables of operations.
class TabledSystem : public ArraySystem {
 public:
  explicit TabledSystem(SolverCode& code);

  /// Not if the Jacobian or its factors are too full. Nothing else may then be used.
  [[nodiscard]] bool is_sparse() const { return elimination_.has_value(); }

  void rates(const Number& t, const Vector& y, const Vector& f) const;
  /// A retry takes J again, as other lanes are at a new point by then.
  [[nodiscard]] std::optional<Vector> linearise(const Number& t, const Vector& y, const Vector& f,
                                                const Number& is_retry) const;
  /// With the J of the last linearisation.
  void times_jacobian(const Number& t, const Vector& y, const Vector& x, const Vector& product) const;
  /// Always true. A pivot of 0 gives solutions that are not finite.
  [[nodiscard]] Number factor(const Number& gamma) const;
  void solve(const Vector& x) const;

 private:
  using Row = std::array<Number, 4>;

  /// Rows of up to four whole numbers, in `tables_`.
  struct Table {
    std::size_t start = 0;
    std::size_t rows = 0;
  };

  bool plan_partials();
  void plan_colours();
  void plan_factors(std::span<const Elimination::Position> positions, std::span<const int> places);
  template <class Rows, class Columns>
  Table add_table(const Rows& rows, Columns columns_of);
  [[nodiscard]] Row row_of(const Table& table, const Number& i) const;
  void for_each_row(const Table& table, const std::function<void(const Row&)>& body) const;
  void for_each_row(const Table& table, const ir::Local& next, const Number& end,
                    const std::function<void(const Row&)>& body) const;
  void run(const std::vector<ir::Assignment>& equations) const;
  void take_tangents(const Number& t, const Vector& y) const;

  const model::Model& model_;
  passes::Slice pass_;
  // J comes from the partial derivatives of scalar equations, or else from a tangent for each colour.
  std::optional<passes::Partials> graph_;
  std::optional<ScalarJacobian> lists_;
  passes::TangentSlice tangents_;
  std::size_t colour_count_ = 0;
  std::optional<Elimination> elimination_;

  int tables_;
  int partials_ = 0;
  int slopes_ = 0;  ///< df/dt, and then what holds the entries of J
  int factors_ = 0;
  Table colours_;  ///< Of each state, from 1, as t has colour 0
  Table entries_;  ///< The row, the column and the place among the slopes of each, with the diagonal first
  Table pivots_;
  Table lower_;
  Table upper_;
  Table updates_;
  Table backwards_;  ///< `upper_` from its end
};

}  // namespace orrery::implicit
