// When a loop leaves its closures for compiled code, and when it goes back.

#include "script/control/hot_loop.hpp"

#include <algorithm>
#include <bit>
#include <limits>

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
  std::shared_ptr<CompiledLoop> compiled;
  std::vector<double*> buffers;
  std::vector<std::size_t> unreached;
  std::int64_t work = 0;    ///< Since the last heartbeat
  std::int64_t credit = 0;  ///< The work that recent calls have done, less their cost
  std::int64_t misses = 0;  ///< Of statements that were left out as unreached
  std::int64_t most_misses = 16;
  std::int64_t short_calls = 0;
};

namespace {

constexpr int kWarmUp = 1000;  // Passes, which take about as long as building the IR
constexpr int kRest = 4096;
constexpr int kLongRest = 100'000;
constexpr std::int64_t kCallCost = 30;  // In terms computed
constexpr std::int64_t kMostCredit = 100 * kCallCost;
constexpr std::int64_t kShortCall = 300 * kCallCost;
constexpr int kShortCallsToNest = 4;
constexpr std::size_t kKeptVersions = 8;

/// The code holds no addresses, so it outlasts a restart or a change of names that leaves it the same.
std::shared_ptr<CompiledLoop> compile(ir::Function function, const Context& loop) {
  std::vector<std::shared_ptr<CompiledLoop>>& versions = loop.session.lasting.loops[&loop.command()];
  for (const std::shared_ptr<CompiledLoop>& version : versions) {
    const ir::Function& known = version->module.functions.front();
    if (known.instructions == function.instructions && known.regions == function.regions) return version;
  }
  if (versions.size() == kKeptVersions) versions.erase(versions.begin());
  return versions.emplace_back(std::make_shared<CompiledLoop>(std::move(function), loop.session.simulator));
}

bool build(HotLoop& hot, const Context& loop) {
  std::optional<LoopCode> code = LoopCode::build(loop);
  if (!code) return false;
  hot.compiled = compile(std::move(code->function), loop);
  hot.buffers = std::move(code->buffers);
  hot.unreached = std::move(code->unreached);
  hot.credit = kMostCredit;
  return true;
}

/// A short loop is better compiled as part of the one around it, which need not wait to get hot by itself.
void hurry_enclosing_loop(const Context& loop) {
  namespace command = syntax::command;
  Frame& frame = loop.frame;
  const std::size_t reach = std::min(loop.index - frame.first, LoopCode::kMostCommands);
  for (std::size_t index = loop.index; index-- > loop.index - reach;) {
    const syntax::Command& outer = frame.program.script[index];
    const bool is_loop = outer.as<command::For>() != nullptr || outer.as<command::While>() != nullptr ||
                         outer.as<command::Repeat>() != nullptr;
    if (!is_loop || outer.partner < loop.index) continue;
    Frame::Slot& slot = frame.slot(index);
    if (slot.hot == nullptr) slot.hot = std::make_shared<HotLoop>();
    slot.passes_to_wait = 0;
    return;
  }
}

/// Returns the work done.
std::int64_t call(HotLoop& hot, const Context& loop) {
  model::Random& random = loop.session.workspace.random;
  std::array<double, LoopCode::kControls> controls{};
  controls[LoopCode::kWork] = std::bit_cast<double>(hot.work);
  controls[LoopCode::kStream] = std::bit_cast<double>(random.state);
  hot.buffers[0] = controls.data();
  const auto work = [&] { return std::bit_cast<std::int64_t>(controls[LoopCode::kWork]); };
  engines::TieredCode& code = hot.compiled->code;
  const backend::Executable& executable = code.current();
  if (code.is_final()) {
    executable.run(0, hot.buffers.data());
  } else {
    const Loop& count = loop.frame.slot(loop.index).loop;
    const double first_pass = count.pass;
    const engines::Stopwatch stopwatch;
    executable.run(0, hot.buffers.data());
    const double seconds = stopwatch.seconds();
    // Only a `for` loop that has used a whole call tells how long it will go on.
    const bool is_predictable = work() >= LoopCode::kBudget && count.is_active() && count.pass > first_pass;
    code.note(seconds,
              is_predictable ? seconds * (count.last_pass - count.pass) / (count.pass - first_pass) : 0);
  }
  random.state = std::bit_cast<std::uint64_t>(controls[LoopCode::kStream]);
  loop.frame.next = static_cast<std::size_t>(controls[LoopCode::kPlace]);
  return work() - std::exchange(hot.work, work());
}

}  // namespace

void run_hot(const Context& loop) {
  Session& session = loop.session;
  Frame::Slot& slot = loop.frame.slot(loop.index);
  const engines::Engine engine = session.simulator.settings().engine;
  slot.passes_to_wait = kLongRest;
  if (engine == engines::Engine::Interpret || session.tracing) return;
  if (slot.hot == nullptr) {
    slot.hot = std::make_shared<HotLoop>();
    slot.passes_to_wait = engine == engines::Engine::Auto ? kWarmUp : 0;
    return;
  }
  HotLoop& hot = *slot.hot;
  if (hot.compiled == nullptr && !build(hot, loop)) return;

  const std::int64_t work = call(hot, loop);
  hot.credit = std::min(hot.credit + work - kCallCost, kMostCredit);
  slot.passes_to_wait = hot.credit < 0 ? kRest : 0;
  if (hot.credit < 0) hot.credit = kMostCredit;
  if (hot.work >= LoopCode::kBudget) {
    hot.work = 0;
    session.statements_to_heartbeat = 0;
  }
  const bool has_ended = loop.frame.next == loop.command().partner + 1;
  if (has_ended && work < kShortCall && ++hot.short_calls == kShortCallsToNest) hurry_enclosing_loop(loop);
  if (std::ranges::count(hot.unreached, loop.frame.next) > 0 && ++hot.misses == hot.most_misses) {
    hot.most_misses *= 4;
    hot.compiled = nullptr;
  }
}

}  // namespace orrery::script
