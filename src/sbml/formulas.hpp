#pragma once

#include <map>
#include <set>
#include <span>

#include "sbml/expressions.hpp"
#include "sbml/names.hpp"

namespace orrery::sbml {

/// Stands for SBML's `rateOf` until `resolve_rates` has run.
inline constexpr const char* kRateOf = "$rateOf";

/// Translates MathML into expressions, and collects the definitions that they need.
class Formulas {
 public:
  /// What ids stand for inside a function or a kinetic law.
  using Scope = std::map<std::string, Expr>;

  Formulas(const Description& model, Names& names);

  Expr value(const Math& math, const Scope& scope = {});
  /// 1 or 0. SBML takes any number but 0 as true, and Orrery only a positive one.
  Expr condition(const Math& math, const Scope& scope = {});
  Expr literal(double value);

  /// Lines of the script, each after those that it needs.
  [[nodiscard]] const std::vector<std::string>& definitions() const { return definitions_; }

 private:
  struct Callee {
    const Function* function;
    std::string name;
    bool is_open = false;  ///< Its body is being translated
    bool is_known = false;
    bool is_written_out = false;  ///< At each call, as it needs more than its arguments
  };

  struct Case {
    Expr value;
    Expr condition;
  };

  using Reading = Expr (Formulas::*)(const Math&, const Scope&);

  std::vector<Expr> operands_of(const Math& math, Reading read, const Scope& scope);
  Expr apply(const Math& math, const Scope& scope);
  Expr apply_logic(const Math& math, const Scope& scope);
  Expr piecewise(const Math& math, const Scope& scope);
  Expr first_of(std::span<Case> cases, Expr otherwise, Place place);
  Expr invoke(const Math& math, const Scope& scope);
  void define(Callee& callee);
  [[nodiscard]] bool is_logical(const Expr& expr) const;
  Expr constant(const std::string& wanted, const std::string& value);
  Expr call_helper(const std::string& name, std::vector<Expr> arguments);
  void spend(const Expr& expr, Place place);

  Names& names_;
  std::map<std::string, Callee> callees_;  ///< By id
  std::map<std::string, std::string> constants_;
  std::set<std::string> helpers_;
  std::set<std::string> logical_functions_;
  std::vector<std::string> definitions_;
  std::size_t size_ = 0;  ///< Of all that was translated
  int depth_ = 0;         ///< Of calls within functions
};

}  // namespace orrery::sbml
