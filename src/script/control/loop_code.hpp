#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ir/code.hpp"
#include "script/session.hpp"

namespace orrery::script {

/// A loop of the script, with the loops within it, as one function of the IR.
///
/// A call starts a pass, and returns when the loop ends, when the budget is spent, or just before a statement
/// that it cannot run: one that is not arithmetic, has never been reached, or may be about to fail. Variables
/// and `for` loops are then as the interpreter would have left them, and it goes on from there.
struct LoopCode {
  /// The numbers of buffer 0, which the caller supplies.
  enum Control {
    kPlace,   ///< The command at which the interpreter goes on
    kWork,    ///< The bits of a count, which rises by about one for each term that is computed
    kStream,  ///< The bits of the random numbers' state
    kControls
  };
  /// Under a millisecond's work. An inner loop may go past it, so that the outer one usually ends the call.
  static constexpr std::int64_t kBudget = 1'000'000;
  static constexpr std::size_t kMostCommands = 400;

  /// `loop` is its first command. Nothing if no pass could reach its end.
  static std::optional<LoopCode> build(const Context& loop);

  ir::Function function;
  std::vector<double*> buffers = {nullptr};
  std::vector<std::size_t> unreached;  ///< The commands that it leaves out only because they have never run
};

}  // namespace orrery::script
