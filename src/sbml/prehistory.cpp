// What `delay` finds before t = 0. In SBML, rules and initial assignments hold there too, while `delayed`
// keeps its signal's first value. Where those differ, it gets a third argument.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sbml/translation.hpp"

namespace orrery::sbml {
namespace {

class Prehistory {
 public:
  explicit Prehistory(Translation& translation) : t_(translation), system_(translation.system) {}

  /// Whether it may have had another value before the start than in the first evaluation.
  [[nodiscard]] bool differs(const Expr& expr) const {
    std::set<const Variable*> seen;
    for (std::vector<const Expr*> open = {&expr}; !open.empty();) {
      const Expr& next = *open.back();
      open.pop_back();
      if (contains(next, is_time)) return true;
      for (const std::size_t read : system_.reads(next)) {
        const Variable& variable = system_.variables[read];
        if (variable.role == Variable::Role::Rate || !variable.slow_part.empty()) return true;
        if (const Expr* origin = origin_of(variable); origin != nullptr && seen.insert(&variable).second)
          open.push_back(origin);
      }
    }
    return false;
  }

  /// Its value at an earlier time.
  Expr at(const Expr& expr, const Expr& time, Place place) {
    constexpr int kLargest = 2000;
    if (++size_ > kLargest) throw Refusal{place, "what this delay reads before t = 0 is too long a formula"};
    if (is_time(expr)) return time;
    if (is_call(expr, "delayed"))
      return at(expr.operands[0], time - at(expr.operands[1], time, place), place);
    if (const Variable* variable = system_.find(expr)) {
      if (variable->role == Variable::Role::Rate) return number(0);
      const Expr* origin = origin_of(*variable);
      if (origin == nullptr || !differs(*origin)) return first_value_of(*variable);
      if (!open_.insert(variable).second) throw own_past(*variable);
      Expr value = at(*origin, time, place);
      open_.erase(variable);
      return value;
    }
    Expr result{expr.kind, {}, expr.number, expr.name, {}, expr.parenthesized};
    for (const Expr& operand : expr.operands) result.operands.push_back(at(operand, time, place));
    return result;
  }

  void start_formula() { size_ = 0; }

 private:
  static const Expr* origin_of(const Variable& variable) {
    if (variable.residual) return nullptr;
    return variable.start ? &*variable.start : (variable.formula ? &*variable.formula : nullptr);
  }

  static Refusal own_past(const Variable& variable) {
    return {variable.place,
            fmt::format("'{}' is defined by its own value or its own past, which is not supported",
                        variable.name),
            "only what a rate rule, a reaction or an event changes may depend on its past"};
  }

  Expr first_value_of(const Variable& variable) {
    Expr own = named(variable.name);
    if (!variable.formula && !system_.moves(own) && !variable.jumps) return own;
    std::string& name = first_values_[variable.name];
    if (name.empty()) {
      Variable& first = t_.add_helper(variable, "start", "");
      first.start = std::move(own);
      name = first.name;
    }
    return named(name);
  }

  Translation& t_;
  System& system_;
  std::map<std::string, std::string> first_values_;
  std::set<const Variable*> open_;  ///< Their origins are being written out
  int size_ = 0;
};

/// `solve` cannot hold a history, so a delay in an algebraic rule gets a line of its own.
void name_delays(Variable& unknown, Translation& t) {
  rewrite(*unknown.residual, [&](Expr& part) {
    if (!is_call(part, "delayed")) return;
    Variable& past = t.add_helper(unknown, "past", "");
    past.formula = std::exchange(part, named(past.name));
  });
}

}  // namespace

void add_prehistories(Translation& t) {
  Prehistory past(t);
  t.system.for_each_expression([&](Expr& expr, Place place) {
    rewrite(expr, [&](Expr& part) {
      if (!is_call(part, "delayed") || !past.differs(part.operands[0])) return;
      past.start_formula();
      Expr before = past.at(part.operands[0], named("t") - part.operands[1], place);
      part.operands.push_back(std::move(before));
    });
  });
  for (std::size_t i = 0, count = t.system.variables.size(); i < count; ++i) {
    if (t.system.variables[i].residual) name_delays(t.system.variables[i], t);
  }
}

}  // namespace orrery::sbml
