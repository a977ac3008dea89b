#include "script/control/loop_code.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "script/expressions/loop_expressions.hpp"

namespace orrery::script {
namespace {

namespace command = syntax::command;
using ir::Value;
using syntax::Expr;
using Body = ir::Builder::Body;

constexpr int kDeepestLoop = 6;
constexpr int kLongestChoice = 12;  // Terms

/// The IR has no jumps. So the rest of a block is nested within the test of each statement's conditions, and
/// `place_` tells what follows a structure whether that ran to its end.
class Translator {
 public:
  explicit Translator(const Context& loop)
      : context_(loop),
        script_(loop.frame.program.script),
        place_(builder_.local(0.0)),
        work_(builder_.local(bits(control(LoopCode::kWork)))),
        stream_(builder_.local(bits(control(LoopCode::kStream)))),
        expressions_(builder_, loop, code_.buffers, stream_) {}

  std::optional<LoopCode> translate() && {
    const std::size_t opener = context_.index;
    for (model::Symbol* symbol : assigned_in(opener, end_of(opener))) expressions_.hold(*symbol);
    if (const auto* node = script_[opener].as<command::For>()) {
      resume_count(*node, opener);
    } else {
      conditional_loop(opener);
    }
    if (!goes_round_) return std::nullopt;
    expressions_.save();
    builder_.store({0}, Value::integer(LoopCode::kPlace), place_.get());
    builder_.store({0}, Value::integer(LoopCode::kWork), from_bits(work_.get()));
    builder_.store({0}, Value::integer(LoopCode::kStream), from_bits(stream_.get()));
    code_.function = builder_.finish();
    return std::move(code_);
  }

 private:
  /// A `for` loop at the start of a pass.
  struct Count {
    Value first;
    Value last;
    Value step;
    Value last_pass;
    Value pass;
    Value value;
  };

  Value control(LoopCode::Control which) { return builder_.load({0}, Value::integer(which)); }
  Value load(double& cell) { return builder_.load(expressions_.buffer(&cell), Value::integer(0)); }
  void store(double& cell, const Value& value) {
    builder_.store(expressions_.buffer(&cell), Value::integer(0), value);
  }
  void go_to(std::size_t command) { place_.set(static_cast<double>(command)); }

  /// The last command of the structure that `opener` starts.
  [[nodiscard]] std::size_t end_of(std::size_t opener) const {
    const std::size_t partner = script_[opener].partner;
    return script_[partner].as<command::Else>() != nullptr ? script_[partner].partner : partner;
  }

  [[nodiscard]] bool has_run(std::size_t index) const { return context_.frame.slot(index).action != nullptr; }

  /// The real scalar that a command sets, or null.
  [[nodiscard]] model::Symbol* scalar_target(std::size_t index) const {
    const auto* assign = script_[index].as<command::Assign>();
    const auto* count = script_[index].as<command::For>();
    // The `for` of this loop has been forgotten if names have changed since it ran.
    if ((!has_run(index) && index != context_.index) || (assign == nullptr && count == nullptr))
      return nullptr;
    const Expr& target = assign != nullptr ? assign->target : count->variable;
    const auto overridden = context_.session.overridden.find(target.name);
    if (overridden != context_.session.overridden.end() && overridden->second == &target) return nullptr;
    const Variable variable = context_.variable(target.name);
    const bool is_real =
        variable.symbol->kind == model::Symbol::Kind::Scalar && variable.type != Variable::Type::Complex;
    return is_real ? variable.symbol : nullptr;
  }

  [[nodiscard]] std::vector<model::Symbol*> assigned_in(std::size_t first, std::size_t end) const {
    std::vector<model::Symbol*> symbols;
    for (std::size_t index = first; index < end; ++index) {
      if (model::Symbol* symbol = scalar_target(index)) symbols.push_back(symbol);
    }
    return symbols;
  }

  void leave_for(std::size_t command) {
    ++ways_out_;
    go_to(command);
  }

  /// False, and a way out, unless the interpreter has run the command, and so has checked it.
  bool admit(std::size_t index) {
    if (has_run(index)) return true;
    code_.unreached.push_back(index);
    leave_for(index);
    return false;
  }

  /// Runs `commit` if the conditions of the command's expressions hold, and otherwise leaves just before it.
  void settle(std::size_t index, const Body& commit) {
    if (expressions_.may_fail()) leave_for(index);
    expressions_.settle(commit);
  }

  /// The commands from `index` up to `end`, and then `rest`.
  void block(std::size_t index, std::size_t end, const Body& rest) {
    if (index == end) return rest();
    if (!admit(index)) return;
    const syntax::Command& command = script_[index];
    const Body next = [&] { block(index + 1, end, rest); };
    if (const auto* node = command.as<command::Assign>()) return assign(*node, index, next);
    if (command.as<command::Label>() != nullptr || command.as<command::Data>() != nullptr) return next();
    if (command.as<command::Exit>() != nullptr) return leave_for(script_[command.partner].partner + 1);

    const int ways_out = ways_out_;
    if (!structure(index)) return leave_for(index);
    const std::size_t after = end_of(index) + 1;
    builder_.when(
        ways_out == ways_out_ ? Value::truth(true) : equal(place_.get(), static_cast<double>(after)),
        [&] { block(after, end, rest); });
  }

  bool structure(std::size_t index) {
    const syntax::Command& command = script_[index];
    const bool may_nest = depth_ < kDeepestLoop;
    if (const auto* test = command.as<command::If>()) {
      branch(*test, index);
    } else if (const auto* count = command.as<command::For>(); may_nest && count != nullptr) {
      start_count(*count, index);
    } else if (may_nest &&
               (command.as<command::While>() != nullptr || command.as<command::Repeat>() != nullptr)) {
      conditional_loop(index);
    } else {
      return false;
    }
    return true;
  }

  Value value_of(const command::Assign& node) {
    return LoopExpressions::converted(context_.variable(node.target.name), expressions_.number(node.value));
  }

  void assign(const command::Assign& node, std::size_t index, const Body& rest) {
    const model::Symbol* scalar = scalar_target(index);
    if (scalar == nullptr && node.target.kind != Expr::Kind::Element) return leave_for(index);
    const Value value = value_of(node);
    const auto element = scalar == nullptr ? expressions_.element(node.target) : std::nullopt;
    settle(index, [&] {
      element ? builder_.store(element->buffer, element->index, value) : expressions_.set(*scalar, value);
      rest();
    });
  }

  /// Whether it can neither fail nor draw. Each term takes one from the `allowance`.
  [[nodiscard]] bool is_plain(const Expr& expr, int& allowance) const {
    using enum Expr::Kind;
    if (--allowance < 0) return false;
    if (expr.kind == Name) return expressions_.is_real_scalar(expr);
    const bool is_arithmetic = expr.kind == Number || expr.kind == Negate || expr.kind == Add ||
                               expr.kind == Subtract || expr.kind == Multiply;
    return is_arithmetic &&
           std::ranges::all_of(expr.operands, [&](const Expr& x) { return is_plain(x, allowance); });
  }

  /// Whether the commands are so slight that computing them in vain costs less than a mispredicted branch.
  [[nodiscard]] bool is_choice(std::size_t first, std::size_t end) const {
    int allowance = std::min(kLongestChoice, LoopExpressions::kMostTerms - expressions_.size());
    for (std::size_t index = first; index < end; ++index) {
      const auto* node = script_[index].as<command::Assign>();
      if (node == nullptr || scalar_target(index) == nullptr || !is_plain(node->value, allowance))
        return false;
    }
    return true;
  }

  void arm(const Value& is_taken, std::size_t first, std::size_t end, std::size_t after) {
    if (!is_choice(first, end))
      return builder_.when(is_taken, [&] { block(first, end, [&] { go_to(after); }); });
    for (std::size_t index = first; index < end; ++index) {
      model::Symbol& target = *scalar_target(index);
      const Value value = value_of(*script_[index].as<command::Assign>());
      expressions_.set(target, select(is_taken, value, expressions_.get(target)));
    }
  }

  void branch(const command::If& node, std::size_t index) {
    const std::size_t middle = script_[index].partner;
    const std::size_t end = end_of(index);
    const Value holds = expressions_.truth(node.condition);
    settle(index, [&] {
      go_to(end + 1);
      arm(holds, index + 1, middle, end + 1);
      if (middle != end) arm(!holds, middle + 1, end, end + 1);
    });
  }

  /// Repeats `pass` for as long as it runs the Body that it is given, and the budget lasts.
  void loop(std::size_t opener, std::size_t start, const std::function<void(const Body& go_round)>& pass) {
    const ir::Local again = builder_.local(Value::truth(false));
    const int size = expressions_.size();
    const int level = depth_++;
    const Body go_round = [&] {
      goes_round_ = goes_round_ || level == 0;
      leave_for(start);
      work_.set(int_add(work_.get(), Value::integer(expressions_.size() - size + 4)));
      again.set(
          Value::apply(ir::Op::IntLess, work_.get(), Value::integer((1 + 2 * level) * LoopCode::kBudget)));
    };
    expressions_.hoist(assigned_in(opener, end_of(opener)), [&] {
      builder_.repeat([&] {
        again.set(Value::truth(false));
        pass(go_round);
        return again.get();
      });
    });
    --depth_;
  }

  void conditional_loop(std::size_t opener) {
    const std::size_t end = end_of(opener);
    const auto test = [&](std::size_t index, const Expr& condition, bool wanted, const Body& body) {
      if (!admit(index)) return;
      const Value holds = expressions_.truth(condition);
      settle(index, [&] {
        go_to(end + 1);
        builder_.when(wanted ? holds : !holds, body);
      });
    };
    loop(opener, opener, [&](const Body& go_round) {
      if (const auto* node = script_[opener].as<command::While>())
        return test(opener, node->condition, true, [&] { block(opener + 1, end, go_round); });
      block(opener + 1, end,
            [&] { test(end, script_[end].as<command::Until>()->condition, false, go_round); });
    });
  }

  void count(std::size_t opener, const Count& from) {
    const std::size_t end = end_of(opener);
    model::Symbol& variable = *scalar_target(opener);
    const bool is_disturbed = std::ranges::count(assigned_in(opener + 1, end), &variable) > 0;
    const ir::Local pass = builder_.local(from.pass);
    const ir::Local value = builder_.local(from.value);
    const auto advance = [&](const Body& go_round) {
      pass.set(pass.get() + 1.0);
      go_to(end + 1);
      builder_.when(pass.get() <= from.last_pass, [&] {
        value.set(value_in_pass(pass.get(), from.first, from.last, from.step));
        expressions_.set(variable, value.get());
        go_round();
      });
    };
    loop(opener, opener + 1, [&](const Body& go_round) {
      block(opener + 1, end, [&] {
        if (is_disturbed) expressions_.require(equal(expressions_.get(variable), value.get()));
        settle(end, [&] { advance(go_round); });
      });
    });
    Loop& state = context_.frame.slot(opener).loop;
    store(state.pass, pass.get());
    store(state.value, value.get());
  }

  void start_count(const command::For& node, std::size_t opener) {
    const model::Symbol* variable = scalar_target(opener);
    if (variable == nullptr) return leave_for(opener);
    const Value first = expressions_.number(node.first);
    const Value last = expressions_.number(node.last);
    const Value step = node.step ? expressions_.number(*node.step) : 1.0;
    const Value last_pass = last_pass_of(first, last, step);
    expressions_.require(!equal(step, 0.0) && abs(last_pass) < HUGE_VAL);
    settle(opener, [&] {
      Loop& state = context_.frame.slot(opener).loop;
      for (const auto& [cell, value] : {std::pair(&state.first, first),
                                        {&state.last, last},
                                        {&state.step, step},
                                        {&state.last_pass, last_pass},
                                        {&state.pass, 0.0},
                                        {&state.value, first}})
        store(*cell, value);
      expressions_.set(*variable, first);
      go_to(end_of(opener) + 1);
      builder_.when(last_pass >= 0.0, [&] { count(opener, {first, last, step, last_pass, 0.0, first}); });
    });
  }

  void resume_count(const command::For& node, std::size_t opener) {
    if (scalar_target(opener) == nullptr) return;
    Loop& state = context_.frame.slot(opener).loop;
    const bool is_fixed = !node.step || node.step->kind == Expr::Kind::Number;
    const Value first = load(state.first);
    go_to(opener + 1);
    builder_.when(abs(first) < HUGE_VAL, [&] {
      count(opener, {first, load(state.last), is_fixed ? Value(state.step) : load(state.step),
                     load(state.last_pass), load(state.pass), load(state.value)});
    });
  }

  const Context& context_;
  const std::vector<syntax::Command>& script_;
  LoopCode code_;
  ir::Builder builder_{"loop"};
  ir::Local place_;
  ir::Local work_;
  ir::Local stream_;
  LoopExpressions expressions_;
  int depth_ = 0;
  int ways_out_ = 0;
  bool goes_round_ = false;
};

}  // namespace

std::optional<LoopCode> LoopCode::build(const Context& loop) {
  if (loop.command().partner - loop.index > kMostCommands) return std::nullopt;
  return Translator(loop).translate();
}

}  // namespace orrery::script
