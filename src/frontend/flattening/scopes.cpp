// What is seen of a block from outside: the names of its signals, and its `dispt` lists.

#include "frontend/flattening/flattener.hpp"

namespace orrery::frontend {

std::string Flattener::path_of(const Instance& instance) const {
  if (instance.outline == nullptr) return "";
  const std::string call = name_in(*instance.parent, *instance.call);
  return (call.empty() ? instance.outline->block.name : call) + '.';
}

std::string Flattener::name_in(const Instance& scope, const syntax::Expr& expr) const {
  if (scope.outline == nullptr) return t_.name_in_segment(expr);
  const SignalNames& names = scope.outline->signal_names();
  const auto found = names.find(&expr);
  return found != names.end() ? path_of(scope) + found->second : "";
}

std::string Flattener::name_of(const syntax::Expr& expr) const { return name_in(*scope_, expr); }

bool Flattener::defines(const std::string& name) const { return scope_->outline->find(name).has_value(); }

void Flattener::emit_scopes() {
  for (Instance& instance : instances_) {
    if (instance.outline == nullptr) continue;
    for (const auto& [list, signals] : instance.outline->scopes) {
      syntax::Output labelled = *list;
      std::vector<Expr> values;
      for (std::size_t i = 0; i < signals.size(); ++i) {
        Signal& signal = instance.signals[instance.outline->find(signals[i]).value_or(0)];
        const Operand value = signal.progress.alias ? *signal.progress.alias : storage_of(signal);
        syntax::Expr& item = labelled.items[i];
        if (value.rank > 0) {
          throw syntax::Error(item.where,
                              "'" + to_string(item) + "' is " + value.describe() + ", not a number",
                              "plot its elements, as in slice(x, 1)");
        }
        if (value.value->reads_memory() && !t_.model_.variables[value.value->access.variable].is_named())
          keep(value.value->access.variable);
        values.push_back(value.value);
        item = {.kind = syntax::Expr::Kind::Name,
                .where = item.where,
                .name = path_of(instance) + to_string(item)};
      }
      t_.add_list(labelled, [&](std::size_t i) { return values[i]; });
    }
  }
}

}  // namespace orrery::frontend
