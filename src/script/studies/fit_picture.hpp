#pragma once

#include <map>

#include "script/studies/study.hpp"

namespace orrery::script {

/// Draws the data over the fitted curve, and the residuals. Those are a difference, perhaps with weights. Its
/// side that stays the same from the first pass to the last is the data, and the other is the model.
class FitPicture {
 public:
  explicit FitPicture(const syntax::Expr& residuals);

  /// After a pass. Only the first call counts.
  void note_start(const Context& context);
  /// If an `at` section samples the model, has the run record it between those times too.
  void prepare_last_pass(const Context& context);
  void draw(const std::vector<double>& residuals, const Context& context);

 private:
  struct Curve {
    std::vector<double> x;
    std::vector<double> y;
  };

  void find_sampling(const Context& context);
  [[nodiscard]] bool has_changed(const syntax::Expr& part, const Context& context) const;
  /// What the model is drawn against, or null for subscripts.
  [[nodiscard]] const syntax::Expr* abscissa_of(const syntax::Expr& model, const Context& context) const;
  /// What the last run has recorded of the model. It is empty if there is no such curve.
  Curve recorded_curve(const Context& context);

  const syntax::Expr* difference_;
  std::map<const syntax::Expr*, std::vector<double>> at_start_;  ///< The sides, and the arrays in them
  // Of the `at` section that gives a side its elements.
  const syntax::Expr* times_ = nullptr;
  const syntax::Expr* sampled_ = nullptr;
  std::size_t recorded_before_ = 0;
};

}  // namespace orrery::script
