#include "script/analysis/analysis.hpp"

#include "script/analysis/results.hpp"
#include "script/statements.hpp"

namespace orrery::script {

void perform(const Analysis& node, const Context& context) {
  Session& session = context.session;
  require_results(node.results, context);
  session.renew_bridges();
  std::vector<syntax::Expr> probes = node.inputs;
  probes.insert(probes.end(), node.outputs.begin(), node.outputs.end());
  const analysis::Subject subject =
      session.simulator.subject(session.segment(node.label, context.where()), std::move(probes),
                                node.inputs.size(), context.where(), session.recorder);
  try {
    switch (node.kind) {
      case Analysis::Kind::Stability: return show_stability(node, subject, context);
      case Analysis::Kind::Linearize: return linearize(node, subject, context);
      case Analysis::Kind::Bode:
      case Analysis::Kind::Margins: return show_bode(node, subject, context);
      case Analysis::Kind::Steady: return make_steady(node, subject, context);
      case Analysis::Kind::Follow: return follow(node, subject, context);
      case Analysis::Kind::Portrait: return show_portrait(node, subject, context);
    }
  } catch (const analysis::Interruption&) {
    context.frame.next = context.index;
  }
}

}  // namespace orrery::script
