#include "analysis/frequency/bode.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "script/analysis/analysis.hpp"
#include "script/analysis/results.hpp"

namespace orrery::script {
namespace {

using analysis::Bode;
using analysis::decibels;
using analysis::degrees;
using analysis::Margin;
using analysis::Sample;

std::vector<double> frequencies_of(const Analysis& node, const Context& context) {
  if (node.settings.empty()) return {};
  const syntax::Expr& list = node.settings[0];
  const bool is_array = list.kind == syntax::Expr::Kind::Name && context.variable(list.name).is_array();
  std::vector<double> values;
  if (is_array) {
    std::ranges::copy(context.array(list).elements(), std::back_inserter(values));
  } else {
    values = {context.value(list)};
  }
  if (!std::ranges::all_of(values, [](double value) { return value > 0 && std::isnormal(value); }))
    throw syntax::Error(list.where, "each frequency must be positive and finite",
                        "`logspace` fills an array with some");
  return values;
}

std::string sampling_of(const Bode& result) {
  return result.period > 0 ? fmt::format(", sampled with a period of {:g}", result.period) : "";
}

std::string report_transfer(const std::string& title, const Bode& result) {
  std::vector<std::string> facts;
  facts.push_back(result.static_gain
                      ? fmt::format("static gain {:g}", *result.static_gain)
                      : fmt::format("{:+.0f} dB a decade at low frequencies", 20 * result.first_slope));
  if (result.peak)
    facts.push_back(fmt::format("peak {:.4g} dB at frequency {:.5g}", decibels(result.peak->level),
                                result.peak->frequency));
  if (result.bandwidth) facts.push_back(fmt::format("bandwidth {:g}", *result.bandwidth));
  return fmt::format("{}{}: {}\n", title, sampling_of(result), fmt::join(facts, ", "));
}

std::string report_loop(const std::string& title, const Bode& result) {
  const analysis::Margins& margins = result.margins;
  const auto place = [](const Margin& margin, const char* unit) {
    return fmt::format("{:g} {} at frequency {:g}", margin.size, unit, margin.frequency);
  };
  const std::optional<Margin> gain = margins.gain();
  std::string text = fmt::format("{}{}:\n  GAINMARGIN = {}", title, sampling_of(result),
                                 gain ? place(*gain, "dB") : "inf, as the phase never crosses -180 degrees");
  if (margins.rise && margins.fall)
    text += fmt::format("; the other way, {}", place(gain->size < 0 ? *margins.rise : *margins.fall, "dB"));
  text += fmt::format("\n  PHASEMARGIN = {}\n", margins.phase ? place(*margins.phase, "degrees")
                                                              : "inf, as the gain never crosses 0 dB");
  if (gain && std::abs(gain->size) < 1e-6) return text + "The closed loop is on the edge of stability\n";
  if (!result.unstable_poles) return text;
  return text +
         (*result.unstable_poles == 0 ? "The closed loop is stable\n" : "The closed loop is unstable\n");
}

/// One of the two diagrams. It has no legend, so that their frequencies line up.
class Diagram {
 public:
  Diagram(plot::Figure& figure, std::span<const Sample> samples, double (*value)(const Sample&))
      : figure_(figure), ends_(std::ranges::minmax(samples, {}, &Sample::frequency)) {
    figure.x = {.label = "frequency (radians per unit of time)", .logarithmic = true};
    plot::Series& curve = add_series(0);
    if (samples.size() == 1) curve.style = plot::Series::Style::Points;
    for (const Sample& sample : samples) curve.trace.add(sample.frequency, value(sample));
  }

  void add_guide(double level) {
    plot::Trace& line = add_series(plot::kGuideColour).trace;
    for (const Sample& end : {ends_.min, ends_.max}) line.add(end.frequency, level);
  }
  void add_margin(const std::string& caption, double frequency, double from, double to) {
    figure_.title += caption;
    if (!std::isnormal(frequency))
      frequency = std::clamp(frequency, ends_.min.frequency, ends_.max.frequency);
    plot::Trace& bar = add_series(1).trace;
    for (const double level : {from, to}) bar.add(frequency, level);
  }

 private:
  plot::Series& add_series(plot::Colour colour) {
    return figure_.series.emplace_back(
        plot::Series{"", plot::Trace(plot::Trace::Kind::Path), plot::Series::Style::Line, colour});
  }

  plot::Figure& figure_;
  std::ranges::minmax_result<Sample> ends_;
};

void draw(plot::Figure& above, plot::Figure& below, const std::string& title, const Bode& result,
          bool is_loop) {
  if (above.title.empty()) above.title = title;
  below.title = above.title;
  above.y.label = "gain (dB)";
  below.y.label = "phase (degrees)";
  Diagram gains(above, result.samples, [](const Sample& sample) { return decibels(sample.level); });
  Diagram phases(below, result.samples, [](const Sample& sample) { return degrees(sample.phase); });
  if (const std::optional<Margin> margin = result.margins.gain())
    gains.add_margin(fmt::format(": gain margin {:.3g} dB", margin->size), margin->frequency, 0,
                     -margin->size);
  double critical = -180;
  if (const std::optional<Margin>& margin = result.margins.phase) {
    const Sample near = std::ranges::min(result.samples, {}, [&](const Sample& sample) {
      return std::abs(std::log(sample.frequency / margin->frequency));
    });
    critical += 360 * std::round((degrees(near.phase) - margin->size + 180) / 360);
    phases.add_margin(fmt::format(": phase margin {:.3g} degrees", margin->size), margin->frequency, critical,
                      critical + margin->size);
  }
  if (is_loop) {
    gains.add_guide(0);
    phases.add_guide(critical);
  }
  // The lag of a delay has no end, and would flatten the rest.
  const auto [lowest, highest] = std::ranges::minmax(result.samples, {}, &Sample::phase);
  const double bottom = std::min(critical, degrees(result.samples[0].phase)) - 360;
  if (degrees(lowest.phase) < bottom - 360) below.y.limits = {bottom, degrees(highest.phase) + 20};
}

}  // namespace

void show_bode(const Analysis& node, const analysis::Subject& subject, Picture* picture,
               const Context& context) {
  Session& session = context.session;
  const bool is_loop = node.kind == Analysis::Kind::Margins;
  const analysis::Loop loop = is_loop ? analysis::Loop::Open : analysis::Loop::Closed;
  const std::vector<double> frequencies = frequencies_of(node, context);
  const Bode result = analysis::analyse_frequencies(subject, loop, frequencies);
  for (const syntax::Expr& name : node.results) {
    auto element = result_array(name, {result.samples.size(), 3}, context).begin();
    for (const Sample& sample : result.samples) {
      for (const double value : {sample.frequency, decibels(sample.level), degrees(sample.phase)})
        *element++ = value;
    }
  }
  if (is_loop) {
    publish("GAINMARGIN", result.margins.gain().value_or(Margin{HUGE_VAL}).size, context);
    publish("PHASEMARGIN", result.margins.phase.value_or(Margin{HUGE_VAL}).size, context);
  }
  if (session.is_in_trial()) return;
  const std::string title =
      is_loop ? fmt::format("The loop at {}", to_string(node.inputs[0]))
              : fmt::format("From {} to {}", to_string(node.inputs[0]), to_string(node.outputs[0]));
  session.host.print((is_loop ? report_loop : report_transfer)(title, result) +
                     describe_saturation(result.saturated));
  if (result.resolved < std::ranges::max(result.samples, {}, &Sample::frequency).frequency ||
      (is_loop && std::isfinite(result.resolved)))
    session.host.print(
        fmt::format("Above frequency {:.3g} there are more ripples than were examined\n", result.resolved));
  if (picture == nullptr) return;
  picture->show(
      2, result,
      [=](Picture::Figures figures, const Bode& bode) {
        draw(*figures[0], *figures[1], title, bode, is_loop);
      },
      [=](const OperatingPoint& point) {
        return analysis::analyse_frequencies(ModelCopy(point).subject(), loop, frequencies);
      });
}

}  // namespace orrery::script
