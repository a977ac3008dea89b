#include "script/expressions/loop_expressions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "frontend/builtins.hpp"
#include "model/formulas.hpp"

namespace orrery::script {
namespace {

using ir::Op;
using ir::Value;
using syntax::Expr;
using Kind = Expr::Kind;
namespace formulas = model::formulas;

constexpr int kDeepest = 200;

/// The builder drops an added 0, and -0 + 0 would then stay negative.
Value exactly(Op op, const Value& a, const Value& b, const Value& c = {}) {
  if (op == Op::Add && b.is(0.0)) return a - -0.0;
  if (op == Op::Add && a.is(0.0)) return b - -0.0;
  return Value::apply(op, a, b, c);
}

/// Variable i of `formula` is argument i.
Value lower(const ir::Expr& formula, const std::vector<Value>& arguments) {
  if (formula->kind == ir::Node::Kind::Constant) return Value::constant(formula->type, formula->detail);
  if (formula->kind == ir::Node::Kind::Read) return arguments[formula->access.variable];
  std::array<Value, 3> operands;
  std::ranges::transform(formula->operands, operands.begin(),
                         [&](const ir::Expr& operand) { return lower(operand, arguments); });
  return exactly(formula->op, operands[0], operands[1], operands[2]);
}

Value expand(std::string_view builtin, const std::vector<Value>& arguments) {
  std::vector<ir::Expr> variables;
  variables.reserve(arguments.size());
  for (int i = 0; i < std::ssize(arguments); ++i) variables.push_back(ir::Expr::read(i));
  return lower(frontend::find_builtin(builtin)->expand(variables.data()), arguments);
}

Value all_of(const std::vector<Value>& conditions) {
  return std::accumulate(conditions.begin(), conditions.end(), Value::truth(true),
                         [](const Value& a, const Value& b) { return a && b; });
}

Value as_number(const Value& term) { return term.type() == ir::Type::Bool ? indicator(term) : term; }

}  // namespace

LoopExpressions::LoopExpressions(ir::Builder& builder, const Context& context, std::vector<double*>& buffers,
                                 ir::Local stream)
    : builder_(builder),
      session_(context.session),
      scope_(&context.frame.scope),
      buffers_(buffers),
      stream_(stream) {}

void LoopExpressions::require(const Value& condition) {
  const auto is_same = [&](const Value& other) { return other.is(condition); };
  if (!is_same(Value::truth(true)) && std::ranges::none_of(established_, is_same) &&
      std::ranges::none_of(conditions_, is_same))
    conditions_.push_back(condition);
}

Value LoopExpressions::decline() {
  require(Value::truth(false));
  return 0.0;
}

void LoopExpressions::settle(const ir::Builder::Body& commit) {
  const std::vector<Value> conditions = std::exchange(conditions_, {});
  const std::optional<Value> drawn = std::exchange(drawn_, std::nullopt);
  established_.insert(established_.end(), conditions.begin(), conditions.end());
  builder_.when(all_of(conditions), [&] {
    if (drawn) stream_.set(*drawn);
    commit();
  });
  established_.resize(established_.size() - conditions.size());
}

ir::Buffer LoopExpressions::buffer(double* address) {
  const auto id = std::ranges::find(buffers_, address) - buffers_.begin();
  if (id == std::ssize(buffers_)) buffers_.push_back(address);
  return {static_cast<int>(id)};
}

LoopExpressions::Register* LoopExpressions::register_of(const model::Symbol& symbol) {
  const auto found = std::ranges::find(registers_, &symbol, &Register::symbol);
  return found != registers_.end() ? &*found : nullptr;
}

void LoopExpressions::hold(model::Symbol& symbol) {
  if (register_of(symbol) == nullptr) registers_.push_back({&symbol, builder_.local(get(symbol))});
}

Value LoopExpressions::get(model::Symbol& symbol) {
  if (const auto found = known_.find(&symbol); found != known_.end()) return found->second;
  if (const Register* held = register_of(symbol)) return held->local.get();
  return builder_.load({.id = buffer(&symbol.value).id, .read_only = true}, Value::integer(0));
}

void LoopExpressions::set(const model::Symbol& symbol, const Value& value) {
  register_of(symbol)->local.set(value);
}

void LoopExpressions::save() {
  for (const auto& [symbol, local] : registers_)
    builder_.store(buffer(&symbol->value), Value::integer(0), local.get());
}

void LoopExpressions::hoist(const std::vector<model::Symbol*>& assigned, const ir::Builder::Body& loop) {
  auto outer = known_;
  for (const Register& held : registers_) {
    if (std::ranges::count(assigned, held.symbol) == 0) known_.emplace(held.symbol, get(*held.symbol));
  }
  loop();
  known_ = std::move(outer);
}

Value LoopExpressions::number(const Expr& expr) { return as_number(term(expr)); }

Value LoopExpressions::truth(const Expr& expr) {
  const Value value = term(expr);
  return value.type() == ir::Type::Bool ? value : value > 0.0;
}

Value LoopExpressions::converted(const Variable& variable, const Value& value) {
  return variable.type == Variable::Type::Integer ? expand("round", {value}) : value;
}

/// A number, or a truth value.
Value LoopExpressions::term(const Expr& expr) {
  if (size_ == kMostTerms || depth_ == kDeepest) return decline();
  ++size_;
  ++depth_;
  const Value value = [&]() -> Value {
    switch (expr.kind) {
      case Kind::Number: return expr.number;
      case Kind::Name: return is_real_scalar(expr) ? get(*variable(expr).symbol) : decline();
      case Kind::Call: return call(expr);
      case Kind::Element: {
        const std::optional<Element> place = element(expr);
        return place ? builder_.load(place->buffer, place->index) : 0.0;
      }
      case Kind::Negate: return -number(expr.operands[0]);
      case Kind::Not: return !truth(expr.operands[0]);
      case Kind::And:
      case Kind::Or: return connective(expr);
      default: return expr.operands.size() == 2 ? operation(expr) : decline();
    }
  }();
  --depth_;
  return value;
}

bool LoopExpressions::is_real_scalar(const Expr& name) const {
  const Variable found = variable(name);
  return name.name != "eof" && !found.is_array() && found.type != Variable::Type::Complex;
}

std::optional<LoopExpressions::Element> LoopExpressions::element(const Expr& expr) {
  const Variable found = variable(expr);
  const model::Symbol& array = *found.symbol;
  if (found.type == Variable::Type::Complex || array.replicated ||
      array.shape.size() != expr.operands.size()) {
    decline();
    return std::nullopt;
  }
  Value index = Value::integer(0);
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    const Value extent = Value::integer(array.shape[axis]);
    const Value offset = offset_of(number(expr.operands[axis]));
    require(Value::apply(Op::IntLess, offset, extent));
    index = int_add(int_times(index, extent),
                    Value::apply(Op::IntMin, offset, Value::integer(array.shape[axis] - 1)));
  }
  // Subvectors share a buffer, so that the builder sees them overlap.
  return Element{buffer(array.storage->data()), int_add(index, Value::integer(array.offset))};
}

Value LoopExpressions::operation(const Expr& expr) {
  const Value a = number(expr.operands[0]);
  const Value b = number(expr.operands[1]);
  if (const std::optional<Value> holds = formulas::compared(expr.kind, a, b)) return *holds;
  switch (expr.kind) {
    case Kind::Add: return exactly(Op::Add, a, b);
    case Kind::Subtract: return a - b;
    case Kind::Multiply: return a * b;
    case Kind::Divide: require(!equal(b, 0.0)); return a / b;
    case Kind::Power: {
      const std::optional<Value> product = formulas::multiplied_out(a, expr.operands[1].number);
      return product ? *product : builtin("pow", {a, b});
    }
    default: return decline();
  }
}

/// Both sides are computed, but the second one's conditions and draws count only if the first is not enough.
Value LoopExpressions::connective(const Expr& expr) {
  const Value first = truth(expr.operands[0]);
  const Value is_enough = expr.kind == Kind::Or ? first : !first;
  const Value stream = present_stream();
  std::vector<Value> earlier = std::exchange(conditions_, {});
  const Value second = truth(expr.operands[1]);
  const Value is_valid = all_of(std::exchange(conditions_, std::move(earlier)));
  require(is_enough || is_valid);
  if (drawn_ && !drawn_->is(stream)) drawn_ = bits(select(is_enough, from_bits(stream), from_bits(*drawn_)));
  return expr.kind == Kind::Or ? first || second : first && second;
}

Value LoopExpressions::uniform() {
  const model::Generator generator = session_.workspace.random.generator;
  drawn_ = formulas::jumped(present_stream(), model::Jump::over(generator, 1));
  return formulas::uniform(generator, *drawn_);
}

Value LoopExpressions::call(const Expr& expr) {
  const auto& functions = session_.workspace.functions;
  if (const auto own = functions.find(expr.name); own != functions.end())
    return user_function(expr, *own->second);
  if (expr.name == "ran") return formulas::symmetric(uniform());
  if (expr.name == "gauss") {
    const Value first = uniform();
    return formulas::normal(first, uniform());
  }
  if (expr.name == "size" && expr.operands[0].kind == Kind::Name && variable(expr.operands[0]).is_array())
    return static_cast<double>(variable(expr.operands[0]).symbol->size());
  const frontend::Builtin* known = frontend::find_builtin(expr.name);
  if (known == nullptr || known->arity != std::ssize(expr.operands)) return decline();
  std::vector<Value> arguments;
  arguments.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) arguments.push_back(number(operand));
  return builtin(expr.name, arguments);
}

Value LoopExpressions::builtin(std::string_view name, const std::vector<Value>& arguments) {
  const Value result = expand(name, arguments);
  // The closure tells an overflow from an argument outside the domain.
  require(abs(result) < HUGE_VAL);
  return result;
}

Value LoopExpressions::user_function(const Expr& call, const syntax::Function& function) {
  Scope dummies;
  std::vector<Variable> numbers;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Expr& argument = call.operands[i];
    Variable& dummy = dummies[function.parameters[i]];
    if (argument.kind == Kind::Name && variable(argument).is_array()) {
      dummy = variable(argument);
    } else {
      dummy = numbers.emplace_back(Variable::local(function.parameters[i], Variable::Type::Real));
      known_.emplace(dummy.symbol, number(argument));
    }
  }
  const Scope* const outer = std::exchange(scope_, &dummies);
  const Value result = term(function.body);
  scope_ = outer;
  for (const Variable& dummy : numbers) known_.erase(dummy.symbol);
  return result;
}

}  // namespace orrery::script
