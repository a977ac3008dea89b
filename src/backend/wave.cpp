#include "backend/wave.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "backend/lane_plan.hpp"

namespace orrery::backend {
namespace {

using ir::Instruction;
using Kind = Instruction::Kind;

constexpr std::int64_t kFewestLanes = 4 * kWaveStrip;
constexpr std::int64_t kMostSweeps = 128;

/// Takes in one instruction after another, for as long as they form a wave.
class Dependences {
 public:
  explicit Dependences(const ir::Function& function) : function_(function) {}

  /// For an instruction of the wave's own region. Its scalar code runs once, before any loop.
  bool admit(const Instruction& instruction) {
    switch (instruction.kind) {
      case Kind::Constant:
      case Kind::Apply: return true;
      case Kind::Get: return !assigned_.contains(instruction.subject);
      case Kind::Set:
        return !assigned_.contains(instruction.subject) && !inherited_.contains(instruction.subject);
      case Kind::Lanes:
      case Kind::For: {
        std::set<std::int64_t> defined;
        return admit_within(instruction, 1, defined, false) && is_repeatable() &&
               (!is_ring_ || may_go_round());
      }
      default: return false;
    }
  }

  [[nodiscard]] Wave wave(std::size_t instructions) const {
    Wave wave{.instructions = instructions, .lanes = lanes_, .sweeps = sweeps_, .is_ring = is_ring_};
    const std::int64_t gap = is_ring_ ? wave.circumference() - lanes_ : 0;
    wave.lag = (distance_ + gap + kWaveGrain - 1) / kWaveGrain * kWaveGrain;
    return wave;
  }

 private:
  struct Range {
    std::int64_t lowest = std::numeric_limits<std::int32_t>::max();
    std::int64_t highest = std::numeric_limits<std::int32_t>::min();
  };

  struct Reach {
    Range touched;
    Range written;
  };

  /// `defined` has the locals that this strip is sure to have set.
  bool admit_within(const Instruction& instruction, std::int64_t passes, std::set<std::int64_t>& defined,
                    bool is_in_lanes) {
    switch (instruction.kind) {
      case Kind::Constant:
      case Kind::Apply: return true;
      case Kind::Get:
        if (!defined.contains(instruction.subject)) inherited_.insert(instruction.subject);
        return true;
      case Kind::Set:
        defined.insert(instruction.subject);
        assigned_.insert(instruction.subject);
        return true;
      case Kind::Reduce:
        assigned_.insert(instruction.subject);
        reduces_ = true;
        return passes == 1;
      case Kind::Load: scattered_.insert(instruction.subject); return true;
      case Kind::LoadRun:
      case Kind::StoreRun: return admit_run(instruction);
      case Kind::Lanes:
        if (lanes_ == 0) lanes_ = instruction.end;
        sweeps_ += passes;
        if (instruction.end != lanes_ || lanes_ < kFewestLanes || sweeps_ > kMostSweeps) return false;
        break;
      case Kind::For:
        passes *= std::min(instruction.end, kMostSweeps + 1);
        if (is_in_lanes || passes > kMostSweeps) return false;
        break;
      case Kind::If: break;
      default: return false;
    }
    std::set<std::int64_t> inner = defined;
    return std::ranges::all_of(function_.regions[instruction.body], [&](int id) {
      return admit_within(function_.instructions[id], passes, inner,
                          is_in_lanes || instruction.kind == Kind::Lanes);
    });
  }

  bool admit_run(const Instruction& instruction) {
    const Instruction& offset = function_.instructions[instruction.operands[0]];
    if (offset.kind != Kind::Constant) {
      scattered_.insert(instruction.subject);
      return instruction.kind == Kind::LoadRun;
    }
    std::int64_t shift = offset.subject;
    if (is_edge_load(instruction, lanes_) && 2 * std::abs(shift) > lanes_) {
      shift += shift > 0 ? -lanes_ : lanes_;
      is_ring_ = true;
    }
    const auto widen = [&](Range& range) {
      range = {std::min(range.lowest, shift), std::max(range.highest, shift)};
    };
    auto& [touched, written] = reaches_[instruction.subject];
    widen(touched);
    if (instruction.kind == Kind::StoreRun) {
      widen(written);
      stored_.insert(instruction.subject);
    }
    if (stored_.contains(instruction.subject))
      distance_ = std::max({distance_, touched.highest - written.lowest, written.highest - touched.lowest});
    return distance_ <= lanes_ / 16;
  }

  /// Going round would change the order of a sum.
  [[nodiscard]] bool may_go_round() const {
    return (!reduces_ || function_.window != ir::kNone) && wave(0).lag * sweeps_ <= lanes_;
  }

  /// Whether each strip finds the same scalars and tables.
  [[nodiscard]] bool is_repeatable() const {
    return std::ranges::none_of(inherited_, [&](std::int64_t local) { return assigned_.contains(local); }) &&
           std::ranges::none_of(scattered_, [&](std::int64_t buffer) { return stored_.contains(buffer); });
  }

  const ir::Function& function_;
  std::map<std::int64_t, Reach> reaches_;  ///< By buffer
  std::set<std::int64_t> stored_;
  std::set<std::int64_t> scattered_;  ///< The buffers that are read at no fixed distance from the lane
  std::set<std::int64_t> assigned_;
  std::set<std::int64_t> inherited_;  ///< The locals whose value may come from before the strip
  std::int64_t lanes_ = 0;
  std::int64_t distance_ = 0;
  std::int64_t sweeps_ = 0;
  bool is_ring_ = false;
  bool reduces_ = false;
};

}  // namespace

Wave find_wave(const ir::Function& function, std::span<const int> ids) {
  const Kind first = function.instructions[ids[0]].kind;
  if (first != Kind::Lanes && first != Kind::For) return {};
  Dependences dependences(function);
  Wave wave;
  for (std::size_t i = 0; i < ids.size() && dependences.admit(function.instructions[ids[i]]); ++i) {
    if (function.instructions[ids[i]].body == ir::kNone) continue;
    // A For without lanes would gain nothing from running for each strip.
    const Wave longer = dependences.wave(i + 1);
    if (longer.sweeps == wave.sweeps) break;
    wave = longer;
  }
  return wave.sweeps > 1 ? wave : Wave();
}

std::optional<Wave> windowed_wave(const ir::Function& function) {
  if (function.window == ir::kNone) return std::nullopt;
  const std::vector<int>& ids = function.regions[0];
  const auto acts = [&](int id) {
    const Instruction& instruction = function.instructions[id];
    return instruction.kind >= Kind::Reduce ||
           (instruction.kind == Kind::Store && instruction.subject != function.window);
  };
  const std::span<const int> rest(std::ranges::find_if(ids, acts), ids.end());
  const Wave wave = rest.empty() ? Wave() : find_wave(function, rest);
  if (wave.instructions == 0 || std::ranges::any_of(rest.subspan(wave.instructions), acts))
    return std::nullopt;
  return wave;
}

}  // namespace orrery::backend
