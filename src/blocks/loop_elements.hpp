#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "blocks/constraints.hpp"
#include "blocks/loop_writer.hpp"

namespace orrery::blocks {

/// A loop, taken apart into its numbers. Arrays whose elements do not feed each other stay whole.
class LoopElements {
 public:
  struct Element {
    Expr target;
    Expr value;  ///< For an unknown, the residual that it is to make 0
    // For an unknown.
    const Constraints* constraints = nullptr;
    const Constraints::Unknown* unknown = nullptr;
    Expr start;
  };

  /// Sets the writer's size. Throws if the constraints cannot determine their unknowns.
  LoopElements(std::span<const Equation> loop, std::span<const Constraints* const> constraints,
               const Model& model, LoopWriter& writer);

  const Element& operator[](std::size_t i) const { return elements_[i]; }
  [[nodiscard]] std::optional<std::size_t> read_by(const Expr& expr) const;
  /// For each element, those that it reads.
  [[nodiscard]] const std::vector<std::vector<std::size_t>>& sources() const { return sources_; }

 private:
  void add(const ir::Assignment& equation, const Constraints* constraints,
           const Constraints::Unknown* unknown);
  void link();
  [[nodiscard]] std::vector<std::size_t> unknowns_behind(std::size_t element) const;
  void pair_unknowns(std::span<const Constraints* const> constraints);

  const Model& model_;
  LoopWriter& writer_;
  std::vector<Element> elements_;  ///< The unknowns come first
  std::size_t unknowns_ = 0;
  std::map<std::pair<int, std::int64_t>, std::size_t> places_;
  std::vector<std::vector<std::size_t>> sources_;
};

}  // namespace orrery::blocks
