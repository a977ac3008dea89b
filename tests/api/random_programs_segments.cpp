#include "random_programs.hpp"

namespace orrery::testing {

std::string ProgramWriter::segments() {
  return joined({
      "DYNAMIC",
      style_ == Style::Network ? learning() : continuous_part(),
      sampled_part(),
      output_lists(),
      "JACOBIAN",
      "STOP",
      "label small\nd/dt decay = -gain*decay | d/dt swell = 1 - gain*swell",
      "label saving\nsaved = sin(t) | stash saved",
      "label playing\nrecover replayed",
  });
}

std::string ProgramWriter::continuous_part() {
  const std::string start = "a = " + scalar();
  scalars_.emplace_back("a");
  const std::string history = pick({"lagged = delayed(x, 0.3)", "delay lagged = ring(x, 0.2",
                                    is_fixed_ ? "tdelay lagged = steps(x, 0.1)" : "get lagged = played"});
  return joined({
      start,
      style_ == Style::Independent ? "" : some_of({history, "X, Y = Pair(a) | a = a + 0.1*X*Y"}),
      some_of({"invoke follow(x, b) | a = a + 0.1*b", "func f = F(x | a = a + 0.1*f",
               "func2 f2 = G(x, y; XS, XS | a = a + 0.1*f2"}),
      "solve root | root + tanh(root) = 0.1*sin(a) | end | a = a + root",
      "d/dt x = tanh(" + scalar() + ") - x",
      "d/dt y = sin(" + scalar() + ") - y" + (is_fixed_ ? pick({"", " + ran()", " + white()"}) : ""),
      array_equations(),
      style_ == Style::Long ? chain() : "",
      events(),
  });
}

std::string ProgramWriter::array_equations() {
  if (style_ == Style::Scalar && below(2) == 0) return "";
  return joined({
      pick({"Vector", "VECTOR"}) + " w = sin(u + " + (is_fixed_ ? vector() : "a") + ")",
      pick({"Vectr", "MAT"}) + " d/dt u = tanh(" + (is_fixed_ ? vector() : "w") + ") - u",
      style_ == Style::Independent ? "" : some_of({"d/dt u[1] = x - u[1]", "Vectr d/dt z = G*z - 4*z + y"}),
  });
}

std::string ProgramWriter::chain() {
  Lines lines;
  Lines names = {"x", "y", "t"};
  // Switches are left to the other equations: under error control, so many would take too long.
  const int depth = is_fixed_ ? 2 : 0;
  for (std::size_t i = 0, count = 40 + below(120); i < count; ++i) {
    names.push_back(fmt::format("s{}", i));
    lines.push_back(
        fmt::format("d/dt s{0} = sin({1} + s{2}) - s{0}", i, expression(names, depth), below(count)));
  }
  return joined(lines);
}

std::string ProgramWriter::events() {
  const std::string crossing = "when sin(5*t) + 0.1*x > 0.3\ny = 0.5*y + 0.1\nend";
  return some_of({
      style_ == Style::Independent ? "" : crossing + pick({"", "", "\nwhen t > 3.7\nterm\nend"}),
      "every " + pick({"0.13", "0.2 from 0.1"}) + "\nheld = sin(" + scalar() + ")\nend",
      "at 0, 0.45, 0.45, 1.7 row dose where dose <> " + pick({"1", "5"}) + "\nx = x + 0.01*dose\nend",
      "term t + 0.1*x - 3.5",
      is_fixed_ && is_single() ? "trkhld tracked, tracking = sin(3*t), x" : "",
      is_fixed_ ? "step\npeak = max(peak, " + scalar() + ")" : "",
  });
}

std::string ProgramWriter::learning() {
  const std::string limits = pick({"", "; -1, 1"});
  return joined({
      "x = sin(" + scalar() + ") | y = 0.5*y + ran()",
      "iRow = t | Vector u = " + pick({"", "[mask] "}) + "tanh(P# + " + vector() + ")",
      pick({"CLEARN h = W(u) 0.1, " + pick({"-1", "0", "4*n", "4*n#"}) + " | Vectr delta wins = h",
            "PLEARN h = V*u; 0.001", "INTP h = W*u; 0.4*n", "Vector h = sigmoid(W*u)"}),
      "Vector e = x - h | Vector w = tanh(W%*e)",
      pick({"DELTA", "LEARN"}) + " W = " + pick({"", "[M] "}) + pick({"0.01*e*u", "0.01*(e & u) - 0.01*W"}) +
          limits,
      some_of({"MATRIX M = 0.9*M + 0.1*h*w" + limits, "DOT form = u*A*w | AVG level = h*e", "term t - 150"}),
  });
}

std::string ProgramWriter::sampled_part() {
  const bool mixes = style_ != Style::Independent;
  return joined({
      pick({"OUT", "SAMPLE 3"}),
      some_of({
          "held = sin(" + scalar() + ") + 0.1*gauss()",
          "echo = Echo(x) + " + pick({"LowPass(y, 2, 0)", "Spring(y, 3, 0.5, 0)", "RateBound(y, 1, 0)"}),
          "Vector noise = ran() + 0.5*gauss() + 0.01*(poisson(12) - binomial(30, 0.4))",
          pick({"Vectr delta", "delta", "Delta", "UPDATE"}) + " learnt = 0.1*(" + vector() + " - learnt)",
          "DOT squares = u*u | AVG middle = w*1 | total = total + squares + middle + u[2]",
          has_matrices() ? "DELTA A = 0.01*u*w; -1, 1" : "",
          has_matrices() ? "iRow = 2 + t | Vector noise^ = P# + u" : "",
          mixes ? "Vector learnt = 0.5*learnt{1" + pick({"", "; periodic", "; noflux"}) + "} + 0.5*w" : "",
          is_single() ? "summary = max(u) + sd(w) + sum(noise)" : "",
          style_ == Style::Replicated
              ? pick({"held = sin(mean(x))", "spread = spread + max(y) - quantile(x, 0.3)"})
              : "",
          "if x",
      }),
      "store kept = y",
  });
}

std::string ProgramWriter::output_lists() {
  return pick({"dispt x, y, u[2]", "dispxy x, y", "DISPXY x, y, t, held", "type x, y + held",
               is_single() ? "SHOW u" : "dispt x"});
}

}  // namespace orrery::testing
