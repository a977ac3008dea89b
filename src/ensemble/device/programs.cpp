#include "ensemble/device/programs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/opencl_code.hpp"
#include "implicit/unrolled.hpp"
#include "syntax/missing.hpp"

namespace orrery::embedded {
extern const std::string_view kMemberKernel;
extern const std::string_view kSupportKernels;
}  // namespace orrery::embedded

namespace orrery::ensemble {
namespace {

constexpr std::size_t kTile = Groups::kTile;

template <class Number>
std::string define(std::string_view name, Number value) {
  return fmt::format("#define {} {}\n", name, static_cast<std::size_t>(value));
}

std::string common_definitions() {
  using enum TileLayout::Reported;
  using Status = integrators::Status;
  return std::string(backend::kOpenclPrelude) + define("LANES", kTile) + define("IS_RETIRED", kIsRetired) +
         define("STATUS", kStatus) + define("TIME", kTime) + define("ROW", kRow) + define("STEPS", kSteps) +
         define("REJECTIONS", kRejections) + define("EVENTS", kEvents) + define("DIVISIONS", kDivisions) +
         define("REPORTED", kReported) + define("RUNNING", Status::Running) +
         define("FINISHED", Status::Finished) + define("WAITING", Status::Waiting) +
         define("NEEDS_IMPLICIT_STEP", Status::NeedsImplicitStep);
}

/// In terms of the names in member.cl. `lines` points at the work item's own lane, which the code takes for
/// lane 0.
std::string element_text(const backend::Element& element, const passes::Ensemble& ensemble,
                         const integrators::Kernel& kernel, const TileLayout& layout) {
  if (element.buffer == 0) {
    const auto variable = static_cast<int>(element.known_index.value() / std::int64_t{kTile});
    if (variable == kernel.controls.budget) return "budget";
    if (const auto number = layout.register_of(variable)) return fmt::format("s[{}]", *number);
    if (const auto line = layout.line_of(variable)) return fmt::format("lines[{}]", *line * kTile);
    return fmt::format("constants[{}]", variable);
  }
  const auto variable = static_cast<int>(element.buffer - 1);
  const std::string index = element.index + element.plus_lane;
  if (const auto line = layout.line_of(variable))
    return fmt::format("lines[{}ul + {}]", *line * kTile, index);
  const auto& probes = ensemble.probes;
  if (const auto probe = std::ranges::find(probes, variable, &passes::Probe::history); probe != probes.end())
    return fmt::format("lines[HISTORY({}) + {}]", probe - probes.begin(), index);
  const std::vector<int>& arrays = layout.shared_arrays();
  return fmt::format("arrays[starts[{}] + {}]", std::ranges::find(arrays, variable) - arrays.begin(), index);
}

}  // namespace

std::optional<std::string> obstacle_to_implicit_steps(const integrators::Kernel& kernel) {
  using implicit::UnrolledRosenbrock;
  if (UnrolledRosenbrock::suits_lanes(kernel)) return std::nullopt;
  if (!kernel.plan.named) return "a device cannot run the Adams and BDF rules";
  return "a device takes implicit steps only for a segment without recursion that is small, or sparse with "
         "up to 1,000 states";
}

void check_runs_on_device(const integrators::Kernel& kernel) {
  const model::Model& model = kernel.model;
  if (!model.delays.empty()) {
    throw syntax::Error(model.delays[0].where,
                        "a device cannot run `delayed`, whose history grows as it must",
                        "use `delay` or `tdelay`, which have an array of their own, or run on the processor");
  }
  if (!kernel.plan.implicit || kernel.plan.tableau != nullptr) return;
  if (const auto obstacle = obstacle_to_implicit_steps(kernel)) {
    throw syntax::Error(
        model.where, *obstacle,
        fmt::format("use irule {}, or run on the processor", kernel.plan.named ? "rk5" : "stiff"));
  }
}

std::string member_program(const passes::Ensemble& ensemble, const integrators::Kernel& kernel,
                           const TileLayout& layout, const implicit::SolverCode* solver) {
  std::string text = common_definitions() + define("REGISTERS", layout.registers()) +
                     define("SAVED_REGISTERS", layout.saved_registers()) +
                     define("PASSES", layout.register_of(kernel.controls.passes).value()) +
                     define("PROBES", ensemble.probes.size()) + define("IN_LOCKSTEP", kernel.plan.lockstep) +
                     define("TAKES_IMPLICIT_STEPS", solver != nullptr);
  if (const auto number = layout.register_of(kernel.model.signals.replica))
    text += define("REPLICA", *number);
  text +=
      fmt::format("#define HISTORY(probe) (({} + (probe) * rows) * LANES)\n", layout.first_history_line());

  text += "#define EACH_REGISTER(statement)";
  for (std::size_t i = 0; i < layout.registers(); ++i)
    text += fmt::format(" {{ enum {{ i = {} }}; statement; }}", i);

  ir::Module module = kernel.module;
  if (solver != nullptr) module.functions.push_back(solver->module.functions.at(0));
  text += '\n' + backend::opencl_library(module) + std::string(embedded::kMemberKernel);
  const auto element = [&](const backend::Element& place) {
    return element_text(place, ensemble, kernel, layout);
  };
  for (const ir::Function& function : module.functions) {
    const std::string call = function.name + "();";
    text.replace(text.rfind(call), call.size(), backend::opencl_statement(function, "0", element));
  }
  return text;
}

std::string support_program() {
  using enum model::Statistic;
  return common_definitions() + define("SUM", Sum) + define("MEAN", Mean) + define("VARIANCE", Variance) +
         define("MINIMUM", Minimum) + define("MAXIMUM", Maximum) + define("COVARIANCE", Covariance) +
         define("MISSING", syntax::kMissingBits) + std::string(embedded::kSupportKernels);
}

}  // namespace orrery::ensemble
