#include "ensemble/device/tile_layout.hpp"

#include <algorithm>
#include <set>

namespace orrery::ensemble {
namespace {

/// Those that a module stores, and perhaps those that it loads, in the layout of ir::Frame.
std::set<int> variables_of(const ir::Module& module, bool with_loads = true) {
  using enum ir::Instruction::Kind;
  std::set<int> variables;
  for (const ir::Function& function : module.functions) {
    function.walk(0, [&](int /*id*/, const ir::Instruction& access) {
      const bool is_load = access.kind == Load || access.kind == LoadRun;
      if (!(is_load && with_loads) && access.kind != Store && access.kind != StoreRun) return;
      const std::int64_t index = function.instructions[access.operands[0]].subject;
      variables.insert(
          static_cast<int>(access.subject > 0 ? access.subject - 1 : index / std::int64_t{Groups::kTile}));
    });
  }
  return variables;
}

std::optional<std::size_t> found_in(const std::map<int, std::size_t>& places, int variable) {
  const auto found = places.find(variable);
  return found != places.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

TileLayout::TileLayout(const passes::Ensemble& ensemble, const integrators::Kernel& kernel,
                       const MemberStore& members, const implicit::SolverCode* solver) {
  const integrators::Controls& c = kernel.controls;
  const std::set<int> stepped = variables_of(kernel.module);
  std::set<int> used = solver != nullptr ? variables_of(solver->module) : std::set<int>();
  used.insert(stepped.begin(), stepped.end());
  // The host may have to take an implicit step, with variables of which this code knows nothing.
  for (const MemberStore::Entry& entry : members.entries()) {
    if (kernel.plan.implicit && !kernel.model.packed.contains(entry.variable)) used.insert(entry.variable);
  }
  for (const passes::Probe& probe : ensemble.probes) used.erase(probe.history);

  const std::set<int> workspace = solver != nullptr ? variables_of(solver->module, false) : std::set<int>();
  std::vector<int> lasting;
  std::vector<int> scratch;
  std::vector<int> cold;
  std::vector<Part> arrays;
  for (const int variable : used) {
    if (variable >= std::ssize(kernel.storage)) {
      const std::size_t size = solver->buffers[variable - kernel.storage.size()].size;
      workspace.contains(variable)
          ? arrays.push_back({variable, 0, (size + Groups::kTile - 1) / Groups::kTile})
          : shared_arrays_.push_back(variable);
    } else if (const ir::Storage& storage = kernel.storage[variable]; storage.size > 0) {
      storage.per_lane ? arrays.push_back({variable, 0, storage.size}) : shared_arrays_.push_back(variable);
    } else if (storage.scratch || variable == c.passes || variable == c.busy_passes) {
      scratch.push_back(variable);
    } else if (storage.per_lane || storage.written) {
      (stepped.contains(variable) || !storage.written ? lasting : cold).push_back(variable);
    }
  }

  for (const int variable : {ir::kNone, c.status, kernel.model.signals.time, ensemble.row, c.steps,
                             c.rejections, c.events, c.divisions})
    add_register(variable, true);
  for (const passes::Probe& probe : ensemble.probes) add_register(probe.latest, true);
  for (const int variable : lasting) add_register(variable, true);
  saved_registers_ = register_count_;
  for (const int variable : scratch) add_register(variable, false);
  for (const int variable : cold) add_part(variable, 1);
  scalar_lines_ = lines_;
  for (const Part& array : arrays) add_part(array.variable, array.size);
  for (const auto& [variable, access] : kernel.model.packed)
    first_lines_[variable] = first_lines_.at(access.variable) + access.offset;
}

void TileLayout::add_part(int variable, std::size_t size) {
  if (variable != ir::kNone && !first_lines_.try_emplace(variable, lines_).second) return;
  parts_.push_back({variable, lines_, size});
  lines_ += size;
}

void TileLayout::add_register(int variable, bool is_saved) {
  if (variable != ir::kNone && !registers_.try_emplace(variable, register_count_).second) return;
  ++register_count_;
  if (is_saved) add_part(variable, 1);
}

std::optional<std::size_t> TileLayout::register_of(int variable) const {
  return found_in(registers_, variable);
}

std::optional<std::size_t> TileLayout::line_of(int variable) const {
  return found_in(first_lines_, variable);
}

}  // namespace orrery::ensemble
