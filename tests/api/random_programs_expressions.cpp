#include "random_programs.hpp"

namespace orrery::testing {

ProgramWriter::ProgramWriter(unsigned seed)
    : random_(seed),
      style_(static_cast<Style>(seed % static_cast<unsigned>(Style::Count))),
      is_fixed_(style_ == Style::Independent || style_ == Style::Stencil || style_ == Style::Network ||
                below(5) < 2) {}

std::string ProgramWriter::joined(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += line.empty() || line.ends_with('\n') ? line : line + '\n';
  return text;
}

std::string ProgramWriter::some_of(const Lines& lines) {
  Lines chosen;
  for (const std::string& line : lines) {
    if (below(2) == 0) chosen.push_back(line);
  }
  return joined(chosen);
}

std::string ProgramWriter::expression(const Lines& names, int depth) {
  if (depth == 0) return below(4) == 0 ? pick({"0.5", "2", "0.1"}) : pick(names);
  static const Lines smooth = {"({0} + {1})",
                               "({0} - {1})",
                               "({0}*{1})",
                               "{0}/(2 + cos({1}))",
                               "sin({0}*{1})",
                               "tanh({0}*{1})",
                               "sigmoid({0}*{1})",
                               "atan({0}*{1})",
                               "ln(1 + ({0})^2)",
                               "log(2 + sin({0}))",
                               "sqrt(1 + ({0})^2)",
                               "exp(-({0})^2)",
                               "expm1(sin({0}))",
                               "recip(2 + sin({0}))",
                               "tan(sin({0}))",
                               "asin(0.9*sin({0}))",
                               "acos(0.9*cos({0}))",
                               "sinh(sin({0}))",
                               "cosh(cos({0}))",
                               "sinc({0})",
                               "bump({0}, {1})",
                               "(-{0})",
                               "(2 + sin({0}))^1.5",
                               "pow(2 + sin({0}), cos({1}))",
                               "atan2({0}, 2 + cos({1}))"};
  // The offsets keep a switch from resting on its edge, where a rule with error control would chatter.
  static const Lines switching = {"min({0}, {1})",
                                  "max({0}, {1})",
                                  "abs({0} - 0.01)",
                                  "swtch({0} - 0.01)",
                                  "sgn({0} - 0.01)",
                                  "sat({0} - 0.01)",
                                  "SAT({0} - 0.01)",
                                  "lim({0} - 0.01)",
                                  "deadz({0} - 0.01)",
                                  "deadc({0} - 0.01)",
                                  "rect({0} - 0.01)",
                                  "tri({0} - 0.01)",
                                  "floor({0} - 0.01)",
                                  "ceil({0} - 0.01)",
                                  "trnc({0} - 0.01)",
                                  "round({0} - 0.01)",
                                  "mod({0} - 0.01, 0.7)",
                                  "clamp({0}, -0.4, 0.6)",
                                  "SIGMOID({0})",
                                  "comp({0} - 0.01, 0.2, {1})",
                                  "func1({0}; F)",
                                  "interp({0}, XS, YS)",
                                  "func2({0}, {1}; G, XS, XS)",
                                  "({0} > 0.01 and not {1} >= 0.31)",
                                  "({0} < 0.01 or {1} <= -0.31)"};
  const std::string first = expression(names, depth - 1);
  const std::string second = expression(names, depth - 1);
  const std::size_t family = below(3);
  const std::string form = family == 0 ? pick(switching) : smooth[below(family == 1 ? 4 : smooth.size())];
  return fmt::format(fmt::runtime(form), first, second);
}

std::string ProgramWriter::vector() {
  Lines names = {"u", "u", "w", "noise", pick(scalars_), pick(scalars_)};
  if (style_ != Style::Independent) names.insert(names.end(), {"u{1}", "u{-1}", "w{2}", "w{-3}", "u[2]"});
  if (has_matrices()) names.insert(names.end(), {"(A*u)", "(A%*w)"});
  return expression(names);
}

}  // namespace orrery::testing
