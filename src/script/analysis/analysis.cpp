#include "script/analysis/analysis.hpp"

#include <algorithm>

#include "script/analysis/results.hpp"
#include "script/statements.hpp"

namespace orrery::script {

namespace {

/// The items, with the elements of a vector in place of its name.
std::vector<syntax::Expr> element_by_element(const std::vector<syntax::Expr>& items, const Context& context) {
  using Kind = syntax::Expr::Kind;
  std::vector<syntax::Expr> all;
  for (const syntax::Expr& item : items) {
    if (item.kind != Kind::Name || !context.variable(item.name).is_array() ||
        context.array(item).shape.size() != 1) {
      all.push_back(item);
      continue;
    }
    for (std::size_t i = 1; i <= context.array(item).size(); ++i) {
      const syntax::Expr subscript{.where = item.where, .number = static_cast<double>(i)};
      all.push_back({.kind = Kind::Element, .where = item.where, .name = item.name, .operands = {subscript}});
    }
  }
  return all;
}

/// A segment knows nothing of a procedure's arguments, so each becomes its value, or the name it stands for.
void bind_arguments(syntax::Expr& expr, const Context& context) {
  using Kind = syntax::Expr::Kind;
  for (syntax::Expr& operand : expr.operands) bind_arguments(operand, context);
  if (expr.kind != Kind::Name && expr.kind != Kind::Element) return;
  const Variable variable = context.variable(expr.name);
  if (variable.owned) {
    expr = {.where = expr.where, .number = context.value(expr)};
  } else {
    expr.name = variable.symbol->name;
  }
}

}  // namespace

void perform(const Analysis& node, const Context& context) {
  Session& session = context.session;
  if (session.workspace.replicas > 0)
    throw syntax::Error(context.where(), "this statement analyses a single run", "use it before REPLICATE");
  require_results(node.results, context);
  session.renew_bridges();
  const auto listed = [&](const std::vector<syntax::Expr>& items) {
    std::vector<syntax::Expr> all =
        node.kind == Analysis::Kind::Linearize ? element_by_element(items, context) : items;
    for (syntax::Expr& item : all) bind_arguments(item, context);
    return all;
  };
  std::vector<syntax::Expr> probes = listed(node.inputs);
  const std::size_t inputs = probes.size();
  std::ranges::move(listed(node.outputs), std::back_inserter(probes));
  const syntax::Segment& segment = session.segment(node.label, context.where());
  const analysis::Subject subject =
      session.simulator.subject(segment, probes, inputs, context.where(), session.recorder);
  Picture* picture = nullptr;
  if (session.graphics.on() && node.kind != Analysis::Kind::Linearize &&
      node.kind != Analysis::Kind::Steady) {
    std::erase_if(session.pictures, [](const auto& earlier) { return !earlier->is_shown(); });
    picture =
        session.pictures.emplace_back(std::make_shared<Picture>(session, segment, std::move(probes), subject))
            .get();
  }
  try {
    switch (node.kind) {
      case Analysis::Kind::Stability: return show_stability(node, subject, picture, context);
      case Analysis::Kind::Linearize: return linearize(node, subject, context);
      case Analysis::Kind::Bode:
      case Analysis::Kind::Margins: return show_bode(node, subject, picture, context);
      case Analysis::Kind::Steady: return make_steady(node, subject, context);
      case Analysis::Kind::Follow: return follow(node, subject, picture, context);
      case Analysis::Kind::Portrait: return show_portrait(node, subject, picture, context);
    }
  } catch (const analysis::Interruption&) {
    context.frame.next = context.index;
  }
}

}  // namespace orrery::script
