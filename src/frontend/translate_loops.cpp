// Equations that repeat within one instant: `for` in REPLICATE, and the equal times of `at`.

#include <limits>

#include "frontend/translator.hpp"
#include "model/counting.hpp"

namespace orrery::frontend {

int Translator::add_loop(const Expr& goes_on, const Expr& guard, const Expr& counter,
                         const std::function<void()>& body) {
  const Section outer = section_;
  const auto loop = static_cast<int>(model_.loops.size());
  model_.loops.push_back({goes_on, outer.loop});
  section_.loop = loop;
  section_.guard = guard && goes_on;
  body();
  // No `if` may keep the loop from ending.
  section_ = outer;
  section_.loop = loop;
  section_.guard = goes_on;
  assign(counter, counter + 1.0);
  section_ = outer;
  return loop;
}

void Translator::add(const syntax::Loop& loop) {
  const Expr first = stored(scalar(loop.first));
  const Expr last = stored(scalar(loop.last));
  const Expr step = loop.step ? stored(scalar(*loop.step)) : 1.0;
  const Expr last_pass = model::last_pass_of(first, last, step);
  const Expr ends = abs(last_pass) < std::numeric_limits<double>::infinity();
  fail_if(!ends, "this loop's limits are not numbers, or its step is 0,");
  const Expr passes = stored(select(ends, last_pass + 1.0, 0.0));
  const Expr pass = stored(Expr(0.0));
  const Expr variable = scalar_target(loop.variable);
  assign(variable, first);
  add_loop(pass < passes, section_.guard, pass, [&] {
    assign(variable, model::value_in_pass(pass, first, last, step));
    translate_all(loop.body);
  });
}

}  // namespace orrery::frontend
