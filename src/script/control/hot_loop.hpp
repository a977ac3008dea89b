#pragma once

#include "script/session.hpp"

namespace orrery::script {

/// Runs passes of the loop that `loop` opens as compiled code, if that pays, and sets the frame's `next`.
void run_hot(const Context& loop);

/// For the command that closes a loop, once it has sent the frame back for another pass.
inline void go_round(const Context& loop, Frame::Statement& opener) {
  if (--opener.passes_to_wait < 0) run_hot(loop);
}

}  // namespace orrery::script
