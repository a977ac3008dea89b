#include "random_hybrid_models.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace orrery::testing {
namespace {

constexpr double kSpan = 8;

template <class... Arguments>
std::string with(const std::string& pattern, const Arguments&... arguments) {
  return fmt::format(fmt::runtime(pattern), arguments...);
}

}  // namespace

std::string HybridModel::number(double low, double high) {
  return with("{}", low + (high - low) * static_cast<double>(below(9973)) / 9973);
}

std::string HybridModel::any_of(const Choices& choices) {
  return "(" + choices[wording_.spelling == 0 ? 0 : words_() % choices.size()] + ")";
}

std::string HybridModel::named(const std::string& value) {
  if (wording_.spelling == 0 || words_() % 2 == 0) return "(" + value + ")";
  definitions_.push_back(with("a{} = {}", definitions_.size(), value));
  return named(with("a{}", definitions_.size() - 1));
}

std::string HybridModel::sign(const std::string& x) {
  return with(any_of({"sgn({0})", "sgn(1e-7*{0})", "sgn({0}^3)", "2*({0} > 0) - 1", "comp(-{0}, 1, -1)",
                      "swtch({0}) - swtch(-3*{0})", "interp({0}, JUMP, SIGN)", "sgn(tanh({0}))",
                      "2*(lim({0}) > 0) - 1", "sgn({0}*abs({0}))"}),
              named(x));
}

std::string HybridModel::positive_part(const std::string& x) {
  return with(any_of({"lim({0})", "max({0}, 0)", "({0} + abs({0}))/2", "{0}*({0} > 0)", "comp({0}, 0, {0})",
                      "({0} + sqrt({0}^2))/2"}),
              named(x));
}

std::string HybridModel::saturated(const std::string& x) {
  return with(any_of({"sat({0})", "clamp({0}, -1, 1)", "{0} - deadz({0})", "interp({0}, SIGN, SIGN)"}),
              named(x));
}

std::string HybridModel::source() {
  const std::string a = number(0.5, 2);
  const std::string at = number(0.5, 6);
  const std::string since = named("s - " + at);
  switch (below(8)) {
    case 0: return with("{}*sin({}*s)", a, at);
    case 1: return with(any_of({"sin(9*{0}*s)^2", "(1 - cos(18*{0}*s))/2"}), a);
    case 2:
      return with(any_of({"30*exp(-900*{0}^2)", "30/exp(900*{0}*{0})", "30*2.718281828459045^(-900*{0}^2)"}),
                  since);
    case 3:
      return with(any_of({"5*(tanh(80*{0}) - tanh(80*({0} - 0.1)))",
                          "10*(sigmoid(160*{0}) - sigmoid(160*({0} - 0.1)))"}),
                  since);
    case 4: return with("{}*{}", a, sign(with("sin({}*s + 1)", at)));
    case 5: return "20*" + positive_part(with("1 - 30*abs({})", since));
    case 6: return with("1/(0.05 + 100*{}^2)", since);
    default: return a + " - 0.3*s";
  }
}

std::string HybridModel::coupling(const std::string& x) {
  const std::string level = named(with("{} - {}", x, number(0, 0.4)));
  switch (below(8)) {
    case 0: return "0.5*" + x;
    case 1: return "0.5*" + positive_part(level);
    case 2: return "0.5*" + saturated("3*" + level);
    case 3: return with(any_of({"0.5*tanh(5*{0})", "sigmoid(10*{0}) - 0.5"}), level);
    case 4: return with("exp(-400*{}^2)", level);
    case 5: return with("0.3*{}^1.5", positive_part(level));
    case 6: return with(any_of({"0.4*abs({0})", "0.4*sqrt({0}^2)"}), level);
    default: return with("0.5*sin(2*{})", x);
  }
}

/// It acts on x1, which is the speed of x0.
std::string HybridModel::relay() {
  const std::string gain = number(0.3, 2);
  const std::string level = number(-0.3, 0.3);
  switch (below(8)) {
    case 0: return gain + "*" + sign("x1");
    case 1: return gain + "*" + sign(with("x1 - ({})", level));
    case 2: return gain + "*" + sign("x1 + x0");
    case 3: return gain + "*" + sign("x1 - 0.3*sin(s)");
    case 4: return gain + "*" + sign("x1 + 0.3*sin(3*x0) + 0.1*x2");
    case 5: return with(any_of({"0.5*floor(3*x1 + 0.1)", "-0.5*ceil(-3*x1 - 0.1)"}));
    default: return "0";
  }
}

/// A value for x2.
std::string HybridModel::limit() {
  const std::string bound = number(0.2, 0.6);
  switch (below(8)) {
    case 0: return bound + "*" + saturated("x2/" + bound);
    case 1: return positive_part("x2");
    case 2: return with(any_of({"min(x2, {0})", "comp(x2 - ({0}), x2, {0})"}), bound + " + 0.3*sin(2*s)");
    case 3: return with(any_of({"min(x2, {0})", "x2 - lim(x2 - ({0}))"}), bound + " + 0.2*x0");
    case 4: return with("x2*(1 - (s > 3)*(s < 3 + {}))", bound);
    default: return "";
  }
}

std::array<std::string, 4> HybridModel::rates() {
  std::array<std::vector<std::string>, 4> terms;
  const std::string push = named(relay());
  terms[0] = {"x1"};
  terms[1] = {"-x0", with("-{}*x1", number(0.3, 1)), "-" + push};
  terms[1].push_back(source());
  terms[1].push_back(coupling("x2"));
  terms[2].push_back(source());
  terms[2].push_back(coupling("x0"));
  terms[2].emplace_back(below(4) == 0 ? "-300*x2" : "-x2");
  terms[3].push_back(below(3) == 0 ? "x3*(x0 - x3)" : coupling("x1") + " + 0.2*" + push + "^2 - 0.3*x3");
  std::array<std::string, 4> sums;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (wording_.spelling != 0) std::ranges::shuffle(terms[i], words_);
    sums[i] = fmt::format("({})", fmt::join(terms[i], ") + ("));
  }
  return sums;
}

std::string HybridModel::script() const {
  using enum Wording::Form;
  const Wording& w = wording_;
  std::string text = with("t = {0} | t0 = t | T = {1} | TMAX = {2}*T\n{3}\n", w.start, w.time_unit,
                          w.stops_early ? 1e9 : kSpan / w.runs, w.settings);
  text += "ARRAY JUMP[2], SIGN[2] | SIGN[1] = -1 | SIGN[2] = 1 | peak = 0 | count = 0\n";
  if (w.form == Vector) {
    text += "STATE y0[5], y1[5], y2[5], y3[5] | ARRAY x0[5], x1[5], x2[5], x3[5]\n";
    for (std::size_t k = 0; k < definitions_.size(); ++k) text += with("ARRAY a{}[5]\n", k);
  }
  for (std::size_t i = 0; i < initial_.size(); ++i) {
    const std::string value = with("{}*{}", initial_[i], w.units[i]);
    // The neighbours of the element or replica that counts start elsewhere.
    if (w.form == Vector) text += with("for k = 1 to 5 | y{0}[k] = {1}*k/2 | next\n", i, value);
    if (w.form == Replicated) text += with("REPLICATE 5\ny{} = {}*replica/2\nend\n", i, value);
    if (w.form == Scalar || w.form == Block) text += with("y{} = {}\n", i, value);
  }
  text += with("for part = 1 to {} | drun | next\n", w.runs);
  for (std::size_t i = 0; i < initial_.size(); ++i)
    text +=
        with("r{0} = y{0}{1}/{2}\n", i, w.form == Vector || w.form == Replicated ? "[2]" : "", w.units[i]);
  return text;
}

std::string HybridModel::write(const Wording& wording) {
  wording_ = wording;
  model_.seed(seed_);
  words_.seed(wording.spelling);
  definitions_.clear();
  for (double& value : initial_) value = below(3) == 0 ? 0 : std::stod(number(0.01, 0.19));

  const bool is_vector = wording.form == Wording::Form::Vector;
  const std::string define = is_vector ? "Vector " : "";
  std::string body = "s = (t - t0)/T\n";
  const auto unscale = [&](int i) { body += with("{0}x{1} = y{1}/{2}\n", define, i, wording.units[i]); };
  for (const int i : {0, 1, 2, 3}) unscale(i);
  const std::string limited = limit();
  for (const std::string& definition : definitions_) body += define + definition + '\n';
  const std::size_t defined = definitions_.size();
  if (!limited.empty()) {
    body += with("{}y2 = {}*({})\n", define, wording.units[2], limited);
    unscale(2);
  }

  const std::array<std::string, 4> sums = rates();
  std::string rest;
  for (std::size_t k = defined; k < definitions_.size(); ++k) rest += define + definitions_[k] + '\n';
  std::string block;
  if (wording.form == Wording::Form::Block) {
    for (std::size_t i = 0; i < sums.size(); ++i) rest = with("f{} = {}\n", i, sums[i]) + rest;
    block = "BLOCK Rates(s, x0, x1, x2, x3; f0, f1, f2, f3)\n" + rest + "end\n";
    rest = "f0, f1, f2, f3 = Rates(s, x0, x1, x2, x3)\n";
  }
  body += rest;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    body += with("{}d/dt y{} = {}/T*({})\n", is_vector ? "Vectr " : "", i, wording.units[i],
                 block.empty() ? sums[i] : with("f{}", i));
  }
  if (wording.observes && !is_vector) {
    body +=
        "peak = max(peak, x1) | shown = sgn(x1)*sqrt(abs(x0))\nwhen x1 > 0\ncount = count + 1\nend\n"
        "every 0.37*T\nsampled = x2\nend\n";
  }
  if (wording.stops_early) body += with("term s - {}\n", kSpan);
  return block + script() + "DYNAMIC\n" + body;
}

}  // namespace orrery::testing
