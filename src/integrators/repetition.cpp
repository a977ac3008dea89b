#include "integrators/repetition.hpp"

#include <algorithm>

namespace orrery::integrators {
namespace {

using Equations = std::span<const ir::Assignment* const>;

/// Of the loops around an equation, the one that lies directly in `outer`, or -1.
int loop_within(int outer, const ir::Assignment* equation, const model::Model& model) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): the slice points into the model
  int loop = static_cast<const model::Equation*>(equation)->loop;
  while (loop >= 0 && model.loops[loop].outer != outer) loop = model.loops[loop].outer;
  return loop;
}

void run_within(int outer, Equations rest, Emitter& e) {
  const auto loop_of = [&](const ir::Assignment* equation) { return loop_within(outer, equation, e.model); };
  while (!rest.empty()) {
    const int loop = loop_of(rest[0]);
    const auto is_alike = [&](const ir::Assignment* next) { return loop_of(next) == loop; };
    // What a pass has put among a loop's equations belongs to it.
    const Equations body(rest.begin(), loop < 0 ? std::ranges::find_if_not(rest, is_alike)
                                                : std::find_if(rest.rbegin(), rest.rend(), is_alike).base());
    rest = rest.subspan(body.size());
    if (loop < 0) {
      e.run({body.begin(), body.end()});
      continue;
    }
    const ir::Expr& goes_on = e.model.loops[loop].goes_on;
    const Value starts = e.frame->evaluate(goes_on);
    e.when(starts, [&] {
      repeat(e, !starts.varying(), [&] {
        run_within(loop, body, e);
        return e.frame->evaluate(goes_on);
      });
    });
  }
}

}  // namespace

void run_with_loops(Emitter& emitter, const passes::Slice& slice) { run_within(-1, slice, emitter); }

void repeat(const Emitter& emitter, bool is_shared, const std::function<Value()>& body) {
  is_shared ? emitter.code().repeat_together(body) : emitter.code().repeat(body);
}

}  // namespace orrery::integrators
