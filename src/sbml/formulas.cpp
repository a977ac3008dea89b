#include "sbml/formulas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/text.hpp"
#include "syntax/limits.hpp"

namespace orrery::sbml {
namespace {

using Kind = Expr::Kind;

/// Renames a function or an argument. Unlike a variable, it need not be found from outside.
constexpr const char* kInnerMark = "$";

/// MathML's functions of one argument that Orrery has.
const std::map<std::string, std::string> kBuiltIn = {
    {"abs", "abs"}, {"arccos", "acos"}, {"arcsin", "asin"}, {"arctan", "atan"}, {"ceiling", "ceil"},
    {"cos", "cos"}, {"cosh", "cosh"},   {"exp", "exp"},     {"floor", "floor"}, {"ln", "ln"},
    {"sin", "sin"}, {"sinh", "sinh"},   {"tan", "tan"},     {"tanh", "tanh"}};

struct Helper {
  std::string body;
  std::string arguments = "x";
};

/// Those that the program has to define, in forms that neither cancel nor overflow.
const std::map<std::string, Helper> kHelpers = {
    {"sec", {"1/cos(x)"}},
    {"csc", {"1/sin(x)"}},
    {"cot", {"cos(x)/sin(x)"}},
    {"sech", {"1/cosh(x)"}},
    {"csch", {"1/sinh(x)"}},
    {"coth", {"1/tanh(x)"}},
    {"arcsec", {"acos(1/x)"}},
    {"arccsc", {"asin(1/x)"}},
    {"arccot", {"atan(1/x)"}},
    {"arcsinh",
     {"comp(abs(x) < 1, sgn(x)*(ln(abs(x)) + ln(1 + sqrt(1 + (1/x)^2))), "
      "log1p(x + x^2/(1 + sqrt(1 + x^2))))"}},
    {"arccosh", {"2*arcsinh(sqrt((x - 1)/2))"}},
    {"arctanh", {"(log1p(x) - log1p(-x))/2"}},
    {"arcsech", {"2*arcsinh(sqrt((1 - x)/(2*x)))"}},
    {"arccsch", {"arcsinh(1/x)"}},
    {"arccoth", {"sgn(x)*log1p(2/(abs(x) - 1))/2"}},
    // In these three, a step of Newton's method restores the last digits. So root(3, 64) is exactly 4.
    {"log1p", {"ln(1 + x) + comp(abs(x) < 0.5, 0, (x - expm1(ln(1 + x)))/(1 + x))"}},
    {"logbase", {"ln(x)/ln(b) + comp(x > 0 and x < 1e308, 0, ln(x/b^(ln(x)/ln(b)))/ln(b))", "b, x"}},
    {"refine_root", {"r + comp(r^n > 0 and r^n < 1e308, 0, (x - r^n)/r^n*r/n)", "n, x, r"}},
    {"root",
     {"comp(x < 0 and mod(n, 2) = 1, refine_root(n, x, x^(1/n)), -refine_root(n, -x, (-x)^(1/n)))", "n, x"}},
    // Stirling's series for gamma(x) is good to rounding from x = 10 on. By 172, gamma is infinite.
    {"stirling",
     {"x^(x/2 - 0.25)*exp(-x)*x^(x/2 - 0.25)*sqrt(2*PI)*exp((1/12 - (1/360 - (1/1260 - (1/1680 - "
      "(1/1188 - (691/360360 - 1/156/x^2)/x^2)/x^2)/x^2)/x^2)/x^2)/x)"}},
    {"gamma",
     {"comp(x < 10, stirling(min(x, 172)), "
      "stirling(x + 9)/(x*(x + 1)*(x + 2)*(x + 3)*(x + 4)*(x + 5)*(x + 6)*(x + 7)*(x + 8)))"}},
    {"factorial", {"comp(x = floor(x), gamma(x + 1), round(gamma(x + 1)))"}}};

const std::map<std::string, Kind> kComparisons = {{"eq", Kind::Equal},   {"neq", Kind::NotEqual},
                                                  {"lt", Kind::Less},    {"leq", Kind::LessEqual},
                                                  {"gt", Kind::Greater}, {"geq", Kind::GreaterEqual}};

/// A function of the model must not hide one that the translation calls.
bool is_taken(const std::string& name) {
  static const std::set<std::string> kOthers = {"acos",    "asin",  "atan",  "ceil", "comp",
                                                "delayed", "expm1", "log",   "mod",  "max",
                                                "min",     "sgn",   "round", "sqrt", "trnc"};
  return kBuiltIn.contains(name) || kHelpers.contains(name) || kOthers.contains(name);
}

void check_count(const Math& math, std::size_t fewest, std::size_t most) {
  const std::size_t count = math.operands.size();
  if (count >= fewest && count <= most) return;
  throw Refusal{math.place,
                fmt::format("'{}' cannot take {} argument{}", math.name, count, count == 1 ? "" : "s")};
}

/// Joins the terms from the left.
template <class Join>
Expr folded(std::vector<Expr> terms, double if_none, Join join) {
  if (terms.empty()) return number(if_none);
  for (std::size_t i = 1; i < terms.size(); ++i) terms[0] = join(std::move(terms[0]), std::move(terms[i]));
  return std::move(terms[0]);
}

auto joined_by(Kind kind) {
  return [kind](Expr left, Expr right) { return operation(kind, std::move(left), std::move(right)); };
}

}  // namespace

Formulas::Formulas(const Description& model, Names& names) : names_(names) {
  for (const Function& function : model.functions) {
    const std::string name =
        is_taken(function.id) ? function.id + kInnerMark : name_for(function, kInnerMark);
    if (!callees_.try_emplace(function.id, Callee{&function, name}).second)
      throw Refusal{function.place, fmt::format("the id '{}' is used twice", function.id)};
  }
}

Expr Formulas::literal(double value) {
  if (std::isfinite(value)) return number(value);
  const Expr infinity = constant("INF", "10*1e308");
  if (std::isnan(value)) return constant("NaN", fmt::format("{0} - {0}", infinity.name));
  return value > 0 ? infinity : -infinity;
}

Expr Formulas::constant(const std::string& wanted, const std::string& value) {
  const auto [entry, is_new] = constants_.try_emplace(wanted);
  if (is_new) definitions_.push_back(fmt::format("{} = {}", entry->second = names_.unique(wanted), value));
  return named(entry->second);
}

Expr Formulas::call_helper(const std::string& name, std::vector<Expr> arguments) {
  if (helpers_.insert(name).second) {
    const Helper& helper = kHelpers.at(name);
    for (const auto& entry : kHelpers) {
      if (helper.body.find(entry.first + '(') != std::string::npos) call_helper(entry.first, {});
    }
    definitions_.push_back(fmt::format("FUNCTION {}({}) = {}", name, helper.arguments, helper.body));
  }
  return call(name, std::move(arguments));
}

/// Functions that are written out can make a small file grow without bound.
void Formulas::spend(const Expr& expr, Place place) {
  contains(expr, [&](const Expr&) { return ++size_ == 0; });
  if (size_ > syntax::limits::kTokens)
    throw Refusal{place,
                  fmt::format("the formulas have more than {} names and numbers", syntax::limits::kTokens)};
}

Expr Formulas::value(const Math& math, const Scope& scope) {
  if (math.kind == Math::Kind::Call) return invoke(math, scope);
  if (math.kind == Math::Kind::Operator) return apply(math, scope);
  const auto local = scope.find(math.name);
  Expr leaf = math.kind == Math::Kind::Number ? literal(math.number)
              : local != scope.end()          ? local->second
                                              : named(names_.of(math.name, math.place));
  spend(leaf, math.place);
  return leaf;
}

bool Formulas::is_logical(const Expr& expr) const {
  if (is_call(expr, "comp")) return is_logical(expr.operands[1]) && is_logical(expr.operands[2]);
  if (expr.kind == Kind::Call) return logical_functions_.contains(expr.name);
  return is_number(expr, 0) || is_number(expr, 1) || expr.kind == Kind::Not || expr.kind == Kind::And ||
         expr.kind == Kind::Or || is_comparison(expr.kind);
}

Expr Formulas::condition(const Math& math, const Scope& scope) {
  Expr expr = value(math, scope);
  return is_logical(expr) ? std::move(expr) : operation(Kind::NotEqual, std::move(expr), number(0));
}

std::vector<Expr> Formulas::operands_of(const Math& math, Reading read, const Scope& scope) {
  std::vector<Expr> operands;
  operands.reserve(math.operands.size());
  for (const Math& operand : math.operands) operands.push_back((this->*read)(operand, scope));
  return operands;
}

Expr Formulas::apply(const Math& math, const Scope& scope) {
  const std::string& name = math.name;
  if (name == "piecewise") return piecewise(math, scope);
  if (name == "and" || name == "or" || name == "xor" || name == "not" || name == "implies")
    return apply_logic(math, scope);
  std::vector<Expr> in = operands_of(math, &Formulas::value, scope);
  const auto is = [&](std::string_view other, std::size_t count) {
    if (name == other) check_count(math, count, count);
    return name == other;
  };
  const auto take = [&](std::size_t i) { return std::move(in[i]); };

  if (name == "plus")
    return folded(std::move(in), 0, [](Expr a, Expr b) { return std::move(a) + std::move(b); });
  if (name == "times")
    return folded(std::move(in), 1, [](Expr a, Expr b) { return std::move(a) * std::move(b); });
  if (name == "minus" && in.size() == 1) return -take(0);
  if (is("minus", 2)) return take(0) - take(1);
  if (is("divide", 2)) return take(0) / take(1);
  if (is("power", 2)) return operation(Kind::Power, take(0), take(1));
  if (is("root", 2)) return is_number(in[0], 2) ? call("sqrt", {in[1]}) : call_helper("root", std::move(in));
  if (is("log", 2))
    return is_number(in[0], 10) ? call("log", {in[1]}) : call_helper("logbase", std::move(in));
  if (is("quotient", 2)) return call("trnc", {take(0) / take(1)});
  if (is("rem", 2)) {
    for (const Expr& again : in) spend(again, math.place);
    return in[0] - in[1] * call("trnc", {in[0] / in[1]});
  }
  if (name == "min" || name == "max") {
    check_count(math, 1, SIZE_MAX);
    return folded(std::move(in), 0, [&](Expr a, Expr b) {
      Expr both = operation(Kind::Call, std::move(a), std::move(b));
      both.name = name;
      return both;
    });
  }
  if (const auto comparison = kComparisons.find(name); comparison != kComparisons.end()) {
    check_count(math, 2, name == "neq" ? 2 : SIZE_MAX);
    std::vector<Expr> links;
    for (std::size_t i = 1; i < in.size(); ++i) {
      if (i > 1) spend(in[i - 1], math.place);
      links.push_back(operation(comparison->second, take(i - 1), in[i]));
    }
    return folded(std::move(links), 1, joined_by(Kind::And));
  }
  if (kBuiltIn.contains(name) && is(name, 1)) return call(kBuiltIn.at(name), std::move(in));
  if (kHelpers.contains(name) && is(name, 1)) return call_helper(name, std::move(in));

  if (is("true", 0)) return number(1);
  if (is("false", 0)) return number(0);
  if (is("pi", 0)) return named("PI");
  if (is("exponentiale", 0)) return call("exp", {number(1)});
  if (is("avogadro", 0)) return constant("avogadro", "6.02214179e23");  // As SBML fixes it
  if (is("time", 0)) return named("t");
  if (is("delay", 2)) return call("delayed", std::move(in));
  if (is("rateOf", 1)) return call(kRateOf, std::move(in));
  throw Refusal{math.place, fmt::format("the function '{}' is not supported", io::printable_line(name))};
}

Expr Formulas::apply_logic(const Math& math, const Scope& scope) {
  std::vector<Expr> in = operands_of(math, &Formulas::condition, scope);
  if (math.name == "and") return folded(std::move(in), 1, joined_by(Kind::And));
  if (math.name == "or") return folded(std::move(in), 0, joined_by(Kind::Or));
  if (math.name == "xor") return folded(std::move(in), 0, joined_by(Kind::NotEqual));
  const std::size_t count = math.name == "not" ? 1 : 2;
  check_count(math, count, count);
  in[0] = operation(Kind::Not, std::move(in[0]));
  return folded(std::move(in), 0, joined_by(Kind::Or));
}

/// The operands are values and conditions in turn, and perhaps a last value for all other cases.
Expr Formulas::piecewise(const Math& math, const Scope& scope) {
  const std::vector<Math>& parts = math.operands;
  check_count(math, 0, 2 * syntax::limits::kExpressionHeight);
  std::vector<Case> cases;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2)
    cases.push_back({value(parts[i], scope), condition(parts[i + 1], scope)});
  return first_of(cases, parts.size() % 2 == 1 ? value(parts.back(), scope) : literal(NAN), math.place);
}

/// Many cases are halved, as brackets cannot nest without limit.
Expr Formulas::first_of(std::span<Case> cases, Expr otherwise, Place place) {
  constexpr std::size_t kLongestChain = 40;
  if (cases.size() <= kLongestChain) {
    for (std::size_t i = cases.size(); i-- > 0;)
      otherwise = choice(std::move(cases[i].condition), std::move(otherwise), std::move(cases[i].value));
    return otherwise;
  }
  const std::span<Case> early = cases.first(cases.size() / 2);
  std::vector<Expr> conditions;
  for (const Case& one : early) spend(conditions.emplace_back(one.condition), place);
  return choice(folded(std::move(conditions), 0, joined_by(Kind::Or)),
                first_of(cases.subspan(early.size()), std::move(otherwise), place),
                first_of(early.first(early.size() - 1), std::move(early.back().value), place));
}

Expr Formulas::invoke(const Math& math, const Scope& scope) {
  constexpr int kDeepest = 100;
  const auto found = callees_.find(math.name);
  if (found == callees_.end())
    throw Refusal{math.place, fmt::format("the function '{}' is not defined", io::printable_line(math.name))};
  Callee& callee = found->second;
  const Function& function = *callee.function;
  check_count(math, function.arguments.size(), function.arguments.size());
  if (!function.body)
    throw Refusal{function.place, fmt::format("the function '{}' has no body", function.id)};
  if (callee.is_open)
    throw Refusal{function.place, fmt::format("the function '{}' calls itself", function.id)};
  std::vector<Expr> arguments = operands_of(math, &Formulas::value, scope);

  if (++depth_ > kDeepest)
    throw Refusal{math.place, fmt::format("functions nest past the limit of {}", kDeepest)};
  if (!callee.is_known) define(callee);
  Scope inner;
  for (std::size_t i = 0; i < arguments.size() && callee.is_written_out; ++i)
    inner[function.arguments[i]] = std::move(arguments[i]);
  Expr result =
      callee.is_written_out ? value(*function.body, inner) : call(callee.name, std::move(arguments));
  --depth_;
  return result;
}

void Formulas::define(Callee& callee) {
  const Function& function = *callee.function;
  Scope scope;
  std::vector<std::string> arguments;
  // Until the body has proved closed, its arguments must not be taken for the model's variables.
  for (const std::string& id : function.arguments)
    scope[id] = named('#' + arguments.emplace_back(name_for({function.place, id}, kInnerMark)));
  callee.is_open = true;
  Expr body = value(*function.body, scope);
  callee.is_open = false;
  callee.is_known = true;
  callee.is_written_out = contains(body, [](const Expr& part) {
    const bool is_outside = part.kind == Kind::Name && part.name[0] != '#' && part.name != "PI";
    return is_outside || is_call(part, "delayed") || is_call(part, kRateOf);
  });
  if (callee.is_written_out) return;
  if (is_logical(body)) logical_functions_.insert(callee.name);
  std::string text = to_string(body);
  std::erase(text, '#');
  definitions_.push_back(fmt::format("FUNCTION {}({}) = {}", callee.name, fmt::join(arguments, ", "), text));
}

}  // namespace orrery::sbml
