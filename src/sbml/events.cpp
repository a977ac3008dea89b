// Events as `when` sections that wait their turn.

#include <algorithm>
#include <utility>

#include "sbml/translation.hpp"

namespace orrery::sbml {
namespace {

using Kind = Expr::Kind;

/// Whether time alone might make it true at t = 0 and not just before, so that a `when` would fire there.
bool may_rise_at_start(const Expr& condition, const System& system) {
  const std::vector<Expr>& sides = condition.operands;
  const bool is_strict = condition.kind == Kind::Less || condition.kind == Kind::Greater;
  if (condition.kind == Kind::And || condition.kind == Kind::Or)
    return may_rise_at_start(sides[0], system) || may_rise_at_start(sides[1], system);
  if (is_comparison(condition.kind)) {
    const Expr& other = sides[is_time(sides[0]) ? 1 : 0];
    const bool is_later = other.kind == Kind::Number && other.number != 0;
    if ((is_time(sides[0]) || is_time(sides[1])) && (is_later || (is_strict && !system.reads_time(other))))
      return false;
  }
  return system.reads_time(condition);
}

/// Gives the trigger, before t = 0, the value that the event declares for it.
Expr with_past(Expr trigger, bool was_true, const System& system) {
  if (was_true && !may_rise_at_start(trigger, system)) return trigger;
  return operation(was_true ? Kind::Or : Kind::And, std::move(trigger),
                   operation(was_true ? Kind::Less : Kind::GreaterEqual, named("t"), number(0)));
}

class Settler {
 public:
  explicit Settler(Translation& translation) : t_(translation), system_(translation.system) {}

  void settle(When& when, const Event& event) {
    when.condition = with_past(std::move(when.condition), event.was_true, system_);
    if (event.uses_trigger_values) capture(when);
    keep_amounts(when.body);
    assign_states(when.body);
    make_simultaneous(when.body);
  }

 private:
  /// Puts a name in place of the statement's value, and returns that name's definition.
  Statement set_aside(Statement& statement, const char* suffix) {
    const auto [name, is_new] = spare_names_.try_emplace(statement.target + suffix);
    if (is_new) name->second = t_.names.unique(name->first);
    return {name->second, std::exchange(statement.value, named(name->second))};
  }

  /// Only a value that can change while the event waits needs to be kept.
  void capture(When& when) {
    const bool waits = !is_number(when.delay, 0);
    for (Statement& statement : when.body) {
      const bool others_may_act = waits || system_.whens.size() > 1;
      if ((waits && system_.moves(statement.value)) || (others_may_act && system_.jumps(statement.value)))
        when.captures.push_back(set_aside(statement, "_new"));
    }
  }

  /// A compartment that jumps leaves the amounts in it as they are, even where the concentration is the
  /// state.
  void keep_amounts(std::vector<Statement>& body) {
    std::map<std::string, Expr> values;
    for (const auto& [target, value] : body) values[target] = value;
    const auto is_compartment = [&](const Statement& s) {
      return system_[s.target].role == Variable::Role::Compartment;
    };
    if (std::ranges::none_of(body, is_compartment)) return;
    for (const Variable& species : system_.variables) {
      const auto size = values.find(species.compartment);
      if (size == values.end() || !species.rate) continue;
      auto own = std::ranges::find(body, species.name, &Statement::target);
      if (own == body.end()) own = body.insert(own, {species.name, named(species.name)});
      own->value = std::move(own->value) * named(size->first) / size->second;
    }
  }

  /// An assignment to a species goes to the state behind it.
  void assign_states(std::vector<Statement>& body) {
    std::set<std::string> targets;
    for (auto& [target, value] : body) {
      if (const Variable& species = system_[target]; !species.amount.empty()) {
        value = std::move(value) * named(species.compartment);
        target = species.amount;
      }
      targets.insert(target);
    }
    const auto is_assigned = [&](const Variable* variable) { return targets.contains(variable->name); };
    std::vector<const Variable*> fast;
    bool upsets_fast = false;
    for (std::size_t i = 0; i < system_.variables.size() && !t_.extents.empty(); ++i) {
      const Variable& state = system_.variables[i];
      if (state.slow_part.empty()) continue;
      fast.push_back(&state);
      upsets_fast = upsets_fast || std::ranges::any_of(system_.sources(named(state.name)), is_assigned);
    }
    if (!upsets_fast) return;
    // The fast reactions start again from the present values.
    for (Statement& statement : body) {
      if (const std::string& slow = system_[statement.target].slow_part; !slow.empty())
        statement.target = slow;
    }
    for (const Variable* state : fast) {
      if (!is_assigned(state)) body.push_back({state->slow_part, named(state->name)});
    }
    for (const std::string& extent : t_.extents) body.push_back({extent, number(0)});
  }

  /// No assignment may see the result of another.
  void make_simultaneous(std::vector<Statement>& body) {
    std::vector<Statement> first;
    std::set<std::string> assigned;
    const auto is_assigned = [&](const Expr& part) {
      return part.kind == Kind::Name && assigned.contains(part.name);
    };
    for (Statement& statement : body) {
      if (contains(statement.value, is_assigned)) first.push_back(set_aside(statement, "_next"));
      assigned.insert(statement.target);
    }
    body.insert(body.begin(), first.begin(), first.end());
  }

  Translation& t_;
  System& system_;
  std::map<std::string, std::string> spare_names_;  ///< By the one that was wanted. All events share them
};

}  // namespace

void add_events(Translation& t) {
  for (const Event& event : t.model.events) {
    const std::string name = remark_on(event);
    When when{event.place, event.id + (event.id.empty() || name.empty() ? "" : ": ") + name,
              t.formulas.condition(event.trigger), event.delay ? t.formulas.value(*event.delay) : number(0),
              !event.is_persistent};
    if (event.priority) when.priority = t.formulas.value(*event.priority);
    std::set<std::string> targets;
    for (const auto& [id, value] : event.assignments) {
      if (!targets.insert(id).second) throw Refusal{value.place, "this event assigns '" + id + "' twice"};
      when.body.push_back({t.names.of(id, value.place), t.formulas.value(value)});
    }
    t.system.whens.push_back(std::move(when));
  }
}

void settle_events(Translation& t) {
  Settler settler(t);
  for (std::size_t i = 0; i < t.model.events.size(); ++i)
    settler.settle(t.system.whens[i], t.model.events[i]);
}

}  // namespace orrery::sbml
