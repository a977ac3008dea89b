#include "frontend/flattening/flattener.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "blocks/library.hpp"
#include "frontend/flattening/census.hpp"

namespace orrery::frontend {
namespace {

using ir::Node;
using syntax::Error;

constexpr std::size_t kMostSignals = 500'000;
constexpr int kDeepestNesting = 100;
constexpr int kMostPasses = 200;
/// A longer chain of signals is put off, to spare the stack.
constexpr int kLongestChain = 64;

}  // namespace

/// Puts the Translator among the names of an instance while it lives.
class Flattener::Context {
 public:
  Context(Flattener& f, Instance* scope, Group* group, syntax::Location where)
      : f_(f),
        scope_(std::exchange(f.scope_, scope)),
        group_(std::exchange(f.group_, group)),
        collector_(std::exchange(f.t_.collector_, &group->equations)),
        section_(f.t_.section_),
        where_(f.t_.where_),
        products_(f.t_.products_),
        arguments_(std::exchange(f.t_.arguments_, {})) {
    f.t_.section_ = {.timing = group->timing,
                     .is_sampled = section_.is_sampled || group->statement != nullptr,
                     .follows_subscripts = section_.follows_subscripts || group->statement != nullptr};
    f.t_.where_ = f.is_in_library() ? scope->where : where;
    if (scope->outline == nullptr) f.t_.arguments_ = f.arguments_;
    ++f.depth_;
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() {
    f_.scope_ = scope_;
    f_.group_ = group_;
    f_.t_.collector_ = collector_;
    f_.t_.section_ = std::move(section_);
    f_.t_.where_ = where_;
    f_.t_.products_ = products_;
    f_.t_.arguments_ = std::move(arguments_);
    f_.t_.calls_.resize(f_.function_depth_);
    --f_.depth_;
  }

 private:
  Flattener& f_;
  Instance* scope_;
  Group* group_;
  std::vector<Equation>* collector_;
  Translator::Section section_;
  syntax::Location where_;
  Translator::Products products_;
  decltype(Translator::arguments_) arguments_;
};

Flattener::Flattener(Translator& translator, bool is_simulated)
    : t_(translator),
      is_simulated_(is_simulated),
      arguments_(t_.arguments_),
      function_depth_(t_.calls_.size()),
      scope_(&instances_.emplace_back()),
      group_(&groups_.emplace_back(Group{.timing = t_.section_.timing})) {
  t_.flattener_ = this;
}

Flattener::~Flattener() { t_.flattener_ = nullptr; }

bool Flattener::is_in_block() const {
  return scope_->outline != nullptr && t_.calls_.size() == function_depth_;
}

bool Flattener::is_in_library() const {
  return is_in_block() && blocks::is_in_library(scope_->outline->block);
}

std::vector<Operand> Flattener::flatten(const syntax::Expr& call, std::size_t outputs) {
  std::vector<Operand> values(outputs);
  do {
    if (++pass_ > kMostPasses)
      throw Error(call.where, "the sizes of this block's arrays do not settle",
                  "give each Delay and Integral an array to start from");
    translate_pass(call, values);
  } while (guessed_wrong_);
  t_.declare_taps();
  emit(values);
  if (is_simulated_) emit_scopes();
  return values;
}

void Flattener::translate_pass(const syntax::Expr& call, std::vector<Operand>& outputs) {
  guessed_wrong_ = false;
  unfinished_.clear();
  delays_.clear();
  for (Group& group : groups_) {
    group.equations.clear();
    group.updates.clear();
  }
  // A fault may come of a wrong guess, which only the other signals reveal.
  std::optional<Error> fault;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      if (t_.signal_count_ > kMostSignals || t_.expansion_.is_exhausted()) throw;
      if (!fault) fault = error;
    }
  };
  attempt([&] {
    const Context context(*this, scope_, group_, t_.where_);
    for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] = output_of(call, i, outputs.size());
  });
  const auto drain = [&] {
    for (; !queue_.empty(); queue_.pop_front()) attempt([&] { define(*queue_.front()); });
  };
  drain();
  for (std::size_t i = 1; i < groups_.size(); ++i) {
    attempt([&] { translate_trigger(groups_[i]); });
    drain();
  }
  if (fault && !guessed_wrong_) try_second_guesses();
  if (!fault || guessed_wrong_) return;
  const auto is_unshaped_memory = [](const Signal* signal) {
    return (signal->role == Signal::Role::Delay || signal->role == Signal::Role::Integral) &&
           signal->shape.rank == 0;
  };
  if (fault->hint.empty() && std::ranges::any_of(unfinished_, is_unshaped_memory))
    fault->hint = "a Delay or Integral that holds an array must start from one, such as 0*B";
  throw Error(*fault);
}

/// Feedback through a matrix fails if it is taken for a number.
void Flattener::try_second_guesses() {
  for (Signal* signal : unfinished_) {
    if (signal->progress.is_guessed && signal->shape.rank == 0 && signal->second_guess)
      reshape(*signal, *signal->second_guess);
  }
}

std::optional<Operand> Flattener::find(const std::string& name) {
  const auto* at = group_->scope == scope_ ? std::get_if<syntax::At>(&group_->statement->node) : nullptr;
  if (at != nullptr && is_in_block() && at->row == name) return Operand{Expr::read(group_->timetable.row)};
  const auto place = is_in_block() ? scope_->outline->find(name) : std::nullopt;
  if (!place) return std::nullopt;
  return read(scope_->signals[*place]);
}

std::string Flattener::hint_for(const std::string& name) const {
  std::vector<std::string> signals;
  signals.reserve(scope_->signals.size());
  for (const Outline::Definition& signal : scope_->outline->signals) signals.emplace_back(signal.name);
  const std::string hint = syntax::suggest(name, signals);
  return hint.empty() ? "define it in the block, make it an input, or set it in the script" : hint;
}

Expr Flattener::elapsed() {
  if (!group_->elapsed) group_->elapsed = Expr::read(t_.hidden("delta_t", Lifetime::Scratch));
  return *group_->elapsed;
}

Operand Flattener::output_of(const syntax::Expr& call, std::size_t output, std::size_t outputs) {
  if (t_.calls_.size() != function_depth_) {
    throw Error(call.where, fmt::format("a FUNCTION that is used in a block cannot call '{}'", call.name),
                "make it a BLOCK");
  }
  const syntax::Block* block = t_.find_block(call.name);
  if (block == nullptr) {
    if (outputs == 1) return memory_of(call);
    throw Error(call.where, fmt::format("'{}' is not a block with {} outputs", call.name, outputs));
  }
  check_outputs(*block, call, outputs);
  Instance& instance = instance_of(*block, call);
  return read(instance.signals[instance.outline->find(block->outputs[output]).value_or(0)]);
}

Flattener::Instance& Flattener::instance_of(const syntax::Block& block, const syntax::Expr& call) {
  if (!scope_->children.contains(&call)) {
    Instance& added = instances_.emplace_back();
    instantiate(added, block, call);
    scope_->children[&call] = &added;
  }
  Instance& instance = *scope_->children[&call];
  if (std::exchange(instance.pass, pass_) != pass_) {
    for (Signal& signal : instance.signals) enqueue(signal);
  }
  return instance;
}

void Flattener::instantiate(Instance& instance, const syntax::Block& block, const syntax::Expr& call) {
  check_inputs(block, call);
  int nesting = 0;
  for (const Instance* outer = scope_; outer->outline != nullptr; outer = outer->parent, ++nesting) {
    if (&outer->outline->block == &block)
      throw Error(call.where, fmt::format("block '{}' contains itself", block.name));
  }
  std::shared_ptr<const Outline>& outline = t_.outlines_[&block];
  if (!outline) outline = std::make_shared<const Outline>(block, t_.workspace_);
  t_.signal_count_ += outline->signals.size();
  if (nesting == 0 && t_.workspace_.blocks.contains(block.name) &&
      count_signals(block, t_.workspace_, kDeepestNesting) > kMostSignals)
    t_.signal_count_ += kMostSignals;
  if (t_.signal_count_ > kMostSignals || nesting >= kDeepestNesting) {
    throw Error(call.where, fmt::format("blocks expand past the limit of {} signals, {} deep", kMostSignals,
                                        kDeepestNesting));
  }
  if (!outline->sections.empty() && group_->timing != Timing::Continuous) {
    throw Error(call.where,
                fmt::format("{} has a `when`, `every` or `at` section, so it belongs in the continuous part",
                            block.name));
  }

  instance = {outline.get(), scope_, is_in_library() ? scope_->where : call.where, &call};
  const std::string path = t_.taps_.empty() ? "" : path_of(instance);
  std::map<const syntax::Statement*, Group*> groups = {{nullptr, group_}};
  for (const syntax::Statement* section : outline->sections) {
    Group* group = groups[section] = &groups_.emplace_back(Group{section, &instance});
    if (std::holds_alternative<syntax::At>(section->node))
      group->timetable.row = t_.hidden("row", Lifetime::Scratch);
  }
  for (const Outline::Definition& definition : outline->signals) {
    if (definition.value != nullptr) t_.expansion_.add(extent_of(*definition.value), call.where);
    Signal& signal =
        instance.signals.emplace_back(Signal{.name = fmt::format("{}.{}", block.name, definition.name),
                                             .tap = path.empty() ? "" : path + std::string(definition.name),
                                             .definition = definition,
                                             .scope = &instance,
                                             .group = groups[definition.section]});
    if (definition.value != nullptr) continue;
    signal.role = Signal::Role::Input;
    signal.definition.value = &call.operands[instance.signals.size() - 1];
    signal.definition.where = signal.definition.value->where;
    signal.scope = scope_;
    // A section must see the input as it was at the call.
    signal.may_alias = outline->sections.empty();
  }
}

void Flattener::enqueue(Signal& signal) {
  signal.progress = {.pass = pass_};
  queue_.push_back(&signal);
}

Operand Flattener::memory_of(const syntax::Expr& call) {
  if (call.operands.size() != 2)
    throw Error(call.where, fmt::format("{} takes an input and an initial value", call.name));
  const bool is_delay = call.name == "Delay";
  if (!is_delay && group_->timing != Timing::Continuous) {
    throw Error(call.where, "an Integral cannot be in a sampled section",
                "move it to the continuous part, or use Integrator");
  }
  const syntax::Expr& input = call.operands[0];
  const auto [entry, is_new] = scope_->memories.try_emplace(&call);
  Signal& memory = entry->second;
  if (is_new) {
    const std::string owner = scope_->outline != nullptr ? scope_->outline->block.name + '.' : "";
    const std::string subject = input.kind == syntax::Expr::Kind::Name ? '_' + input.name : "";
    memory = {.role = is_delay ? Signal::Role::Delay : Signal::Role::Integral,
              .name = owner + (is_delay ? "previous" : "integral") + subject,
              .definition = {.where = call.where, .value = &input},
              .scope = scope_,
              .group = group_};
    memories_.insert(storage_of(memory).value->access.variable);
    if (!is_delay) integrals_.push_back(&memory);
  }
  group_->has_memory = true;
  if (is_delay && !group_->delay) group_->delay = t_.where_;

  enqueue(memory);
  memory.progress.initial = t_.operand(call.operands[1]);
  if (memory.progress.initial.rank > 0) {
    reshape(memory, memory.progress.initial);
    for (Signal* reader : unfinished_) reader->second_guess = memory.shape;
  }
  memory.progress.is_guessed = true;
  t_.assign(storage_of(memory), memory.progress.initial.value);
  return storage_of(memory);
}

Operand Flattener::read(Signal& signal) {
  if (depth_ < kLongestChain) define(signal);
  if (signal.progress.alias) return *signal.progress.alias;
  if (!signal.progress.is_done) signal.progress.is_guessed = true;
  return storage_of(signal);
}

Operand Flattener::storage_of(Signal& signal) {
  if (signal.variable < 0) {
    const bool is_held = signal.definition.section != nullptr;
    const bool is_memory = signal.role == Signal::Role::Delay || signal.role == Signal::Role::Integral;
    signal.variable = t_.hidden(signal.name, is_held || is_memory ? Lifetime::Rewound : Lifetime::Scratch);
    if (is_held) held_.insert(signal.variable);
  }
  t_.model_.variables[signal.variable].size = signal.shape.size();
  return signal.shape.with(Expr::read(signal.shape.dense(signal.variable)));
}

void Flattener::reshape(Signal& signal, const Operand& shape) {
  const bool differs = shape.rank != signal.shape.rank || shape.extents != signal.shape.extents;
  guessed_wrong_ = guessed_wrong_ || (differs && signal.progress.is_guessed);
  signal.shape = shape;
}

void Flattener::define(Signal& signal) {
  if (std::exchange(signal.progress.is_started, true)) return;
  const Context context(*this, signal.scope, signal.group, signal.definition.where);
  t_.products_ = signal.definition.is_matrix ? Translator::Products::Outer : Translator::Products::Inner;
  const std::size_t outer = unfinished_.size();
  unfinished_.push_back(&signal);
  try {
    define_value(signal);
  } catch (const Error& error) {
    if (!is_in_library() || error.file != signal.definition.where.source->name) throw;
    throw Error(scope_->where, fmt::format("in {}, {}", scope_->outline->block.name, error.message),
                error.hint);
  }
  signal.progress.is_done = true;
  unfinished_.resize(outer);
}

void Flattener::define_value(Signal& signal) {
  const Outline::Definition& definition = signal.definition;
  if (definition.solve != nullptr) return define_in_solve(signal);
  Operand value = definition.targets > 1 ? output_of(*definition.value, definition.output, definition.targets)
                                         : t_.operand(*definition.value);
  value.value = simplified(value);
  if (signal.role == Signal::Role::Delay || signal.role == Signal::Role::Integral)
    return define_memory(signal, value);
  value = t_.tapped(signal.tap, value);
  reshape(signal, value);
  const bool is_constant = value.rank == 0 && value.value.number() && definition.section == nullptr;
  if (!signal.progress.is_guessed && (is_constant || may_alias(signal, value))) {
    signal.progress.alias = value;
  } else {
    t_.assign(storage_of(signal), value.value);
  }
}

/// An array that never changes is the same in a section as at the call, and too long to copy.
bool Flattener::may_alias(const Signal& signal, const Operand& value) const {
  if (!is_plain(value)) return false;
  return signal.may_alias || (signal.role == Signal::Role::Input && value.rank > 0 &&
                              !t_.may_change(value.value->access.variable));
}

void Flattener::define_memory(Signal& signal, Operand input) {
  reshape(signal,
          Translator::common_shape(std::array{signal.progress.initial, input}, signal.definition.where));
  const Operand memory = storage_of(signal);
  t_.model_.variables[signal.variable].where = t_.where_;
  if (signal.role == Signal::Role::Integral) {
    if (signal.rate < 0) signal.rate = t_.hidden(signal.name + "_rate", Lifetime::Kept);
    t_.model_.variables[signal.rate].size = memory.size();
    return t_.assign(memory.with(Expr::read(memory.dense(signal.rate))), input.value);
  }
  bool reads_memory = false;
  visit(input.value, [&](const Expr& expr) {
    reads_memory |= expr->reads_memory() && memories_.contains(expr->access.variable);
  });
  if (reads_memory) input = t_.stored(input);
  t_.collector_ = &group_->updates;
  t_.assign(memory, input.value);
}

void Flattener::translate_trigger(Group& group) {
  const Context context(*this, group.scope, &groups_.front(), group.statement->where);
  if (const auto* when = std::get_if<syntax::When>(&group.statement->node)) {
    t_.section_.follows_subscripts = true;
    const syntax::When::Wait wait = when->wait.value_or(syntax::When::Wait());
    if (!wait.captures.empty()) {
      throw syntax::Error(wait.captures[0].value.where, "`with` cannot stand in a block",
                          "hold the value with a plain `when` on the same condition");
    }
    group.trigger = {t_.scalar(when->condition), wait.delay ? t_.scalar(*when->wait->delay) : 0.0};
    if (wait.priority) group.priority = t_.scalar(*when->wait->priority);
  } else if (const auto* at = std::get_if<syntax::At>(&group.statement->node)) {
    group_ = &group;
    group.timetable = t_.read_timetable(*at, group.timetable.row);
  } else {
    const auto& every = std::get<syntax::Every>(group.statement->node);
    group.trigger = {t_.scalar(every.period), every.from ? t_.scalar(*every.from) : 0.0};
  }
}

/// Whether it names a whole variable that keeps its value while the block runs.
bool Flattener::is_plain(const Operand& operand) const {
  const Node& node = operand.value.node();
  if (node.kind != Node::Kind::Read || !node.operands.empty() || node.access.is_shifted()) return false;
  return node.access.strides == operand.dense(0).strides && !memories_.contains(node.access.variable) &&
         !held_.contains(node.access.variable);
}

/// A gain of 0 is no connection, so it closes no loop. A draw is made once, however often a loop is
/// evaluated.
Expr Flattener::simplified(const Operand& value) {
  const auto is_affected = [&](const Expr& expr) {
    if (expr->kind == Node::Kind::Draw) return value.rank == 0;
    return expr->kind == Node::Kind::Apply && (expr->op == ir::Op::Multiply || expr->op == ir::Op::Fma) &&
           (expr->operands[0].number() == 0 || expr->operands[1].number() == 0);
  };
  bool changes = false;
  visit(value.value, [&](const Expr& expr) { changes = changes || is_affected(expr); });
  if (!changes) return value.value;
  return ir::Rewriter([&](const Expr& expr) {
    if (!is_affected(expr)) return expr;
    if (expr->kind == Node::Kind::Draw) return t_.stored(expr);
    return expr->op == ir::Op::Fma ? expr->operands[2] : Expr(0.0);
  })(value.value);
}

}  // namespace orrery::frontend
