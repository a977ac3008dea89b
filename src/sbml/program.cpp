#include "sbml/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "sbml/listing.hpp"
#include "sbml/ordering.hpp"

namespace orrery::sbml {
namespace {

using Role = Variable::Role;

std::string assignment(const std::string& target, const Expr& value) {
  return target + " = " + to_string(value);
}

/// A line of `solve`. One that started with a number would have that as its line number.
std::string equation(Expr residual) {
  const bool is_difference = residual.kind == Expr::Kind::Subtract;
  Expr sides =
      is_difference ? std::move(residual) : operation(Expr::Kind::Equal, std::move(residual), number(0));
  sides.kind = Expr::Kind::Equal;
  sides.parenthesized = false;
  sides.operands[0].parenthesized = std::isdigit(to_string(sides)[0]) != 0;
  return to_string(sides);
}

class Writer {
 public:
  explicit Writer(const System& system) : system_(system) {}

  std::string write(const Description& model, std::string_view file) && {
    out_.comment(model.name.empty() ? model.id : model.name);
    out_.comment(fmt::format("Imported from the SBML file {}.{}", file,
                             model.time_unit.empty() ? "" : " The unit of time is " + model.time_unit + '.'));
    write_script();
    out_.paragraph();
    out_.statement("DYNAMIC");
    write_formulas();
    write_rates();
    for (const When& when : system_.whens) write_event(when);
    out_.paragraph("Constraints");
    for (const auto& [place, condition, remark] : system_.requirements)
      out_.statement("term " + to_string(operation(Expr::Kind::Not, condition)), remark);
    write_plot();
    return std::move(out_).text();
  }

 private:
  void write_script() {
    const std::vector<Step> steps = initial_steps(system_);
    const auto is_plain = [](const Step& step) {
      return !step.is_solved && step.variables[0]->has_plain_start();
    };
    for (const auto& [role, heading] : {std::pair{Role::Parameter, "Parameters"},
                                        {Role::Compartment, "Compartments"},
                                        {Role::Species, "Species"},
                                        {Role::Helper, ""}}) {
      out_.paragraph(heading);
      for (const Step& step : steps) {
        if (is_plain(step) && step.variables[0]->role == role) write_initial(step, "");
      }
    }
    out_.paragraph("Runs overwrite these species. To start one elsewhere in a later run, change its copy.");
    for (const Variable* variable : those([](const Variable& v) { return v.start && !v.copy.empty(); }))
      out_.statement(assignment(variable->copy, named(variable->name)));
    out_.paragraph();
    for (const std::string& line : system_.definitions) out_.statement(line);
    if (!std::ranges::all_of(steps, is_plain)) {
      out_.paragraph("Values that follow from those above. Call this again after changing one.");
      out_.statement("PROCEDURE initialise()");
      for (const Step& step : steps) {
        if (!is_plain(step)) write_initial(step, "  ");
      }
      out_.statement("  end");
      out_.statement("call initialise()");
    }
    write_run();
  }

  void write_initial(const Step& step, const std::string& indent) {
    for (const Variable* variable : step.variables) {
      const std::optional<Expr> value = initial_value(*variable, system_);
      const auto is_in_step = [&](const Expr& part) {
        return std::ranges::count(step.variables, part.name, &Variable::name) > 0;
      };
      if (value && !(step.is_solved && contains(*value, is_in_step)))
        out_.statement(indent + assignment(variable->first_name(), with_copies(*value)),
                       variable->start ? variable->remark : "");
    }
    if (!step.is_solved) return;
    write_solve(step.variables, indent, [this](const Variable& variable) {
      return with_copies(initial_residual(variable, system_));
    });
  }

  [[nodiscard]] Expr with_copies(Expr expr) const {
    rewrite(expr, [&](Expr& part) {
      const Variable* variable = system_.find(part);
      if (variable != nullptr && !variable->copy.empty()) part.name = variable->copy;
    });
    return expr;
  }

  void write_solve(const std::vector<const Variable*>& unknowns, const std::string& indent,
                   const std::function<Expr(const Variable&)>& residual_of) {
    if (unknowns.empty()) return;
    out_.statement(indent + "solve " + list_of(unknowns, &Variable::first_name));
    for (const Variable* unknown : unknowns) out_.statement(indent + "  " + equation(residual_of(*unknown)));
    out_.statement(indent + "  end");
  }

  void write_run() {
    out_.paragraph();
    for (const std::string& note : system_.notes) out_.statement("note '" + note + "'");
    out_.statement("TMAX = 100 | NN = 1001", "SBML does not say how long to run");
    out_.statement("drun");
    if (system_.requirements.empty()) return;
    out_.statement("if t < TMAX then note 'A constraint of the model ended the run at t = '; t | proceed");
  }

  void write_formulas() {
    std::optional<bool> is_among_reactions;
    for (const Variable* variable : sorted_formulas(system_)) {
      const bool is_reaction = variable->role == Role::Reaction;
      if (std::exchange(is_among_reactions, is_reaction) != is_reaction)
        out_.paragraph(is_reaction ? "Reactions" : "Rules");
      out_.statement(assignment(variable->name, *variable->formula), variable->start ? "" : variable->remark);
    }
    out_.paragraph("Algebraic equations");
    write_solve(those([](const Variable& variable) { return variable.residual.has_value(); }), "",
                [](const Variable& variable) { return *variable.residual; });
  }

  void write_rates() {
    out_.paragraph("Rates of change");
    for (const Variable& variable : system_.variables) {
      if (variable.rate)
        out_.statement("d/dt " + assignment(variable.name, *variable.rate),
                       variable.start ? "" : variable.remark);
    }
  }

  void write_event(const When& when) {
    out_.paragraph();
    out_.comment(when.remark);
    std::string head = "when " + to_string(when.condition);
    if (when.must_last || !when.priority || !is_number(when.delay, 0))
      head += (when.must_last ? " for " : " after ") + to_string(when.delay);
    if (when.priority) head += " priority " + to_string(*when.priority);
    for (const char* joint = " with "; const auto& [name, value] : when.captures)
      head += std::exchange(joint, ", ") + assignment(name, value);
    out_.statement(head);
    for (const auto& [target, value] : when.body) out_.statement("  " + assignment(target, value));
    out_.statement("  end");
  }

  /// The species that change. If there are none, the other states, or whatever else there is.
  void write_plot() {
    constexpr std::size_t kMostCurves = 8;
    const auto rank_of = [](const Variable& v) {
      const bool changes = v.rate || v.formula || v.residual || v.jumps;
      if (v.role == Role::Helper || v.role == Role::Rate) return 4;
      return !changes ? 3 : (v.role == Role::Species ? 0 : (v.rate ? 1 : 2));
    };
    const int best = rank_of(*std::ranges::min_element(system_.variables, {}, rank_of));
    std::vector<const Variable*> curves = those([&](const Variable& v) { return rank_of(v) == best; });
    const std::size_t count = curves.size();
    std::ranges::stable_partition(curves, [](const Variable* v) { return !v->has_rule(); });
    curves.resize(std::min(count, kMostCurves));
    out_.paragraph();
    out_.statement("dispt " + list_of(curves),
                   count > kMostCurves ? fmt::format("{} of {}", kMostCurves, count) : "");
  }

  std::vector<const Variable*> those(const std::function<bool(const Variable&)>& matches) const {
    std::vector<const Variable*> found;
    for (const Variable& variable : system_.variables) {
      if (matches(variable)) found.push_back(&variable);
    }
    return found;
  }

  static std::string list_of(const std::vector<const Variable*>& variables,
                             const std::function<std::string(const Variable&)>& name_of = &Variable::name) {
    std::string list;
    for (const Variable* variable : variables) list += (list.empty() ? "" : ", ") + name_of(*variable);
    return list;
  }

  const System& system_;
  Listing out_;
};

}  // namespace

std::string write_program(const Description& model, const System& system, std::string_view file) {
  return Writer(system).write(model, file);
}

}  // namespace orrery::sbml
