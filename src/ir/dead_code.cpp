#include <ranges>
#include <span>

#include "ir/code.hpp"

namespace orrery::ir {
namespace {

using Kind = Instruction::Kind;

/// Walks backwards, tracking which locals may still be read. A masked Set counts as a whole one, because the
/// lanes that it skips also skip the If around it.
class Liveness {
 public:
  explicit Liveness(const Function& function)
      : function_(function), needed_(function.instructions.size()), live_(function.locals.size()) {
    mark(0);
  }

  [[nodiscard]] bool needed(int id) const { return needed_[id] != 0; }

 private:
  bool mark(int region) {
    bool any = false;
    for (const int id : std::views::reverse(function_.regions[region])) {
      const Instruction& instruction = function_.instructions[id];
      if (has_effect(instruction)) needed_[id] = 1;
      if (!needed(id)) continue;
      any = true;
      if (instruction.kind == Kind::Get) set_live(instruction.subject, true);
      if (instruction.kind == Kind::Set) set_live(instruction.subject, false);
      instruction.for_each_input([&](int input) { needed_[input] = 1; });
    }
    return any;
  }

  bool has_effect(const Instruction& instruction) {
    switch (instruction.kind) {
      case Kind::Store:
      case Kind::StoreRun:
      case Kind::Call:
      case Kind::CallBack: return true;
      case Kind::Set:
      case Kind::Reduce: return live_[instruction.subject] != 0;
      case Kind::Repeat: needed_[instruction.operands[0]] = 1; [[fallthrough]];
      case Kind::If:
      case Kind::For:
      case Kind::Lanes: return mark_body(instruction);
      default: return false;
    }
  }

  void set_live(std::int64_t local, bool is_live) {
    if ((live_[local] != 0) == is_live) return;
    live_[local] = static_cast<char>(is_live);
    flipped_.push_back(local);
  }

  /// The body may be skipped, so it can only add to the live locals. Undoing its flips takes time for what it
  /// touches, where a copy of them all would take time for the whole function.
  bool mark_body(const Instruction& instruction) {
    while (true) {
      const std::size_t before = flipped_.size();
      const bool any = mark(instruction.body);
      std::vector<std::int64_t> read;
      for (const std::int64_t local : std::span(flipped_).subspan(before)) {
        if (live_[local] != 0) read.push_back(local);
      }
      for (; flipped_.size() > before; flipped_.pop_back()) live_[flipped_.back()] ^= 1;
      for (const std::int64_t local : read) set_live(local, true);
      if (instruction.kind == Kind::If || flipped_.size() == before) return any;
    }
  }

  const Function& function_;
  std::vector<char> needed_;
  std::vector<char> live_;
  std::vector<std::int64_t> flipped_;  ///< The locals whose liveness has changed, in order
};

}  // namespace

void remove_dead_code(Function& function) {
  const Liveness liveness(function);
  for (std::vector<int>& region : function.regions) {
    std::erase_if(region, [&](int id) { return !liveness.needed(id); });
  }
}

}  // namespace orrery::ir
