// When a loop changes from the Evaluator to compiled code, and when it changes back.

#include "script/control/hot_loop.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <exception>

#include "engines/tiered_code.hpp"
#include "script/control/loop_code.hpp"

namespace orrery::script {

struct CompiledLoop {
  CompiledLoop(ir::Function function, simulator::Simulator& simulator)
      : module{{std::move(function)}}, code(module, simulator.settings(), simulator.totals()) {}

  ir::Module module;
  engines::TieredCode code;
};

struct HotLoop {
  std::optional<LoopCode> code;
  std::shared_ptr<CompiledLoop> compiled;
  std::uint64_t epoch = 0;   ///< In which the code was last known to hold
  bool is_in_doubt = false;  ///< It did not hold when last looked at
  int rebuilds = 0;          ///< For new meanings of names, since it last did a budget's work
  std::int64_t work = 0;     ///< Since the last heartbeat
  std::int64_t credit = 0;   ///< The work that recent calls have done, less their cost
  std::int64_t misses = 0;   ///< Of statements that were left out as unreached
  std::int64_t most_misses = 16;
  std::int64_t short_calls = 0;
};

namespace {

namespace command = syntax::command;

// In passes.
constexpr int kWarmUp = 1000;  // Which take about as long as building the IR
constexpr int kRest = 4096;
constexpr int kLongRest = 100'000;
// In terms computed.
constexpr std::int64_t kCallCost = 30;
constexpr std::int64_t kMostCredit = 100 * kCallCost;
constexpr std::int64_t kShortCall = 300 * kCallCost;

constexpr int kShortCallsToNest = 4;
constexpr int kMostDoublings = 7;
constexpr std::size_t kKeptVersions = 8;

/// Whether every pass has a run or an array statement. Only native code does those faster than the Evaluator.
bool needs_native_code(const Context& loop) {
  const std::vector<syntax::Command>& script = loop.frame.program.script;
  for (std::size_t index = loop.index + 1; index < loop.command().partner; ++index) {
    if (script[index].as<command::Run>() != nullptr || script[index].as<command::Algebra>() != nullptr)
      return true;
    while (script[index].partner > index) index = script[index].partner;
  }
  return false;
}

/// The passes to evaluate before the loop is built.
int warm_up(const Context& loop) {
  if (loop.session.simulator.settings().engine == engines::Engine::Compile) return 0;
  const Loop& count = loop.statement().loop;
  return needs_native_code(loop) && count.last_pass - count.pass < kLongRest ? kLongRest : kWarmUp;
}

/// The IR holds no addresses, so a loop that is built again for other arrays may need no compiling.
std::shared_ptr<CompiledLoop> compile(ir::Function function, const Context& loop) {
  std::vector<std::shared_ptr<CompiledLoop>>& versions = loop.session.loops[&loop.command()];
  for (const std::shared_ptr<CompiledLoop>& version : versions) {
    const ir::Function& known = version->module.functions.front();
    if (known.instructions == function.instructions && known.regions == function.regions) return version;
  }
  if (versions.size() == kKeptVersions) versions.erase(versions.begin());
  return versions.emplace_back(std::make_shared<CompiledLoop>(std::move(function), loop.session.simulator));
}

/// Makes the code match what names mean now. False if the loop should wait.
bool prepare(HotLoop& hot, const Context& loop) {
  if (hot.code && hot.epoch != loop.session.epoch && !hot.code->revalidate(loop)) {
    // After a restart, a few more passes may define all that it needs.
    if (!std::exchange(hot.is_in_doubt, true)) {
      loop.statement().passes_to_wait = std::min(warm_up(loop), kWarmUp) << hot.rebuilds;
      return false;
    }
    hot.rebuilds = std::min(hot.rebuilds + 1, kMostDoublings);
    hot.code.reset();
  }
  hot.is_in_doubt = false;
  hot.epoch = loop.session.epoch;
  if (hot.code) return true;
  hot.code = LoopCode::build(loop);
  if (!hot.code) return false;
  hot.compiled = compile(std::move(hot.code->function), loop);
  hot.credit = kMostCredit;
  return true;
}

/// A short loop is better compiled as part of the one around it, which need not wait to get hot by itself.
void hurry_enclosing_loop(const Context& loop) {
  Frame& frame = loop.frame;
  const std::size_t reach = std::min(loop.index - frame.first, LoopCode::kMostCommands);
  for (std::size_t index = loop.index; index-- > loop.index - reach;) {
    const syntax::Command& outer = frame.program.script[index];
    if (!opens_loop(outer) || outer.partner < loop.index) continue;
    Frame::Statement& opener = frame.statement(index);
    if (opener.hot == nullptr) opener.hot = std::make_shared<HotLoop>();
    opener.passes_to_wait = 0;
    return;
  }
}

/// One call of a loop's code, and what it shares with the statements that it calls back for.
class Call : ir::Callback {
 public:
  Call(const Context& loop, std::int64_t work)
      : Callback{evaluate_statement}, session_(loop.session), frame_(loop.frame) {
    controls_[LoopCode::kWork] = std::bit_cast<double>(work);
  }

  void run(const backend::Executable& executable, std::vector<double*>& buffers) {
    buffers[LoopCode::kControls] = controls_.data();
    buffers[LoopCode::kCallback] = reinterpret_cast<double*>(static_cast<Callback*>(this));
    lend_stream();
    executable.run(0, buffers.data());
    take_stream();
    if (failure_) std::rethrow_exception(failure_);
    if (controls_[LoopCode::kIsStopped] == 0) frame_.next = place();
  }

  [[nodiscard]] std::int64_t work() const { return std::bit_cast<std::int64_t>(controls_[LoopCode::kWork]); }

 private:
  [[nodiscard]] std::size_t place() const { return static_cast<std::int64_t>(controls_[LoopCode::kPlace]); }
  void lend_stream() {
    controls_[LoopCode::kStream] = std::bit_cast<double>(session_.workspace.random.state);
  }
  void take_stream() {
    session_.workspace.random.state = std::bit_cast<std::uint64_t>(controls_[LoopCode::kStream]);
  }

  /// An exception cannot pass through generated code, so it waits until that has returned.
  static void evaluate_statement(Callback* self) noexcept {
    Call& call = *static_cast<Call*>(self);
    Frame& frame = call.frame_;
    const std::size_t index = frame.current = call.place();
    frame.next = index + 1;
    call.take_stream();
    try {
      frame.statement(index).action();
    } catch (...) {
      call.failure_ = std::current_exception();
    }
    call.lend_stream();
    if (call.failure_ || frame.next != index + 1 || call.session_.epoch != call.epoch_ ||
        call.session_.tracing || !call.session_.may_go_on())
      call.controls_[LoopCode::kIsStopped] = 1;
  }

  Session& session_;
  Frame& frame_;
  std::uint64_t epoch_ = session_.epoch;
  std::array<double, LoopCode::kControlCount> controls_{};
  std::exception_ptr failure_;
};

/// Returns the work done.
std::int64_t run(HotLoop& hot, const Context& loop) {
  Call call(loop, hot.work);
  engines::TieredCode& code = hot.compiled->code;
  const backend::Executable& executable = code.current();
  if (code.is_final()) {
    call.run(executable, hot.code->buffers);
  } else {
    const Loop& count = loop.statement().loop;
    const double first_pass = count.pass;
    const engines::Stopwatch stopwatch;
    call.run(executable, hot.code->buffers);
    const double seconds = stopwatch.seconds();
    // Only a `for` loop that has used a whole call tells how long it will go on.
    const bool is_predictable =
        call.work() >= LoopCode::kBudget && count.is_active() && count.pass > first_pass;
    code.note(seconds,
              is_predictable ? seconds * (count.last_pass - count.pass) / (count.pass - first_pass) : 0);
  }
  return call.work() - std::exchange(hot.work, call.work());
}

}  // namespace

void run_hot(const Context& loop) {
  Session& session = loop.session;
  Frame::Statement& opener = loop.statement();
  opener.passes_to_wait = kLongRest;
  if (session.simulator.settings().engine == engines::Engine::Interpret || session.tracing) return;
  if (opener.hot == nullptr) {
    opener.hot = std::make_shared<HotLoop>();
    opener.passes_to_wait = warm_up(loop);
    return;
  }
  HotLoop& hot = *opener.hot;
  if (!prepare(hot, loop)) return;

  opener.passes_to_wait = 0;
  const std::int64_t work = run(hot, loop);
  hot.credit = std::min(hot.credit + work - kCallCost, kMostCredit);
  if (hot.credit < 0) {
    opener.passes_to_wait = kRest;
    hot.credit = kMostCredit;
  }
  if (hot.work >= LoopCode::kBudget) {
    hot.work = hot.rebuilds = 0;
    session.statements_to_heartbeat = 0;
  }
  const bool has_ended = loop.frame.next == loop.command().partner + 1;
  if (has_ended && work < kShortCall && ++hot.short_calls == kShortCallsToNest) hurry_enclosing_loop(loop);
  if (std::ranges::count(hot.code->unreached, loop.frame.next) > 0 && ++hot.misses == hot.most_misses) {
    hot.most_misses *= 4;
    hot.code.reset();
  }
}

}  // namespace orrery::script
