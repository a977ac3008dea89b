#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "ensemble/pooling.hpp"
#include "script/expressions/nodes.hpp"
#include "script/expressions/resolver.hpp"
#include "script/expressions/sample.hpp"
#include "syntax/limits.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;
using Number = std::complex<double>;

template <class Function>
struct Named {
  std::string_view name;
  Function* function;
};

template <class Function, std::size_t size>
Function* find(const std::array<Named<Function>, size>& table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Named<Function>::name);
  return found != table.end() ? found->function : nullptr;
}

constexpr auto kComplexParts = std::to_array<Named<double(Number)>>({
    {"Re", [](Number z) { return z.real(); }},
    {"Im", [](Number z) { return z.imag(); }},
    {"Cabs", [](Number z) { return std::abs(z); }},
    {"Arg", [](Number z) { return std::arg(z); }},
});

constexpr auto kComplexFunctions = std::to_array<Named<Number(Number)>>({
    {"Conjug", [](Number z) { return std::conj(z); }},
    {"expj", [](Number z) { return std::polar(1.0, z.real()); }},
});

/// Real functions that have a complex form too.
constexpr auto kComplexForms = std::to_array<Named<Number(Number)>>({
    {"exp", [](Number z) { return std::exp(z); }},
    {"ln", [](Number z) { return std::log(z); }},
    {"sqrt", [](Number z) { return std::sqrt(z); }},
});

constexpr auto kMoments = std::to_array<Named<double(const runtime::Moments&)>>({
    {"variance", [](const runtime::Moments& moments) { return moments.variance(); }},
    {"sd", [](const runtime::Moments& moments) { return std::sqrt(moments.variance()); }},
    {"min", [](const runtime::Moments& moments) { return moments.least(); }},
    {"max", [](const runtime::Moments& moments) { return moments.greatest(); }},
});

Real quantile(const Expr& call, Sample sample, Real probability) {
  return Real([&call, sample = std::move(sample), probability = std::move(probability)] {
    Sample::Portion own = sample.portion();
    if (own.share.ranks().size() > 1) own.detach();
    const double p = probability();
    if (std::isnan(p) || p < 0 || p > 1) {
      throw Error(call.operands[1].where,
                  fmt::format("a probability lies between 0 and 1, but this is {:g}", p));
    }
    return ensemble::pooled_quantile(own.share.ranks(), own.values, p);
  });
}

Real covariance(const Expr& call, Sample first, Sample second) {
  return Real([&call, first = std::move(first), second = std::move(second)] {
    const Sample::Portion x = first.portion(second.is_spread());
    const Sample::Portion y = second.portion(first.is_spread());
    if (x.share.members() != y.share.members()) {
      throw Error(call.where,
                  fmt::format("covariance needs samples of one size, but these have {} and {} values",
                              x.share.members(), y.share.members()));
    }
    return ensemble::pooled_covariance(x.share, x.values, y.values);
  });
}

void require_size(const Expr& name, const model::Symbol& table, std::size_t size) {
  if (table.size() != size) {
    throw Error(name.where, fmt::format("{} should have {} elements, to match its abscissas",
                                        declaration_of(table), size));
  }
}

/// Interpolates each row of the table in y, then the results in x.
double bilinear(double x, double y, std::span<const double> table, std::span<const double> xs,
                std::span<const double> ys) {
  std::vector<double> column(xs.size());
  for (std::size_t row = 0; row < xs.size(); ++row) {
    column[row] = frontend::interpolate(y, ys, table.subspan(row * ys.size(), ys.size()));
  }
  return frontend::interpolate(x, xs, column);
}

}  // namespace

std::vector<std::string> function_names(const frontend::Workspace& workspace) {
  std::vector<std::string> names = {"sum",     "mean", "quantile", "covariance", "histogram",
                                    "density", "size", "func1",    "func2",      "interp"};
  const auto add = [&](const auto& table) {
    for (const auto& entry : table) names.emplace_back(entry.name);
  };
  add(frontend::builtins());
  add(kComplexParts);
  add(kComplexFunctions);
  add(kMoments);
  names.insert(names.end(), {"ran", "gauss", "tim", "se", "main_effect", "total_effect"});
  for (const auto& [name, function] : workspace.functions) names.push_back(name);
  return names;
}

void require_arguments(const Expr& call, std::size_t count) {
  if (call.operands.size() != count) {
    throw Error(call.where, fmt::format("'{}' takes {} argument{}, but here it has {}", call.name, count,
                                        count == 1 ? "" : "s", call.operands.size()));
  }
}

const frontend::Builtin& builtin_of(const Expr& call, const frontend::Workspace& workspace) {
  if (const frontend::Builtin* builtin = frontend::find_builtin(call.name)) {
    require_arguments(call, builtin->arity);
    return workspace.has_missing ? keeping_missing(*builtin) : *builtin;
  }
  std::string hint = syntax::suggest(call.name, function_names(workspace));
  if (call.name == "days") hint = "a date goes in quotes, as in days('2024-03-01')";
  if (const model::Symbol* variable = workspace.find(call.name)) {
    hint = variable->kind == model::Symbol::Kind::Array ? "subscripts go in square brackets"
                                                        : "a product needs `*`";
  }
  throw Error(call.where, fmt::format("the script has no function '{}'", call.name),
              hint.empty() ? "define it with FUNCTION before it is used" : hint);
}

Scalar Resolver::call(const Expr& expr) {
  if (const syntax::Function* own = session_.function(expr.name)) return user_function(expr, *own);
  if (!session_.workspace.has_missing)
    session_.assume([&has_missing = session_.workspace.has_missing] { return !has_missing; });
  for (const auto family : {&Resolver::source, &Resolver::statistic, &Resolver::distribution,
                            &Resolver::lookup, &Resolver::finding}) {
    if (std::optional<Real> found = (this->*family)(expr)) return std::move(*found);
  }
  if (std::optional<Scalar> found = complex_function(expr)) return std::move(*found);

  const frontend::Builtin& builtin = builtin_of(expr, session_.workspace);
  std::vector<Real> arguments;
  for (const Expr& operand : expr.operands) {
    Scalar argument = any(operand);
    if (auto* form = find(kComplexForms, expr.name); form != nullptr && argument.is_complex()) {
      return Complex([form, z = std::move(argument.complex)] { return form(z()); });
    }
    arguments.push_back(require_real(std::move(argument), operand));
  }
  if (builtin.name == "comp")
    return Real(node::Choice{arguments[0], arguments[1], arguments[2], session_.workspace.has_missing});
  if (builtin.draws) arguments.emplace_back(node::Uniform{session_.workspace.random});
  return Real(node::Call{builtin, std::move(arguments), expr});
}

Scalar Resolver::user_function(const Expr& call, const syntax::Function& function) {
  require_arguments(call, function.parameters.size());
  if (std::ranges::find(expanding_, &function) != expanding_.end()) {
    throw Error(call.where, fmt::format("'{}' is defined in terms of itself", call.name),
                "use a loop instead");
  }
  if (expanding_.size() == syntax::limits::kNesting)
    throw Error(call.where, "functions call each other too deeply");
  Scope dummies;
  std::vector<Action> bindings;
  bindings.reserve(call.operands.size());
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    if (Action binding = bind(function.parameters[i], call.operands[i], dummies))
      bindings.push_back(std::move(binding));
  }
  expanding_.push_back(&function);
  const Scope* const outer = std::exchange(scope_, &dummies);
  Scalar body = any(function.body);
  scope_ = outer;
  expanding_.pop_back();

  if (!body.is_complex()) return Real(node::Expansion{std::move(bindings), std::move(body.real)});
  return Complex([bindings = std::move(bindings), compute = std::move(body.complex)] {
    for (const Action& binding : bindings) binding();
    return compute();
  });
}

std::optional<Scalar> Resolver::complex_function(const Expr& call) {
  auto* const part = find(kComplexParts, call.name);
  auto* const function = find(kComplexFunctions, call.name);
  if (part == nullptr && function == nullptr) return std::nullopt;
  require_arguments(call, 1);
  Complex argument = any(call.operands[0]).as_complex();
  if (part != nullptr) return Real([part, z = std::move(argument)] { return part(z()); });
  return Complex([function, z = std::move(argument)] { return function(z()); });
}

std::optional<Real> Resolver::source(const Expr& call) {
  if (call.name != "ran" && call.name != "gauss" && call.name != "tim") return std::nullopt;
  // DESIRE writes ran(0), and ignores the argument.
  if (call.operands.size() > 1) require_arguments(call, 0);
  if (call.name != "tim") return Real(node::Draw{session_.workspace.random, call.name == "gauss"});
  // Ranks whose clocks differed would go different ways.
  return Real([&simulator = session_.simulator] {
    const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
    return simulator.share().ranks().from(0, now.count());
  });
}

std::optional<Real> Resolver::statistic(const Expr& call) {
  const auto sample = [&](std::size_t index, std::size_t arguments) {
    require_arguments(call, arguments);
    Sample values(call.operands[index], session_, *scope_);
    if (index == 0 && call.name != "size") values.summarise_by(call);
    return values;
  };
  if (call.name == "covariance") return covariance(call, sample(0, 2), sample(1, 2));
  if (call.name == "quantile") {
    Sample values = sample(0, 2);
    return quantile(call, std::move(values), real(call.operands[1]));
  }
  if (call.name == "size") {
    require_arguments(call, 1);
    if (const Expr& name = call.operands[0]; name.kind == Expr::Kind::Name) {
      const Variable found = variable(name);
      if (found.is_array() && !found.owned) return Real(static_cast<double>(found.symbol->size()));
    }
    return Real([of = sample(0, 1)] { return static_cast<double>(of.portion().share.members()); });
  }
  if (call.name == "sum" || call.name == "mean") {
    return Real([is_mean = call.name == "mean", of = sample(0, 1)] {
      const Sample::Portion own = of.portion();
      const runtime::Total total = ensemble::pooled_total(own.share, own.values);
      return is_mean ? total.mean() : total.sum;
    });
  }
  auto* const select = find(kMoments, call.name);
  const bool of_numbers =
      call.operands.size() != 1 && frontend::find_builtin(call.name) != nullptr;  // min(a, b)
  if (select == nullptr || of_numbers) return std::nullopt;
  return Real([select, of = sample(0, 1)] {
    const Sample::Portion own = of.portion();
    return select(ensemble::pooled_moments(own.share, own.values));
  });
}

std::optional<Real> Resolver::lookup(const Expr& call) {
  const std::vector<Expr>& arguments = call.operands;
  const auto linear = [&](std::span<const double> xs, std::span<const double> ys) {
    auto* const interpolate =
        session_.workspace.has_missing ? frontend::interpolate_across_gaps : frontend::interpolate;
    return Real([x = real(arguments[0]), xs, ys, interpolate] { return interpolate(x(), xs, ys); });
  };
  const auto rising = [&](const Expr& name, std::size_t count) {
    const model::Symbol& table = array(name);
    frontend::require_rising(table, name.where, count);
    session_.assume([&table, count] { return std::ranges::is_sorted(table.elements().first(count)); });
    return table.elements().first(count);
  };
  if (call.name == "func1") {
    require_arguments(call, 2);
    const std::span<const double> table = array(arguments[1]).elements();
    if (table.size() % 2 != 0)
      throw Error(arguments[1].where, "a table holds its abscissas, then as many ordinates");
    return linear(rising(arguments[1], table.size() / 2), table.last(table.size() / 2));
  }
  if (call.name == "interp") {
    require_arguments(call, 3);
    require_size(arguments[2], array(arguments[2]), array(arguments[1]).size());
    return linear(rising(arguments[1], array(arguments[1]).size()), array(arguments[2]).elements());
  }
  if (call.name != "func2") return std::nullopt;
  require_arguments(call, 5);
  const model::Symbol& table = array(arguments[2]);
  const std::span<const double> xs = rising(arguments[3], array(arguments[3]).size());
  const std::span<const double> ys = rising(arguments[4], array(arguments[4]).size());
  require_size(arguments[2], table, xs.size() * ys.size());
  if (table.shape.size() == 2 && table.shape[0] != xs.size()) {
    throw Error(arguments[2].where,
                fmt::format("the table is {} by {}, but has {} and {} breakpoints", table.shape[0],
                            table.shape[1], xs.size(), ys.size()),
                "it needs a row for each of the first breakpoints");
  }
  return Real([x = real(arguments[0]), y = real(arguments[1]), &table, xs, ys] {
    const double first = x();
    return bilinear(first, y(), table.elements(), xs, ys);
  });
}

}  // namespace orrery::script
