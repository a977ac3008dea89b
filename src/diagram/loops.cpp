#include "diagram/loops.hpp"

#include <set>

#include "frontend/flattening/component.hpp"

namespace orrery::diagram {
namespace {

class Tracer {
 public:
  Tracer(Sheet& sheet, const std::vector<std::string>& loop)
      : sheet_(sheet), loop_(loop.begin(), loop.end()) {}

  /// False if no signal of this sheet is in the loop.
  bool mark() {
    bool is_found = false;
    for (int i = 0; i < std::ssize(sheet_.parts); ++i) {
      const auto is_in_loop = [&](const Output& output) { return holds(output.signal); };
      if (std::ranges::none_of(sheet_.parts[i].outputs, is_in_loop)) continue;
      is_found = true;
      mark_inputs(i);
    }
    return is_found;
  }

  /// The compiler names a signal after the block that it is written in.
  [[nodiscard]] bool passes_through(const std::string& block) const {
    const auto next = loop_.lower_bound(block + '.');
    return next != loop_.end() && next->starts_with(block + '.');
  }

 private:
  [[nodiscard]] bool holds(const std::string& signal) const {
    return loop_.contains(sheet_.name + '.' + signal);
  }

  /// Returns whether the loop enters by any of them.
  bool mark_inputs(int index) {
    const Part& part = sheet_.parts[index];
    if (part.kind == Part::Kind::Block && !passes_through(part.block)) return false;
    bool is_entered = false;
    for (Wire& wire : sheet_.wires) {
      if (wire.to.part != index) continue;
      const Input& input = part.inputs[wire.to.port];
      if (input.is_nested ? mark_inputs(input.source.part) : holds(input.text))
        is_entered = wire.is_in_loop = true;
    }
    return is_entered;
  }

  Sheet& sheet_;
  std::set<std::string> loop_;
};

}  // namespace

std::optional<syntax::Error> mark_loops(Sheet& sheet, const syntax::Block& block,
                                        frontend::Workspace& workspace) {
  try {
    std::set<std::string> within;
    for (const std::vector<std::string>& loop : frontend::algebraic_loops(block, workspace)) {
      Tracer tracer(sheet, loop);
      if (tracer.mark()) continue;
      for (const Part& part : sheet.parts) {
        if (!part.block.empty() && tracer.passes_through(part.block)) within.insert(part.block);
      }
    }
    if (std::ranges::any_of(sheet.wires, &Wire::is_in_loop)) sheet.note = "Algebraic loops are red.";
    for (const std::string& name : within)
      sheet.note += (sheet.note.empty() ? "" : " ") + name + " holds an algebraic loop.";
    return std::nullopt;
  } catch (const syntax::Error& error) {
    // The library's only loops would be through its inputs, some of which are arrays.
    if (sheet.is_own) sheet.note = "Not checked for algebraic loops: " + error.message;
    return error;
  }
}

}  // namespace orrery::diagram
