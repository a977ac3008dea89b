#include "diagram/editing/palette.hpp"

#include "blocks/library.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;

const std::vector<Entry>& basic_entries() {
  static const std::vector<Entry> entries = {
      {"Sum", "Basics", "Adds signals", Kind::Sum, "? + ?"},
      {"Difference", "Basics", "A sum that subtracts one signal from another", Kind::Sum, "? - ?"},
      {"Gain", "Basics", "Multiplies by a number", Kind::Gain, "2*?"},
      {"Product", "Basics", "Multiplies or divides signals", Kind::Product, "?*?"},
      {"Integral", "Basics", "The continuous integrator, 1/s", Kind::Block, "Integral(?, 0)"},
      {"Delay", "Basics", "The value at the preceding sample, 1/z", Kind::Block, "Delay(?, 0)"},
      {"Dead time", "Basics", "A transport delay of a given time", Kind::Block, "delayed(?, 1)"},
      {"Formula", "Basics", "Any expression or function; new names in it are inputs", Kind::Formula, "?u^2"},
      {"Constant", "Basics", "A number, or an expression of t", Kind::Constant, "1"},
      {"Saturation", "Basics", "Keeps a signal between limits", Kind::Function, "clamp(?, -1, 1)"},
      {"Switch", "Basics", "Chooses a signal by the sign of another", Kind::Function, "comp(?, ?, ?)"},
      {"Input", "Basics", "A port by which a signal enters this block", Kind::Input},
      {"Output", "Basics", "A port by which a signal leaves this block", Kind::Output},
      {"Scope", "Basics", "Plots signals against time", Kind::Scope, "dispt ?"},
      {"Every", "Sampling", "A frame whose parts are sampled on a clock", Kind::Frame, "every 0.1"},
      {"When", "Sampling", "A frame whose parts run at an event or trigger", Kind::Frame, "when ?u > 0"},
      {"Hold", "Sampling", "A copy of a signal; in a frame, it samples and holds", Kind::Copy, "?"},
  };
  return entries;
}

/// The comment on the line above its definition.
std::string help_on(const syntax::Block& block) {
  if (block.where.line == 1) return "";
  const std::string_view line = syntax::line_at({block.where.source, block.where.line - 1, 1});
  const std::size_t start = line.find_first_not_of("- \t");
  return start != std::string_view::npos && line.substr(0, start).find("--") != std::string_view::npos
             ? std::string(line.substr(start))
             : "";
}

}  // namespace

std::vector<Entry> palette(const Catalogue& catalogue, const std::string& sheet) {
  std::vector<Entry> entries = basic_entries();
  const auto add = [&](const syntax::Block& block, const char* group) {
    const bool is_taken = std::ranges::count(entries, block.name, &Entry::name) > 0;
    if (block.name != sheet && catalogue.block(block.name) == &block)
      entries.push_back(
          {block.name + (is_taken ? "()" : ""), group, help_on(block), Kind::Block, "", &block});
  };
  for (const auto& [name, block] : catalogue.definitions.blocks) add(*block, "This program");
  for (const syntax::Block* block : blocks::library_blocks()) add(*block, "Library");
  return entries;
}

std::string default_argument(const syntax::Block& block, const std::string& input) {
  // By `Block.input`, or else by the input alone.
  static const std::map<std::string, std::string> kDefaults = {
      {"ic", "0"},
      {"x0", "0"},
      {"v0", "0"},
      {"k", "1"},
      {"kp", "2"},
      {"ki", "1"},
      {"kd", "0.5"},
      {"n", "100"},
      {"low", "-1"},
      {"high", "1"},
      {"PIDContinuous.low", "-1000"},
      {"PIDContinuous.high", "1000"},
      {"num", "1"},
      {"den", "[1, 1, 1]"},
      {"TransferFunctionDiscrete.den", "[1, -0.5]"},
      {"A", "[0, 1; -1, -1]"},
      {"StateSpaceDiscrete.A", "[0, 1; -0.25, 1]"},
      {"B", "[0, 1]"},
      {"C", "[1, 0]"},
      {"D", "0"},
      {"width", "1"},
      {"slope", "1"},
      {"quantum", "0.1"},
      {"period", "1"},
      {"start", "1"},
      {"Blend.start", "?"},
      {"fraction", "0.5"},
      {"min_cutoff", "1"},
      {"beta", "0"},
      {"speed_cutoff", "1"},
      {"count", "5"},
      {"b0", "0.25"},
      {"b1", "0.5"},
      {"b2", "0.25"},
      {"a1", "0"},
      {"a2", "0"},
      {"speed", "1"},
      {"rise", "1"},
      {"fall", "1"},
      {"decel", "1"},
      {"omega", "5"},
      {"zeta", "0.7"},
      {"f0", "0"},
      {"f1", "1"},
      {"duration", "10"},
  };
  auto found = kDefaults.find(block.name + '.' + input);
  if (found == kDefaults.end()) found = kDefaults.find(input);
  return blocks::is_in_library(block) && found != kDefaults.end() ? found->second : "?";
}

}  // namespace orrery::diagram
