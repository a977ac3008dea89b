#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "script/control/loop.hpp"
#include "script/expressions/variable.hpp"
#include "syntax/program.hpp"

namespace orrery::script {

/// A statement with its names resolved.
using Action = std::function<void()>;

/// What is known of a loop that has made many passes.
struct HotLoop;

/// A `minimize` in progress.
struct Minimization;

/// The commands from `first` up to `end` as they run: a whole script, or a procedure as one call binds it.
struct Frame : std::enable_shared_from_this<Frame> {
  struct Slot {
    Action action;  ///< Compiled when it is first reached
    // The rest is for a command that opens a loop.
    Loop loop;
    int passes_to_wait = 4;  ///< Before `run_hot` looks at it
    std::shared_ptr<HotLoop> hot;
  };

  Frame(const syntax::Program& program, std::size_t first, std::size_t end)
      : program(program), first(first), end(end), current(first), slots(end - first) {}
  explicit Frame(const syntax::Program& program) : Frame(program, 0, program.script.size()) {}

  [[nodiscard]] bool contains(const syntax::Program& other, std::size_t command) const {
    return &other == &program && command >= first && command < end;
  }
  Slot& slot(std::size_t command) { return slots[command - first]; }

  const syntax::Program& program;
  std::size_t first;
  std::size_t end;
  std::size_t current;
  std::size_t next = 0;  ///< The running action changes this to jump
  std::vector<Slot> slots;
  std::vector<std::size_t> compiled;  ///< The commands that have an action
  Scope scope;
  std::map<std::size_t, std::shared_ptr<Minimization>> minimizations;  ///< By command
};

using Stack = std::vector<std::shared_ptr<Frame>>;

}  // namespace orrery::script
