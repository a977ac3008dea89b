#include "frontend/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "frontend/missing.hpp"
#include "ir/word.hpp"
#include "model/formulas.hpp"

namespace orrery::frontend {
namespace {

using ir::Op;

template <class T, class Formula, std::size_t... kIndices>
T call(std::index_sequence<kIndices...> /*indices*/, const T* arguments) {
  return Formula{}(arguments[kIndices]...);
}

/// One formula serves the script's statements, its hot loops and segments.
template <int kArity, class Formula>
constexpr Builtin define(std::string_view name, Formula /*formula*/) {
  static_assert(kArity <= kMostArguments);
  using Indices = std::make_index_sequence<kArity>;
  return {name, kArity,
          [](const ir::Word* arguments) { return call<ir::Word, Formula>(Indices(), arguments).real(); },
          [](const ir::Value* arguments) { return call<ir::Value, Formula>(Indices(), arguments); },
          [](const ir::Expr* arguments) { return call<ir::Expr, Formula>(Indices(), arguments); }};
}

template <Op op>
constexpr auto kOperation =
    []<class T, class... More>(const T& x, const More&... more) { return T::template apply<op>(x, more...); };

template <int kArity, Op op>
constexpr Builtin define_draw(std::string_view name) {
  Builtin builtin = define<kArity + 1>(name, kOperation<op>);
  builtin.arity = kArity;
  builtin.draws = true;
  return builtin;
}

// Jumps are written as `select` on one comparison, which is the form in which the rules locate them.
constexpr auto kSwitch = [](const auto& x) { return indicator(x > 0.0); };

constexpr std::array kBuiltins = {
    define<1>("abs", kOperation<Op::Abs>),
    define<1>("sqrt", kOperation<Op::Sqrt>),
    define<1>("exp", kOperation<Op::Exp>),
    define<1>("expm1", kOperation<Op::Expm1>),
    define<1>("ln", kOperation<Op::Log>),
    define<1>("log", kOperation<Op::Log10>),
    define<2>("pow", kOperation<Op::Pow>),
    define<1>("sin", kOperation<Op::Sin>),
    define<1>("cos", kOperation<Op::Cos>),
    define<1>("tan", kOperation<Op::Tan>),
    define<1>("asin", kOperation<Op::Asin>),
    define<1>("acos", kOperation<Op::Acos>),
    define<1>("atan", kOperation<Op::Atan>),
    define<2>("atan2", kOperation<Op::Atan2>),
    define<1>("sinh", kOperation<Op::Sinh>),
    define<1>("cosh", kOperation<Op::Cosh>),
    define<1>("tanh", kOperation<Op::Tanh>),
    define<1>("sinc", [](const auto& x) { return select(equal(x, 0.0), 1.0, sin(x) / x); }),
    define<1>("sigmoid", [](const auto& x) { return 1.0 / (1.0 + exp(-x)); }),
    define<1>("SIGMOID", [](const auto& x) { return max(0.0, x) * max(0.0, x) / (1.0 + x * x); }),
    define<1>("recip", [](const auto& x) { return 1.0 / x; }),

    define<1>("floor", kOperation<Op::Floor>),
    define<1>("ceil", [](const auto& x) { return 0.0 - floor(-x); }),
    define<1>("trnc", [](const auto& x) { return model::formulas::truncate(x); }),
    define<1>("round", [](const auto& x) { return model::formulas::rounded(x); }),
    define<2>("mod",
              [](const auto& x, const auto& divisor) { return model::formulas::remainder(x, divisor); }),

    define<2>("min", kOperation<Op::Min>),
    define<2>("max", kOperation<Op::Max>),
    define<3>("clamp", [](const auto& x, const auto& low, const auto& high) { return clamp(x, low, high); }),
    define<1>("lim", [](const auto& x) { return max(0.0, x); }),
    define<1>("sat", [](const auto& x) { return clamp(x, -1.0, 1.0); }),
    define<1>("SAT", [](const auto& x) { return clamp(x, 0.0, 1.0); }),
    define<1>("deadz", [](const auto& x) { return x - clamp(x, -1.0, 1.0); }),
    define<1>("tri", [](const auto& x) { return 1.0 - abs(x); }),

    define<1>("swtch", kSwitch),
    define<1>("sgn", [](const auto& x) { return kSwitch(x) - indicator(x < 0.0); }),
    define<1>("deadc", [](const auto& x) { return indicator(x > 1.0) - indicator(x < -1.0); }),
    define<1>("rect", [](const auto& x) { return indicator(x > -1.0) * indicator(x < 1.0); }),
    define<3>("comp", [](const auto& x, const auto& minus,
                         const auto& plus) { return select(x > 0.0, plus, minus); }),
    define<1>("missing", [](const auto& x) { return indicator(is_missing(x)); }),

    define_draw<1, Op::Poisson>("poisson"),
    define_draw<2, Op::Binomial>("binomial"),
};

template <std::size_t kIndex>
constexpr Builtin kKeepingMissing = [] {
  constexpr const Builtin& kPlain = kBuiltins[kIndex];
  constexpr std::size_t kHeeded = kPlain.name == "missing" ? 0 : kPlain.name == "comp" ? 1 : kPlain.arity;
  Builtin builtin = kPlain;
  builtin.evaluate = [](const ir::Word* x) {
    return unless_missing<ir::Word>({x, kHeeded}, kBuiltins[kIndex].evaluate(x)).real();
  };
  builtin.build = [](const ir::Value* x) { return unless_missing({x, kHeeded}, kBuiltins[kIndex].build(x)); };
  builtin.expand = [](const ir::Expr* x) {
    return unless_missing({x, kHeeded}, kBuiltins[kIndex].expand(x));
  };
  return builtin;
}();

}  // namespace

std::span<const Builtin> builtins() { return kBuiltins; }

const Builtin* find_builtin(std::string_view name) {
  const auto* const found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found != kBuiltins.end() ? found : nullptr;
}

const Builtin& keeping_missing(const Builtin& builtin) {
  static constexpr auto kAll = []<std::size_t... kIndices>(std::index_sequence<kIndices...>) {
    return std::array{kKeepingMissing<kIndices>...};
  }
  (std::make_index_sequence<kBuiltins.size()>());
  return kAll[&builtin - kBuiltins.data()];
}

bool is_elementwise(const syntax::Expr& call) {
  const Builtin* builtin = find_builtin(call.name);
  return builtin != nullptr && !builtin->draws && builtin->arity == std::ssize(call.operands);
}

double interpolate(double x, std::span<const double> abscissas, std::span<const double> ordinates) {
  if (abscissas.size() < 2) return ordinates[0];
  const auto i = std::upper_bound(abscissas.begin() + 1, abscissas.end() - 1, x) - abscissas.begin() - 1;
  return model::formulas::between<ir::Word>(x, abscissas[i], abscissas[i + 1], ordinates[i], ordinates[i + 1])
      .real();
}

void require_rising(const model::Symbol& abscissas, syntax::Location where, std::size_t count) {
  // Only func1 takes half of an array.
  if (abscissas.shape == std::vector<std::size_t>{count, 2} && count > 2 && !abscissas.replicated) {
    throw syntax::Error(
        where,
        fmt::format("func1 takes all abscissas and then all ordinates, but '{}' has two columns",
                    abscissas.name),
        "read the columns with TABLE 'FILE' = x, y, and use interp");
  }
  // To the script, the values of all replicas are one table.
  const bool has_copies = abscissas.replicated && count * abscissas.shape[0] <= abscissas.size();
  const std::size_t copies = has_copies ? abscissas.shape[0] : 1;
  const std::size_t length = abscissas.size() / copies;
  for (std::size_t copy = 0; copy < copies; ++copy) {
    const std::span<const double> values =
        abscissas.storage->span().subspan(abscissas.place_of(copy * length), std::min(count, length));
    double before = -HUGE_VAL;
    auto fall = values.begin();
    for (; fall != values.end() && !(*fall < before); ++fall) before = std::isnan(*fall) ? before : *fall;
    if (fall == values.end()) continue;
    throw syntax::Error(where,
                        fmt::format("abscissas must rise, but {}[{}] is {:g}, after {:g}{}", abscissas.name,
                                    fall - values.begin() + 1, *fall, before,
                                    has_copies ? fmt::format(", in replica {}", copy + 1) : ""),
                        "sort the table by this column");
  }
}

}  // namespace orrery::frontend
