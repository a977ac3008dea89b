#include <fmt/core.h>

#include <algorithm>

#include "script/studies/search.hpp"
#include "study/search.hpp"

namespace orrery::script {
namespace {

class Minimization : public Search {
 public:
  Minimization(const Node& node, const Context& context) : Search(node, context, to_string(node.objective)) {}

  void take(const Context& context, bool has_failed) override {
    const double cost = has_failed ? HUGE_VAL : context.value(node.objective);
    note_cost(cost);
    trials_.report({cost});
  }

  void conclude(const Context& context) override {
    check_convergence(context.value(node.objective), context);
    if (context.session.is_in_trial()) return;
    std::string text = headline() + ", at";
    std::size_t i = 0;
    for (const Node::Variable& variable : node.variables) {
      text += fmt::format("{} {} =", i > 0 ? "," : "", to_string(variable.name));
      const std::size_t end = i + std::max<std::size_t>(1, elements_of(variable.name, context).size());
      for (; i < end; ++i) text += fmt::format(" {:g}{}", point()[i], is_on_bound(i) ? " (its bound)" : "");
    }
    context.session.host.print(text + '\n');
  }

 private:
  [[nodiscard]] const study::Trials& trials() const override { return trials_; }
  [[nodiscard]] const study::Minimum& minimum() const override { return minimum_; }

  study::Minimum minimum_;
  study::Trials trials_{[this](const study::Residuals& ask) {
    const auto cost = [&](std::span<const double> point) {
      return ask({study::Vector(point.begin(), point.end())})[0][0];
    };
    minimum_ = study::minimize(cost, unknowns());
  }};
};

}  // namespace

std::unique_ptr<Study> make_minimization(const Study::Node& node, const Context& context) {
  return std::make_unique<Minimization>(node, context);
}

}  // namespace orrery::script
