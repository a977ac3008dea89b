#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "ir/frame.hpp"

namespace orrery::integrators {

/// The power series of scalar expressions, a term at a time, from those of the variables that move.
class Series {
 public:
  using Terms = std::vector<ir::Value>;

  /// Multiplications for each pair of terms, if there is a recurrence for the operation. `moving` tells that
  /// of each operand.
  static std::optional<double> cost_of(ir::Op op, std::span<const char> moving);

  explicit Series(ir::Frame& frame) : frame_(frame) {}

  /// The caller adds to these before it asks for a term that needs them.
  Terms& of_variable(int variable) { return variables_[variable]; }
  ir::Value term(const ir::Expr& expr, std::size_t k) { return terms_of(expr, k)[k]; }

 private:
  struct Entry {
    Terms terms;
    Terms companion;  ///< The cosine of a sine, and the reverse
    Terms slope;      ///< Of their argument
  };

  const Terms& terms_of(const ir::Expr& expr, std::size_t k);
  ir::Value next_term(const ir::Expr& expr, Entry& entry);

  ir::Frame& frame_;
  std::map<int, Terms> variables_;
  std::unordered_map<const ir::Node*, Entry> entries_;
};

}  // namespace orrery::integrators
