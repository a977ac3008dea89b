#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "script/studies/findings.hpp"
#include "study/sobol.hpp"

namespace orrery::script {
namespace {

using study::Vector;
using syntax::Error;

/// For independent inputs, 0 <= main <= total.
bool is_impossible(const study::Effects& effects) {
  const auto& [main, total] = effects;
  return main.share < -6 * main.error || main.share - total.share > 6 * (main.error + total.error);
}

/// The first and the last pass have the inputs as they are, which is the sample A. B is the same replicas in
/// another order, so it needs no pass, and differs from A in unlisted inputs and in noise too. The other
/// passes have A with one input of B.
class Influence : public Study {
 public:
  Influence(const Node& node, const Context& context)
      : Study(node, context), replicas_(context.session.workspace.replicas) {
    for (const auto& [name, bounds] : node.variables) {
      const model::Symbol& input = *context.variable(name.name).symbol;
      if (!input.replicated || replicas_ < 2) {
        throw Error(name.where,
                    fmt::format("'{}' is no number that differs between replicas", to_string(name)),
                    "draw each input in the body of a REPLICATE, of some thousands of copies");
      }
      if (name.operands.size() + 1 != input.shape.size()) {
        throw Error(name.where, fmt::format("'{}' is not one number in each replica", to_string(name)),
                    "list single elements of an array, and give no subscript for the replica");
      }
    }
    point_ = sample_ = values(context);
    warn_of_correlation(context.session.host);
  }

  [[nodiscard]] bool is_trying() const override { return pass_ <= inputs(); }
  [[nodiscard]] bool may_fail() const override { return false; }
  [[nodiscard]] std::span<const double> point() const override { return point_; }
  [[nodiscard]] std::string progress() const override {
    return fmt::format("pass {} of {}", pass_ + 1, inputs() + 2);
  }

  void take(const Context& context, bool /*has_failed*/) override {
    Vector output = output_of(context);
    if (pass_ == 0) {
      second_ = study::shuffled(output);
      first_ = std::move(output);
    } else {
      effects_.push_back(study::effects_of(first_, second_, output));
    }
    point_ = sample_;
    if (const std::size_t j = pass_++; j < inputs())
      std::ranges::copy(study::shuffled(input(j)), &point_[j * replicas_]);
  }

  void conclude(const Context& context) override {
    Session& session = context.session;
    const std::string output = to_string(node.objective);
    const auto [least, greatest] = std::ranges::minmax(first_);
    const auto is_near = [reach = 1e-6 * (greatest - least)](double a, double b) {
      return std::abs(a - b) <= reach;
    };
    if (!std::ranges::equal(first_, output_of(context), is_near)) {
      throw Error(node.objective.where, fmt::format("{} did not repeat for the same inputs", output),
                  "each pass must start afresh, with `reset` and its sums at 0");
    }
    if (least == greatest)
      throw Error(node.objective.where, fmt::format("{} is the same in all replicas", output));

    Vector main;
    Vector total;
    for (std::size_t j = 0; j < inputs(); ++j) {
      main.push_back(effects_[j].main.share);
      total.push_back(effects_[j].total.share);
      if (is_impossible(effects_[j])) {
        session.host.warn(name(j).where,
                          fmt::format("the indices of '{0}' are impossible, so {1} depends on something that "
                                      "follows from '{0}' but is not computed again in the body",
                                      label(j), output));
      }
      if (total[j] != 0) continue;
      session.host.warn(name(j).where,
                        fmt::format("'{}' has no effect on {}; whatever REPLICATE computes from "
                                    "it must be computed again in the body",
                                    label(j), output));
    }
    keep_findings("main_effect", node, main, context);
    keep_findings("total_effect", node, total, context);
    if (!session.is_in_trial()) session.host.print(report());
    if (session.graphics.on()) draw(blank_figure(session.graphics), main, total);
  }

 private:
  [[nodiscard]] std::size_t inputs() const { return node.variables.size(); }
  [[nodiscard]] const syntax::Expr& name(std::size_t j) const { return node.variables[j].name; }
  [[nodiscard]] std::string label(std::size_t j) const { return to_string(name(j)); }
  [[nodiscard]] std::span<const double> input(std::size_t j) const {
    return std::span(sample_).subspan(j * replicas_, replicas_);
  }

  void warn_of_correlation(Host& host) const {
    for (std::size_t j = 0; j < inputs(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const double found = study::correlation(input(i), input(j));
        if (!(std::abs(found) * std::sqrt(static_cast<double>(replicas_)) > 5)) continue;
        return host.warn(name(j).where,
                         fmt::format("'{}' and '{}' have a correlation of {:.2g}, but these indices "
                                     "are only right for independent inputs",
                                     label(i), label(j), found));
      }
    }
  }

  [[nodiscard]] Vector output_of(const Context& context) {
    const syntax::Expr& objective = node.objective;
    Vector output = outputs(context);
    if (output.size() != replicas_) {
      throw Error(objective.where,
                  fmt::format("{} must have one value for each replica", to_string(objective)),
                  "take no statistic of it");
    }
    const auto fault = std::ranges::find_if_not(output, [](double y) { return std::isfinite(y); });
    if (fault == output.end()) return output;
    throw Error(objective.where, fmt::format("{} is not finite in replica {}", to_string(objective),
                                             fault - output.begin() + 1));
  }

  [[nodiscard]] std::string report() const {
    std::size_t width = 0;
    for (std::size_t j = 0; j < inputs(); ++j) width = std::max(width, label(j).size());
    std::string text =
        fmt::format("Shares of the variance of {}, with their standard errors:\n{:{}}{:>20}{:>20}\n",
                    to_string(node.objective), "", width, "main effect", "total effect");
    for (std::size_t j = 0; j < inputs(); ++j) {
      const auto& [main, total] = effects_[j];
      text += fmt::format("{:{}}{:12.3f} ({:.3f}){:12.3f} ({:.3f})\n", label(j), width, main.share,
                          main.error, total.share, total.error);
    }
    return text;
  }

  void draw(plot::Figure& figure, const Vector& main, const Vector& total) const {
    constexpr double kWidth = 0.4;
    figure.y.label = "share of the variance of " + to_string(node.objective);
    figure.x.label = "each input's main effect, and beside it its total effect";
    for (std::size_t j = 0; j < inputs(); ++j) {
      const auto place = static_cast<double>(j + 1);
      figure.bars.push_back({label(j), {place - kWidth, place, place + kWidth}, {main[j], total[j]}});
    }
  }

  std::size_t replicas_;
  Vector sample_;  ///< A, one input after the other
  Vector point_;
  std::size_t pass_ = 0;
  Vector first_;
  Vector second_;
  std::vector<study::Effects> effects_;
};

}  // namespace

std::unique_ptr<Study> make_influence(const Study::Node& node, const Context& context) {
  return std::make_unique<Influence>(node, context);
}

}  // namespace orrery::script
