#include <fmt/core.h>

#include <algorithm>

#include "script/studies/findings.hpp"
#include "script/studies/fit_picture.hpp"
#include "script/studies/search.hpp"
#include "study/least_squares.hpp"
#include "syntax/missing.hpp"

namespace orrery::script {
namespace {

using study::Vector;
using syntax::Error;

double sum_of_squares(const Vector& residuals) {
  return residuals.empty() ? HUGE_VAL : std::pow(study::norm(residuals), 2);
}

/// Enough to show two of a value's standard error.
int digits_for(double value, double error) {
  const double needed = std::log10(std::abs(value) / error) + 2;
  return needed > 6 ? static_cast<int>(std::min(std::ceil(needed), 15.0)) : 6;
}

class Fit : public Search {
 public:
  Fit(const Node& node, const Context& context) : Search(node, context, "sum of squares") {
    if (context.session.graphics.on()) picture_.emplace(node.objective);
  }

  void take(const Context& context, bool has_failed) override {
    Vector residuals = has_failed ? Vector() : present(outputs(context));
    note_cost(sum_of_squares(residuals));
    if (picture_ && !residuals.empty()) picture_->note_start(context);
    trials_.report(std::move(residuals));
    if (picture_ && !is_trying()) picture_->prepare_last_pass(context);
  }

  void conclude(const Context& context) override {
    Session& session = context.session;
    const Vector all = outputs(context);
    const study::Uncertainty& uncertainty = fit_.uncertainty;
    if (check_convergence(sum_of_squares(present(all)), context)) warn_of_uncertainty(session.host);
    keep_findings("se", node, uncertainty.errors, context);
    keep_finding("fit", "values", fit_.point, {names().size()}, session);
    keep_finding("fit", "covariance", uncertainty.covariance, {names().size(), names().size()}, session);
    keep_finding("fit", "residuals", all, {all.size()}, session);
    if (session.is_in_trial()) return;
    session.host.print(report());
    if (picture_) picture_->draw(all, context);
  }

 private:
  [[nodiscard]] const study::Trials& trials() const override { return trials_; }
  [[nodiscard]] const study::Minimum& minimum() const override { return fit_; }

  /// Those that are not missing, or none if one of them is not finite.
  Vector present(Vector residuals) {
    const syntax::Expr& objective = node.objective;
    const std::size_t count = residuals.size();
    std::vector<std::size_t> gaps;
    if (!std::isfinite(study::dot(residuals, residuals))) {
      for (std::size_t k = 0; k < count; ++k) {
        if (syntax::is_missing(residuals[k])) gaps.push_back(k);
      }
      std::erase_if(residuals, syntax::is_missing);
      if (!std::ranges::all_of(residuals, [](double x) { return std::isfinite(x); })) return {};
    }
    if (residuals.empty())
      throw Error(objective.where, fmt::format("all values of {} are missing", to_string(objective)));
    if (count_ == 0) std::tie(count_, gaps_) = std::pair(residuals.size(), gaps);
    if (residuals.size() == count_ && gaps == gaps_) return residuals;
    throw Error(objective.where, "the residuals are not the same ones in each pass",
                "their number, and those that are missing, must not depend on what `fit` varies");
  }

  void warn_of_uncertainty(Host& host) const {
    const syntax::Location where = node.objective.where;
    if (count_ == 1 && names().size() > 1)
      host.warn(where,
                "`fit` takes an array of residuals, but this is one number; for a cost, use `minimize`");
    for (const std::vector<std::size_t>& group : fit_.uncertainty.confounded) {
      host.warn(where, fmt::format("the data cannot tell {} apart; fix one of them, or fit their combination",
                                   list_of(group)));
    }
    const double share = std::pow(study::norm(fit_.immovable), 2) / fit_.cost;
    const std::size_t immovable = fit_.immovable.size();
    if (immovable < count_ && share > 0.9 && fit_.cost > 1e-12 * first_cost()) {
      host.warn(where, fmt::format(
                           "nothing that `fit` varies changes {} of the residuals, which make {:.0f}% of the "
                           "sum of squares; does the run reach their times?",
                           immovable, 100 * share));
    }
    if (fit_.uncertainty.freedom == 0)
      host.warn(where,
                "there are too few residuals to estimate their variance, so there are no standard errors");
  }

  [[nodiscard]] std::string report() const {
    const study::Uncertainty& uncertainty = fit_.uncertainty;
    const std::size_t width = std::ranges::max(names(), {}, &std::string::size).size();
    std::string text = fmt::format("{}, with {} residual{}", headline(), count_, count_ > 1 ? "s" : "");
    if (uncertainty.freedom > 0) text += fmt::format(" of standard deviation {:.3g}", uncertainty.deviation);
    text += fmt::format("\n{:{}}{:>20}{:>16}   95% interval\n", "", width, "value", "standard error");
    const double reach = study::student_bound(0.95, uncertainty.freedom);
    for (std::size_t j = 0; j < names().size(); ++j) {
      const double value = fit_.point[j];
      const double error = uncertainty.errors[j];
      const int digits = digits_for(value, error);
      text += fmt::format("{:{}}{:20.{}g}", names()[j], width, value, digits);
      text += std::isfinite(error) ? fmt::format("{:16.3g}   {:.{}g} to {:.{}g}", error,
                                                 std::max(value - reach * error, unknowns()[j].low), digits,
                                                 std::min(value + reach * error, unknowns()[j].high), digits)
                                   : fmt::format("{:>16}", "unknown");
      text += is_on_bound(j) ? "   (its bound)\n" : "\n";
    }
    return text;
  }

  std::optional<FitPicture> picture_;
  std::size_t count_ = 0;          ///< Of the residuals that are present
  std::vector<std::size_t> gaps_;  ///< The missing ones
  study::Fit fit_;
  study::Trials trials_{[this](const study::Residuals& ask) { fit_ = study::fit(ask, unknowns()); }};
};

}  // namespace

std::unique_ptr<Study> make_fit(const Study::Node& node, const Context& context) {
  return std::make_unique<Fit>(node, context);
}

}  // namespace orrery::script
