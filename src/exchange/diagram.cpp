#include "exchange/diagram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "blocks/library.hpp"
#include "frontend/flattening/component.hpp"
#include "frontend/flattening/outline.hpp"
#include "io/process.hpp"
#include "io/text.hpp"

namespace orrery::exchange {
namespace {

using syntax::Expr;
using Kind = Expr::Kind;

/// Graphviz takes minutes over more, and nobody could read them.
constexpr std::size_t kMostLines = 1500;
constexpr std::size_t kLongestLabel = 60;
constexpr std::string_view kRed = "#c62828";

constexpr std::string_view kStyle =
    R"(  graph [rankdir=LR, newrank=true, fontname="Helvetica", labelloc=t, nodesep=0.35, ranksep=0.3, pad=0.2]
  node [fontname="Helvetica", fontsize=11, shape=box, style=filled, fillcolor=white, height=0.35, width=0.35]
  edge [fontname="Helvetica-Oblique", fontsize=11, arrowsize=0.7]
)";

/// Labels are HTML.
std::string label(std::string_view text) {
  return io::escaped_markup(text.size() > kLongestLabel ? std::string(text.substr(0, kLongestLabel)) + "..."
                                                        : std::string(text));
}

class Drawing {
 public:
  Drawing(const syntax::Block& block, frontend::Workspace& workspace)
      : workspace_(workspace), outline_(block, workspace) {
    try {
      for (const std::vector<std::string>& loop : frontend::algebraic_loops(block, workspace))
        loops_.emplace_back(loop.begin(), loop.end());
      if (!loops_.empty()) note_ = "Algebraic loops are red.";
    } catch (const syntax::Error& error) {
      note_ = "Not checked for algebraic loops: " + error.message;
    }
  }

  std::string dot() {
    for (const frontend::Outline::Definition& signal : outline_.signals) {
      if (signal.output == 0) draw_definition(signal);
    }
    section_ = nullptr;
    loop_ = nullptr;
    for (const std::string& output : outline_.block.outputs) {
      wires_.push_back({{.signal = output}, port(output, "#e3f2e1", outputs_), "", true});
    }
    std::string text =
        fmt::format("digraph {{\n{}  label=<<b>{}</b>{}>\n{}", kStyle, label(outline_.block.name),
                    note_.empty() ? ""
                                  : fmt::format(R"(<br/><font point-size="11" color="{}">{}</font>)", kRed,
                                                io::escaped_markup(note_)),
                    nodes_[nullptr]);
    for (const syntax::Statement* section : outline_.sections) {
      text += fmt::format(
          "  subgraph cluster{} {{\n  label=<{}>\n  style=\"dashed,rounded\"\n  fontsize=11\n  "
          "labelloc=b\n{}  }}\n",
          count_++, label(title_of(*section)), nodes_[section]);
    }
    text += fmt::format("  {{rank=source{}}}\n  {{rank=sink{}}}\n", inputs_, outputs_);
    for (const Wire& wire : wires_) text += edge(wire);
    return text + "}\n";
  }

 private:
  /// Where a value comes from: a signal, which may not be drawn yet, or else a node.
  struct Source {
    std::string signal;
    std::string node;
    bool is_in_loop = false;
  };
  struct Wire {
    Source from;
    std::string to;
    std::string mark;
    bool is_output = false;
  };
  using Loop = std::set<std::string>;

  static std::string title_of(const syntax::Statement& section) {
    if (const auto* when = std::get_if<syntax::When>(&section.node)) {
      const bool is_late = when->wait && when->wait->delay;
      return "when " + to_string(when->condition) +
             (is_late ? (when->wait->must_last ? " for " : " after ") + to_string(*when->wait->delay) : "");
    }
    if (const auto* at = std::get_if<syntax::At>(&section.node)) {
      std::string times;
      for (const Expr& time : at->times) times += (times.empty() ? "at " : ", ") + to_string(time);
      return times + (at->row.empty() ? "" : " row " + at->row) +
             (at->condition ? " where " + to_string(*at->condition) : "");
    }
    const auto& every = std::get<syntax::Every>(section.node);
    return "every " + to_string(every.period) + (every.from ? " from " + to_string(*every.from) : "");
  }

  [[nodiscard]] std::string full_name(std::string_view signal) const {
    return fmt::format("{}.{}", outline_.block.name, signal);
  }

  [[nodiscard]] static bool is_memory(const Expr& call) {
    return call.name == "Delay" || call.name == "Integral";
  }

  [[nodiscard]] const syntax::Block* block_of(const Expr& expr) const {
    if (expr.kind != Kind::Call || workspace_.functions.contains(expr.name)) return nullptr;
    const auto own = workspace_.blocks.find(expr.name);
    return own != workspace_.blocks.end() ? own->second : blocks::find_library_block(expr.name);
  }

  [[nodiscard]] bool is_block(const Expr& expr) const {
    return block_of(expr) != nullptr || (expr.kind == Kind::Call && is_memory(expr));
  }

  [[nodiscard]] bool is_signal(const Expr& expr) const {
    return expr.kind != Kind::Call && outline_.find(expr.name);
  }

  /// Whether it involves no signal and no block, and so is written out rather than wired.
  [[nodiscard]] bool is_constant(const Expr& expr) const {
    return !is_signal(expr) && !is_block(expr) &&
           std::ranges::all_of(expr.operands, [this](const Expr& operand) { return is_constant(operand); });
  }

  std::string node(const std::string& attributes) {
    std::string name = fmt::format("n{}", count_++);
    nodes_[section_] += fmt::format("  {} [{}]\n", name, attributes);
    return name;
  }

  std::string port(std::string_view signal, std::string_view colour, std::string& rank) {
    std::string name =
        node(fmt::format(R"(label=<{}>, style="rounded,filled", fillcolor="{}")", label(signal), colour));
    rank += "; " + name;
    return name;
  }

  void connect(Source& result, const Source& from, const std::string& to, const std::string& mark = {}) {
    wires_.push_back({from, to, mark});
    result.is_in_loop = result.is_in_loop || from.is_in_loop;
  }

  [[nodiscard]] std::string edge(const Wire& wire) const {
    const Source& from = wire.from;
    const bool is_named = !from.signal.empty() &&
                          std::ranges::count(outline_.block.inputs, from.signal) == 0 && !wire.is_output;
    return fmt::format(
        "  {} -> {} [label=<{}>{}{}]\n", from.signal.empty() ? from.node : producers_.at(from.signal),
        wire.to, is_named ? label(from.signal) + ' ' : " ",
        wire.mark.empty()
            ? ""
            : fmt::format(R"(, headlabel=<{}>, labelfontname="Helvetica", labeldistance=1.4, labelangle=-40)",
                          wire.mark),
        from.is_in_loop ? fmt::format(R"(, color="{0}", fontcolor="{0}", penwidth=2)", kRed) : "");
  }

  void draw_definition(const frontend::Outline::Definition& first) {
    section_ = first.section;
    if (first.value == nullptr) {
      producers_[std::string(first.name)] = port(first.name, "#fff4d6", inputs_);
      return;
    }
    const std::span targets(&first, first.targets);
    loop_ = nullptr;
    for (const Loop& loop : loops_) {
      for (const auto& target : targets) loop_ = loop.contains(full_name(target.name)) ? &loop : loop_;
    }
    Source source = draw(*first.value);
    if (!source.signal.empty()) {
      const Source copied =
          std::exchange(source, {.node = node("shape=point, width=0.06, height=0.06, fillcolor=black")});
      connect(source, copied, source.node);
    }
    for (const auto& target : targets) {
      producers_[std::string(target.name)] =
          first.targets == 1
              ? source.node
              : fmt::format("{}:o{}:e", source.node.substr(0, source.node.find(':')), target.output);
    }
  }

  Source draw(const Expr& expr) {
    if (expr.kind == Kind::Name && is_signal(expr))
      return {.signal = expr.name, .is_in_loop = loop_ != nullptr && loop_->contains(full_name(expr.name))};
    if (is_constant(expr))
      return {.node = node(fmt::format("shape=plaintext, label=<{}>", label(to_string(expr))))};
    if (is_block(expr)) return draw_block(expr);
    if (expr.kind == Kind::Add || expr.kind == Kind::Subtract) return draw_sum(expr);
    if (expr.kind == Kind::Negate) return draw_gain("-1", expr.operands[0]);
    if (expr.kind == Kind::Multiply && is_constant(expr.operands[0]))
      return draw_gain(to_string(expr.operands[0]), expr.operands[1]);
    if (expr.kind == Kind::Multiply && is_constant(expr.operands[1]))
      return draw_gain(to_string(expr.operands[1]), expr.operands[0]);
    return draw_formula(expr);
  }

  Source draw_gain(const std::string& gain, const Expr& input) {
    Source result{.node =
                      node(fmt::format("shape={}, margin=\"0.04,0\", label=<{}>",
                                       gain.size() <= 4 ? "triangle, orientation=270" : "cds", label(gain)))};
    connect(result, draw(input), result.node);
    return result;
  }

  Source draw_sum(const Expr& expr) {
    Source result{.node = node("shape=circle, margin=0, label=<&Sigma;>")};
    const Expr* rest = &expr;
    for (; rest->kind == Kind::Add || rest->kind == Kind::Subtract; rest = rest->operands.data()) {
      connect(result, draw(rest->operands[1]), result.node, rest->kind == Kind::Add ? "+" : "&minus;");
    }
    connect(result, draw(*rest), result.node, "+");
    return result;
  }

  /// The blocks within a formula are drawn apart, and named #1, #2, ... in it.
  Source draw_formula(Expr formula) {
    std::set<std::string> signals;
    std::vector<Expr> blocks;
    for (std::vector<Expr*> open = {&formula}; !open.empty();) {
      Expr& part = *open.back();
      open.pop_back();
      if (is_signal(part)) signals.insert(part.name);
      if (is_block(part))
        blocks.push_back(
            std::exchange(part, {.kind = Kind::Name, .name = fmt::format("#{}", blocks.size() + 1)}));
      for (std::size_t i = part.operands.size(); i-- > 0;) open.push_back(&part.operands[i]);
    }
    Source result{.node = node(fmt::format("label=<{}>", label(to_string(formula))))};
    for (const std::string& signal : signals)
      connect(result, draw({.kind = Kind::Name, .name = signal}), result.node);
    for (std::size_t i = 0; i < blocks.size(); ++i)
      connect(result, draw(blocks[i]), result.node, fmt::format("#{}", i + 1));
    return result;
  }

  Source draw_block(const Expr& call) {
    static const syntax::Block memory{.inputs = {"u", "ic"}, .outputs = {"y"}};
    const syntax::Block& block = block_of(call) != nullptr ? *block_of(call) : memory;
    frontend::check_inputs(block, call);
    std::string rows;
    for (std::size_t i = 0; i < std::max(block.inputs.size(), block.outputs.size()); ++i) {
      std::string input = i < block.inputs.size() ? block.inputs[i] : "";
      if (!input.empty() && is_constant(call.operands[i])) input += " = " + to_string(call.operands[i]);
      rows += fmt::format(
          R"(<tr><td align="left" port="i{0}">{1}</td><td align="right" port="o{0}">{2}</td></tr>)", i,
          label(input), i < block.outputs.size() ? "  " + label(block.outputs[i]) : "");
    }
    const std::string name = node(fmt::format(
        R"(shape=plain, label=<<table cellborder="0" cellspacing="0" cellpadding="3" bgcolor="#e6eefa"><tr><td colspan="2"><b>{}</b></td></tr>{}</table>>)",
        label(call.name), rows));

    const Loop* const outer = loop_;
    const auto passes = [&](const std::string& output) { return loop_->contains(call.name + '.' + output); };
    if (loop_ != nullptr && std::ranges::none_of(block.outputs, passes)) loop_ = nullptr;
    Source result{.node = name + ":o0:e"};
    for (std::size_t i = 0; i < block.inputs.size(); ++i) {
      if (!is_constant(call.operands[i]))
        connect(result, draw(call.operands[i]), fmt::format("{}:i{}:w", name, i));
    }
    loop_ = outer;
    return result;
  }

  frontend::Workspace& workspace_;
  frontend::Outline outline_;
  std::vector<Loop> loops_;
  std::string note_;
  const syntax::Statement* section_ = nullptr;  ///< Of the definition being drawn
  const Loop* loop_ = nullptr;                  ///< That it is part of
  std::map<const syntax::Statement*, std::string> nodes_;
  std::map<std::string, std::string> producers_;
  std::vector<Wire> wires_;
  std::string inputs_;
  std::string outputs_;
  int count_ = 0;
};

}  // namespace

std::string to_dot(const syntax::Block& block, frontend::Workspace& workspace) {
  return Drawing(block, workspace).dot();
}

std::string draw(const std::string& dot, const std::string& format) {
  if (static_cast<std::size_t>(std::ranges::count(dot, '\n')) > kMostLines) {
    throw syntax::Error(
        {}, fmt::format("this diagram has more than {} parts and wires, too many to lay out", kMostLines),
        "group them into blocks, or save it as a .dot file");
  }
  return io::filter_through({"dot", "-T" + format}, dot, "graphviz");
}

}  // namespace orrery::exchange
