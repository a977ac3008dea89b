#pragma once

#include <optional>
#include <vector>

#include "ir/code.hpp"
#include "script/session.hpp"

namespace orrery::script {

bool opens_loop(const syntax::Command& command);

/// A loop of the script, with the loops within it, as one function of the IR.
///
/// A call starts a pass. It calls back for `drun`, `reset` and large array statements. It returns when the
/// loop ends, when the budget is spent, or just before a statement that it cannot run: one that the Emitter
/// declines, that has not been reached, or that may be about to fail. Variables and `for` loops are then as
/// the Evaluator would have left them, and it goes on from there.
struct LoopCode {
  /// The first buffers. The caller supplies the controls and the ir::Callback.
  enum Buffer { kControls, kCallback, kScratch, kBufferCount };
  enum Control {
    kPlace,      ///< The command to call back for, or to go on with
    kWork,       ///< The bits of a count, which rises by about one for each term that is computed
    kStream,     ///< The bits of the random numbers' state
    kIsStopped,  ///< Set by the callback, to make the code return
    kControlCount
  };
  /// Under a millisecond's work. An inner loop may go past it, so that the outer one usually ends the call.
  static constexpr std::int64_t kBudget = 1'000'000;
  static constexpr std::size_t kMostCommands = 400;

  /// `loop` is its first command. Nothing if no pass could reach its end.
  static std::optional<LoopCode> build(const Context& loop);
  /// Whether the names in it still mean the same, and all that it assigns is defined.
  [[nodiscard]] bool revalidate(const Context& loop) const;

  ir::Function function;
  std::vector<double*> buffers = std::vector<double*>(kBufferCount);
  ir::Memory scratch;
  std::vector<std::size_t> unreached;  ///< The commands that it leaves out only because they have not run
  std::vector<std::pair<std::size_t, Action>> statements;  ///< That it was built from
  std::vector<const model::Symbol*> assigned;
  model::Generator generator;
};

}  // namespace orrery::script
