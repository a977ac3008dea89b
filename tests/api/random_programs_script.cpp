#include "random_programs.hpp"

namespace orrery::testing {

std::size_t ProgramWriter::choose_size() {
  switch (style_) {
    case Style::Independent: return 50 + below(400);
    case Style::Coupled: return 2 + below(is_fixed_ ? 70 : 12);
    case Style::Network: return 2 + below(70);
    case Style::Stencil: return 500 + below(9000);
    default: return 2 + below(6);
  }
}

std::string ProgramWriter::declarations() {
  const std::string rule = is_fixed_ ? pick({"1", "2", "3", "5", "", ""})
                                     : pick({"4", "7", "8", "9", "15", "rk5", "rk8", "auto", "stiff"});
  const std::string step = style_ == Style::Stencil ? "0.1" : "0.02";
  const std::string points = style_ == Style::Stencil ? pick({"2", "11"}) : pick({"2", "21", "101"});
  const std::size_t size = choose_size();
  return joined({
      some_of({"junk = 1 | clear"}),
      rule.empty() ? some_of({"ERMAX = 1e-4"}) : fmt::format("irule {} | ERMAX = 1e-4", rule),
      fmt::format("TMAX = 2 | DT = {} | NN = {}", step, points),
      fmt::format("n = {} | m = {}", size, 2 + below(20)),
      some_of({"SEED 7", "MM = 3"}),
      "p = 0.7 | held = 0 | x = 0.3 | y = -0.2 | lagged = 0 | total = 0 | peak = 0 | tracked = 0",
      "STATE u[n], z[3] | ARRAY w[n], noise[n], learnt[n], mask[n] | INTEGER count | COMPLEX c",
      "dimension ring[50], steps[50], kept[200], played[200], XS[3] + YS[3] = F, G[3, 3], re[6], im[6]",
      has_matrices() ? "ARRAY A[n, n], P[3, n], W[m, n], V[m, n], M[m, n], h[m], wins[m], e[m]" : "",
  });
}

std::string ProgramWriter::definitions() {
  return joined({
      "include 'included.src'",
      "FUNCTION bump(z, q) = q*bell(z)",
      pick({"SUBMODEL", "MACRO"}) + " follow(leader, follower)",
      "  follower = " + expression({"leader", "p"}),
      "  end",
      "BLOCK Pair(in; first, second)",
      "  second = 0.5*(first - sin(second))",
      "  first = Integral(tanh(" + expression({"in", "first"}) + ") - first, 0.1)",
      "  end",
      "BLOCK Echo(in; out)",
      "  out = Delay(sin(" + expression({"in", "out", "delta_t"}) + "), in)",
      "  end",
      "PROCEDURE nudge(amount; target) | target = target + 0.1*sin(amount) | end",
  });
}

std::string ProgramWriter::preparation() {
  return joined({
      "data -1, 0, 1, 2, -1, 1 | read F | restore | read re",
      "for i = 1 to 3 | for k = 1 to 3 | G[i, k] = ran() | next | next",
      "for i = 1 to n | u[i] = ran() | mask[i] = ran() > 0.5 | next",
      has_matrices()
          ? "MATRIX W = ran() | MATRIX V = 0.1 | for i = 1 to n | A[i, i] = ran() | A[1, i] = ran()\n"
            "P[2, i] = ran() | W[1, i] = gauss() | M[2, i] = 1 | V[2, i] = 0.1*ran() | next"
          : "",
      some_of({
          "call nudge(" + scalar() + "; x)",
          "if " + scalar() + " then y = 0.1 | else y = 0.2 | proceed",
          "while count < 9 | count = count + 1.4 | if count > 4 then exit | proceed | end while",
          "repeat | p = 0.9*p | until p < 0.6",
          "label again | p = p + 0.1 | if p < 0.9 then go to again | proceed",
          pick({"Vector", "VECTOR"}) + " played = ran()",
          "DOT total = u*u | AVG peak = u*mask",
          "solve peak | peak + tanh(peak) = sin(p) + poisson(12) + binomial(30, 0.4) | end",
          "FFT F, 6, re, im | c = [re[2], im[2]]*expj(p) | held = 0.1*Cabs(c)",
          "GRID cells = 'map.asc' | Vector cells = p*cells | GRID 'scaled.asc' = cells",
          joined({"connect 'note' as output 3 | write ##3, p | disconnect 3",
                  "connect 'note' as input 3 | input #3, lagged | disconnect"}),
          "figure 'p is '; p | axis y from -2 to 2 'x' | legend 'first' | display 2",
      }),
      style_ == Style::Replicated
          ? fmt::format("REPLICATE {}\np = 0.5 + 0.3*ran() | x = gauss()\nend", 1 + below(150))
          : "",
  });
}

std::string ProgramWriter::runs() {
  const char* const loop =
      "for trial = 1 to 8 | p = 0.1*trial | MATRIX G = sat(G*G%) | drun | held = ran() | reset | next | drun";
  return joined(
      {pick({"drun | drun", "drunr | p = 0.4 | drun", "drun | reset | drun", "drun | x = 0.1 | drun", loop}),
       reports(), is_single() ? studies() : "", "STOP"});
}

std::string ProgramWriter::reports() {
  return some_of({
      "heading 'Results' | prose 'after '; t | note 'at '; t | write x, y; ' '; sum(kept)",
      "plot XS, YS | histogram u | density u | SHOW G | errorbar XS, YS, 1 | contour G",
      "write TABLE 'out.csv' = XS, YS | TABLE 'out.csv' = first, second",
      "trace | p2 = 2*t | trace | dump",
  });
}

std::string ProgramWriter::studies() {
  if (below(3) != 0) return "";
  return joined({
      "t = 0 | NN = 2 | drun saving | t = 0 | drun playing",
      "gain = 1 | minimize (decay - 0.1)^2 over gain in [0.1, 3] | t = 0 | decay = 1 | drun small | end",
      "gain = 1 | fit decay - 0.2 over gain in [0.1, 3] | t = 0 | decay = 1 | drun small | end",
      "stability small",
      "REPLICATE 40 | one = sin(replica) | other = cos(3*replica) | end",
      "influence one*other over one, other | end | REPLICATE 0",
      "decay = 1 | linearize small slopes | bode small from gain to decay into response",
      "steady small | follow small gain to 4",
      "portrait small decay in [-1, 1], swell in [-1, 1]",
      "ARRAY spaced[4], square[2, 2] = entries | linspace spaced from 0 to t | logspace entries from 1 to 9",
      "eigenvalues real, imaginary of square",
  });
}

}  // namespace orrery::testing
