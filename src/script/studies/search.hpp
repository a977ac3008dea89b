#pragma once

#include <cmath>

#include "script/studies/study.hpp"
#include "study/trials.hpp"

namespace orrery::script {

/// What `minimize` and `fit` have in common: a method that tries points, and a cost that it makes least.
class Search : public Study {
 public:
  [[nodiscard]] bool is_trying() const override { return !trials().is_over(); }
  [[nodiscard]] std::span<const double> point() const override {
    return is_trying() ? trials().point() : minimum().point;
  }
  [[nodiscard]] std::string progress() const override;

 protected:
  /// `cost` is its name in messages.
  Search(const Node& node, const Context& context, std::string cost);

  [[nodiscard]] virtual const study::Trials& trials() const = 0;
  /// Once the trials are over.
  [[nodiscard]] virtual const study::Minimum& minimum() const = 0;

  void note_cost(double cost);
  [[nodiscard]] double first_cost() const { return first_.value_or(0); }
  /// Warns, and returns false, unless the search has converged and the last pass has `repeated` its cost.
  bool check_convergence(double repeated, const Context& context) const;
  /// Such as "x = 3 after 20 passes".
  [[nodiscard]] std::string headline() const;
  [[nodiscard]] bool is_on_bound(std::size_t unknown) const;
  /// Such as "'a', 'b' and 'c'".
  [[nodiscard]] std::string list_of(std::span<const std::size_t> unknowns) const;

  [[nodiscard]] std::span<const study::Unknown> unknowns() const { return unknowns_; }
  /// Of each unknown, with its subscripts.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  void add_unknowns(const Node::Variable& variable, const Context& context);
  /// Why the result is in doubt, or nothing.
  [[nodiscard]] std::string doubt(double repeated) const;

  std::string cost_;
  std::vector<study::Unknown> unknowns_;
  std::vector<std::string> names_;
  double least_ = HUGE_VAL;
  std::optional<double> first_;
};

}  // namespace orrery::script
