#include "frontend/flattening/component.hpp"

#include "frontend/flattening/flattener.hpp"
#include "frontend/translator.hpp"

namespace orrery::frontend {

Component Translator::translate(const syntax::Block& block, bool is_plain) {
  Component component;
  syntax::Expr call{.kind = syntax::Expr::Kind::Call, .where = block.where, .name = block.name};
  for (const std::string& input : block.inputs) {
    arguments_[input] = {Expr::read(component.inputs.emplace_back(hidden(input, Lifetime::Kept)))};
    call.operands.push_back({.kind = syntax::Expr::Kind::Name, .where = block.where, .name = input});
  }
  if (is_plain) {
    paces_[&section_.guard.node()] = {section_.guard, section_.guard, model::is_set(model_.signals.first),
                                      Expr::read(model_.signals.stride)};
  }
  const std::vector<Operand> outputs = Flattener(*this, false).flatten(call, block.outputs.size());
  for (const Operand& output : outputs) {
    if (!is_plain) {
      const Operand kept = new_temporary(output, Lifetime::Kept);
      assign(kept, output.value);
      component.outputs.push_back(kept.value->access.variable);
      continue;
    }
    const bool is_signal =
        output.value->reads_memory() && !model_.variables[output.value->access.variable].is_named();
    component.outputs.push_back((is_signal ? output : stored(output)).value->access.variable);
  }
  component.model = finish();
  return component;
}

Component make_component(const syntax::Block& block, Workspace& workspace) {
  return Translator(workspace, block.where, {}).translate(block, false);
}

Component make_plain_component(const syntax::Block& block, Workspace& workspace) {
  return Translator(workspace, block.where, {}).translate(block, true);
}

std::vector<std::vector<std::string>> algebraic_loops(const syntax::Block& block, Workspace& workspace) {
  Translator translator(workspace, block.where, {});
  try {
    translator.translate(block, false);
  } catch (const syntax::Error&) {
    if (translator.loops().empty()) throw;
  }
  return translator.loops();
}

}  // namespace orrery::frontend
