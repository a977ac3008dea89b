#include "diagram/editing/palette.hpp"

#include <gmock/gmock.h>

#include "drawn.hpp"
#include "orrery/session.hpp"

namespace orrery::diagram {
namespace {

/// Some belong in the continuous part, and some in a frame.
TEST(Palette, EveryEntryRunsAsItIsAdded) {
  const Drawn drawn(
      "BLOCK M(; y)\n  y = Integral(1, 0)\n  every 0.5\n    end\n  -- layout: y 0 0, frame:1 0 1000 500 "
      "500\n  end\n"
      "TMAX = 1 | drun\nDYNAMIC\ny = M()\n",
      "M");
  for (const Entry& entry : palette(drawn.catalogue, "M")) {
    std::string errors;
    const auto runs_at = [&](Point at) {
      try {
        Session session =
            Session::from_text(drawn.after(gesture::Add{entry.name, at}).text, {.figures = false});
        session.run();
        return std::abs(session.get("y") - 1) < 1e-9;
      } catch (const Error& error) {
        errors += error.what();
        return false;
      }
    };
    EXPECT_TRUE(runs_at({500, 0}) || runs_at({250, 1250})) << entry.name << '\n' << errors;
  }
}

}  // namespace
}  // namespace orrery::diagram
