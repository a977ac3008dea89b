#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "script/control/assumptions.hpp"
#include "script/control/loop.hpp"
#include "script/expressions/tree.hpp"
#include "script/expressions/variable.hpp"
#include "syntax/program.hpp"

namespace orrery::script {

/// What is known of a loop that has made many passes.
struct HotLoop;

/// A `minimize`, `fit` or `influence` in progress.
class Study;

/// The commands from `first` up to `end` as they run: a whole script, or a procedure as one call binds it.
struct Frame : std::enable_shared_from_this<Frame> {
  struct Statement {
    /// Whether it has an action that is good in the epoch `now`.
    bool revalidate(std::uint64_t now, const Scope& typed) {
      if (epoch == now) [[likely]]
        return true;
      if (!action || !assumptions.hold(typed)) return false;
      epoch = now;
      return true;
    }

    Action action;            ///< Resolved when it is first reached
    std::uint64_t epoch = 0;  ///< The Session's, when the action was last known to be good
    Assumptions assumptions;
    std::vector<Real> operands;  ///< A condition, or the first value, last value and step of a `for`
    // The rest is for a command that opens a loop.
    Loop loop;
    int passes_to_wait = 4;  ///< Before `run_hot` looks at it
    std::shared_ptr<HotLoop> hot;
  };

  Frame(const syntax::Program& program, std::size_t first, std::size_t end)
      : program(program), first(first), end(end), current(first), statements(end - first) {}
  explicit Frame(const syntax::Program& program) : Frame(program, 0, program.script.size()) {}

  [[nodiscard]] bool contains(const syntax::Program& other, std::size_t command) const {
    return &other == &program && command >= first && command < end;
  }
  Statement& statement(std::size_t command) { return statements[command - first]; }
  /// Forgets the loops in progress, but nothing that was resolved or compiled.
  void restart() {
    current = first;
    for (Statement& known : statements) known.loop.stop();
    if (!studies.empty()) studies.clear();
  }

  const syntax::Program& program;
  std::size_t first;
  std::size_t end;
  std::size_t current;
  std::size_t next = 0;  ///< The running action changes this to jump
  std::vector<Statement> statements;
  Scope scope;
  std::map<std::size_t, std::shared_ptr<Study>> studies;  ///< By command
};

using Stack = std::vector<std::shared_ptr<Frame>>;

}  // namespace orrery::script
