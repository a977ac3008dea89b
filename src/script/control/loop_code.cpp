#include "script/control/loop_code.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "script/expressions/emitter.hpp"

namespace orrery::script {
namespace {

namespace command = syntax::command;
using ir::Value;
using Body = ir::Builder::Body;

constexpr int kDeepestLoop = 6;
constexpr int kLongestChoice = 12;  // Terms

bool assigns(const syntax::Command& command) {
  return command.as<command::Assign>() != nullptr || command.as<command::Algebra>() != nullptr;
}

/// The variable of a `for`.
model::Symbol& counter_of(const Context& count) {
  return *count.variable(count.command().as<command::For>()->variable.name).symbol;
}

/// Emits a statement alone, to learn what it touches. Nothing if it must be left to the Evaluator. A loop
/// that `is_under_way` does not run its `for` again.
std::optional<Usage> survey(const Context& context, bool is_under_way) {
  const syntax::Command& command = context.command();
  Usage calls_back{.is_plain = false, .calls_back = true};
  if (command.as<command::Run>() != nullptr || command.as<command::Reset>() != nullptr) return calls_back;

  ir::Builder builder("survey");
  std::vector<double*> buffers(LoopCode::kBufferCount);
  Emitter emitter(builder, buffers, {LoopCode::kScratch}, builder.local(Value::integer(0)));
  if (command.as<command::For>() != nullptr) emitter.assign(counter_of(context), 0.0);
  try {
    if (assigns(command)) emitter(context.statement().action);
    for (const Real& operand : context.statement().operands) {
      if (!is_under_way) emitter(operand);
    }
    emitter.settle([] {});
  } catch (const Declined&) {
    return command.as<command::Algebra>() != nullptr ? std::optional(calls_back) : std::nullopt;
  }
  Usage usage = emitter.usage();
  usage.is_plain = usage.is_plain && assigns(command);
  return usage;
}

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
        emitter_(builder_, code_.buffers, {LoopCode::kScratch}, stream_) {}

  std::optional<LoopCode> translate() && {
    const std::size_t opener = context_.index;
    survey_statements();
    if (script_[opener].as<command::For>() != nullptr) {
      resume_count(opener);
    } else {
      conditional_loop(opener);
    }
    if (!goes_round_) return std::nullopt;
    set_control(LoopCode::kPlace, place_.get());
    set_control(LoopCode::kWork, from_bits(work_.get()));
    set_control(LoopCode::kStream, from_bits(stream_.get()));
    code_.function = builder_.finish();
    code_.scratch = ir::Memory(emitter_.scratch_size());
    code_.buffers[LoopCode::kScratch] = code_.scratch.data();
    code_.assigned = emitter_.usage().assigned;
    code_.generator = context_.session.workspace.random.generator;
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

  Value control(LoopCode::Control which) {
    return builder_.load({LoopCode::kControls}, Value::integer(which));
  }
  void set_control(LoopCode::Control which, const Value& value) {
    builder_.store({LoopCode::kControls}, Value::integer(which), value);
  }
  Value load(double& field) { return emitter_.get({&field}); }
  void store(double& field, const Value& value) { emitter_.set({&field}, value); }
  [[nodiscard]] Context at(std::size_t index) const { return {context_.session, context_.frame, index}; }
  [[nodiscard]] Frame::Statement& statement(std::size_t index) const {
    return context_.frame.statement(index);
  }
  void go_to(std::size_t command) { place_.set(static_cast<double>(command)); }

  /// The last command of the structure that `opener` starts.
  [[nodiscard]] std::size_t end_of(std::size_t opener) const {
    const std::size_t partner = script_[opener].partner;
    return script_[partner].as<command::Else>() != nullptr ? script_[partner].partner : partner;
  }

  /// Only a statement that has run since names last changed is known to be sound.
  void survey_statements() {
    int terms = 0;
    for (std::size_t index = context_.index; index <= end_of(context_.index); ++index) {
      const bool is_under_way = index == context_.index && script_[index].as<command::For>() != nullptr;
      const bool has_run = is_under_way || statement(index).epoch == context_.session.epoch;
      std::optional<Usage> usage = has_run ? survey(at(index), is_under_way) : std::nullopt;
      if (!has_run || (usage && !std::ranges::all_of(usage->assigned, &model::Symbol::defined))) {
        code_.unreached.push_back(index);
      } else if (usage && terms + usage->terms <= Emitter::kMostTerms) {
        if (usage->terms > 0 || usage->calls_back)
          code_.statements.emplace_back(index, statement(index).action);
        terms += usage->terms;
        usages_.emplace(index, std::move(*usage));
      }
    }
  }

  /// Of the commands from `first` up to `end`.
  [[nodiscard]] Usage usage_of(std::size_t first, std::size_t end) const {
    Usage total;
    for (std::size_t index = first; index < end; ++index) {
      const auto known = usages_.find(index);
      total.add(known != usages_.end() ? known->second : Usage{.is_plain = false});
    }
    return total;
  }

  void leave_for(std::size_t command) {
    ++ways_out_;
    go_to(command);
  }

  /// False, and a way out, unless the code can hold the command.
  bool admit(std::size_t index) {
    if (usages_.contains(index)) return true;
    leave_for(index);
    return false;
  }

  /// Runs `rest` if the command's conditions hold, and otherwise leaves just before it.
  void settle(std::size_t index, const Body& rest) {
    if (emitter_.may_fail()) leave_for(index);
    emitter_.settle(rest);
  }

  void call_back(std::size_t index, const Body& rest) {
    set_control(LoopCode::kPlace, static_cast<double>(index));
    set_control(LoopCode::kStream, from_bits(stream_.get()));
    builder_.call_back({LoopCode::kCallback});
    stream_.set(bits(control(LoopCode::kStream)));
    leave_for(index);
    builder_.when(equal(control(LoopCode::kIsStopped), 0.0), rest);
  }

  /// The commands from `index` up to `end`, and then `rest`.
  void block(std::size_t index, std::size_t end, const Body& rest) {
    if (index == end) return rest();
    if (!admit(index)) return;
    const syntax::Command& command = script_[index];
    const Body next = [&] { block(index + 1, end, rest); };
    if (usages_.at(index).calls_back) return call_back(index, next);
    if (assigns(command)) {
      emitter_(statement(index).action);
      return settle(index, next);
    }
    if (command.as<command::Label>() != nullptr || command.as<command::Data>() != nullptr) return next();
    if (command.as<command::Exit>() != nullptr) return leave_for(script_[command.partner].partner + 1);

    const int ways_out = ways_out_;
    if (command.as<command::If>() != nullptr) {
      branch(index);
    } else if (!opens_loop(command) || depth_ == kDeepestLoop) {
      return leave_for(index);
    } else if (command.as<command::For>() != nullptr) {
      start_count(index);
    } else {
      conditional_loop(index);
    }
    const std::size_t after = end_of(index) + 1;
    builder_.when(
        ways_out == ways_out_ ? Value::truth(true) : equal(place_.get(), static_cast<double>(after)),
        [&] { block(after, end, rest); });
  }

  Value condition_of(std::size_t index) { return emitter_(statement(index).operands.front()) > 0.0; }

  /// Computing a few plain assignments in vain costs less than a mispredicted branch.
  void arm(const Value& is_taken, std::size_t first, std::size_t end, std::size_t after) {
    const Usage usage = usage_of(first, end);
    if (!usage.is_plain || usage.terms > kLongestChoice)
      return builder_.when(is_taken, [&] { block(first, end, [&] { go_to(after); }); });
    for (std::size_t index = first; index < end; ++index) {
      emitter_(statement(index).action);
      emitter_.settle_if(is_taken);
    }
  }

  void branch(std::size_t index) {
    const std::size_t middle = script_[index].partner;
    const std::size_t end = end_of(index);
    const Value holds = condition_of(index);
    settle(index, [&] {
      go_to(end + 1);
      arm(holds, index + 1, middle, end + 1);
      if (middle != end) arm(!holds, middle + 1, end, end + 1);
    });
  }

  /// Repeats `pass` for as long as it runs the Body that it is given, and the budget lasts.
  void loop(std::size_t opener, std::size_t start, const std::function<void(const Body& go_round)>& pass) {
    const ir::Local again = builder_.local(Value::truth(false));
    const int size = emitter_.usage().terms;
    const int level = depth_++;
    const Body go_round = [&] {
      goes_round_ = goes_round_ || level == 0;
      leave_for(start);
      work_.set(int_add(work_.get(), Value::integer(emitter_.usage().terms - size + 4)));
      again.set(
          Value::apply(ir::Op::IntLess, work_.get(), Value::integer((1 + 2 * level) * LoopCode::kBudget)));
    };
    emitter_.in_registers(usage_of(opener, end_of(opener) + 1), [&] {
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
    const auto test = [&](std::size_t index, bool wanted, const Body& body) {
      if (!admit(index)) return;
      const Value holds = condition_of(index);
      settle(index, [&] {
        go_to(end + 1);
        builder_.when(wanted ? holds : !holds, body);
      });
    };
    loop(opener, opener, [&](const Body& go_round) {
      if (script_[opener].as<command::While>() != nullptr)
        return test(opener, true, [&] { block(opener + 1, end, go_round); });
      block(opener + 1, end, [&] { test(end, false, go_round); });
    });
  }

  void count(std::size_t opener, const Count& from) {
    const std::size_t end = end_of(opener);
    model::Symbol& variable = counter_of(at(opener));
    const Usage body = usage_of(opener + 1, end);
    const bool is_disturbed = body.calls_back || std::ranges::count(body.assigned, &variable) > 0;
    const ir::Local pass = builder_.local(from.pass);
    const ir::Local value = builder_.local(from.value);
    const auto advance = [&](const Body& go_round) {
      pass.set(pass.get() + 1.0);
      go_to(end + 1);
      builder_.when(pass.get() <= from.last_pass, [&] {
        value.set(value_in_pass(pass.get(), from.first, from.last, from.step));
        emitter_.assign(variable, value.get());
        emitter_.settle(go_round);
      });
    };
    loop(opener, opener + 1, [&](const Body& go_round) {
      block(opener + 1, end, [&] {
        if (is_disturbed) emitter_.require(equal(load(variable.value), value.get()));
        settle(end, [&] { advance(go_round); });
      });
    });
    Loop& state = statement(opener).loop;
    store(state.pass, pass.get());
    store(state.value, value.get());
  }

  void start_count(std::size_t opener) {
    const std::vector<Real>& limits = statement(opener).operands;
    const Value first = emitter_(limits[0]);
    const Value last = emitter_(limits[1]);
    const Value step = emitter_(limits[2]);
    const Value last_pass = last_pass_of(first, last, step);
    emitter_.require(!equal(step, 0.0) && abs(last_pass) < HUGE_VAL);
    emitter_.assign(counter_of(at(opener)), first);
    settle(opener, [&] {
      Loop& state = statement(opener).loop;
      for (const auto& [cell, value] : {std::pair(&state.first, first),
                                        {&state.last, last},
                                        {&state.step, step},
                                        {&state.last_pass, last_pass},
                                        {&state.pass, 0.0},
                                        {&state.value, first}})
        store(*cell, value);
      go_to(end_of(opener) + 1);
      builder_.when(last_pass >= 0.0, [&] { count(opener, {first, last, step, last_pass, 0.0, first}); });
    });
  }

  void resume_count(std::size_t opener) {
    const command::For& node = *script_[opener].as<command::For>();
    Loop& state = statement(opener).loop;
    const bool is_fixed = !node.step || node.step->kind == syntax::Expr::Kind::Number;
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
  Emitter emitter_;
  std::map<std::size_t, Usage> usages_;  ///< Of the commands that the code can hold
  int depth_ = 0;
  int ways_out_ = 0;
  bool goes_round_ = false;
};

}  // namespace

bool opens_loop(const syntax::Command& command) {
  return command.as<command::For>() != nullptr || command.as<command::While>() != nullptr ||
         command.as<command::Repeat>() != nullptr;
}

bool LoopCode::revalidate(const Context& loop) const {
  const Session& session = loop.session;
  const auto is_unchanged = [&](const auto& built) {
    Frame::Statement& now = loop.frame.statement(built.first);
    return now.action == built.second && now.revalidate(session.epoch, session.typed);
  };
  return generator == session.workspace.random.generator && std::ranges::all_of(statements, is_unchanged) &&
         std::ranges::all_of(assigned, &model::Symbol::defined);
}

std::optional<LoopCode> LoopCode::build(const Context& loop) {
  if (loop.command().partner - loop.index > kMostCommands) return std::nullopt;
  return Translator(loop).translate();
}

}  // namespace orrery::script
