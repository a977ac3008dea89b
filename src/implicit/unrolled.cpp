#include "implicit/unrolled.hpp"

#include "implicit/ode_code.hpp"
#include "implicit/rosenbrock.hpp"
#include "implicit/tabled_system.hpp"
#include "implicit/unrolled_system.hpp"
#include "integrators/pieces.hpp"

namespace orrery::implicit {
namespace {

// Beyond these, the code would take longer to compile than most runs take.
constexpr std::size_t kMostStates = 32;
constexpr std::size_t kMostAlone = 5;      // Without lanes, a ScalarJacobian is nearly as quick
constexpr std::size_t kMostInArrays = 12;  // Each is taken to depend on all the others
constexpr std::size_t kHeaviestPass = 600;

/// A vector of lanes with more states would not stay in the cache.
constexpr std::size_t kMostInTables = 1000;

constexpr double kAttemptsPerCall = 64;

template <class System>
int emit_steps(SolverCode& code, System& system, const std::vector<ir::Storage>& storage, double attempts) {
  const std::size_t lanes = code.kernel().plan.lanes;
  ir::Builder builder("rosenbrock");
  builder.lanes(lanes, [&](const ir::Value& lane) {
    ir::Frame frame(builder, storage, lanes, lane);
    system.emit_in(frame);
    StiffnessDetector stiffness(system);
    Rosenbrock rosenbrock(system, stiffness);
    rosenbrock.take_steps(attempts);
    frame.save();
  });
  return code.add(builder.finish());
}

int emit_with_tables(SolverCode& code) {
  TabledSystem system(code);
  // Calls stay short, for progress and pauses.
  const double attempts = std::clamp(2000.0 / static_cast<double>(system.size()), 2.0, kAttemptsPerCall);
  return emit_steps(code, system, system.storage(), std::floor(attempts));
}

}  // namespace

bool UnrolledRosenbrock::suits(const integrators::Kernel& kernel) {
  std::size_t size = 0;
  std::size_t in_arrays = 0;
  for (const model::State& state : kernel.model.states) {
    size += length_of(state);
    in_arrays += state.size;
  }
  if (!kernel.plan.named || size > (kernel.plan.lanes > 1 ? kMostStates : kMostAlone) ||
      in_arrays > kMostInArrays)
    return false;
  const passes::Slices slices(kernel.model);
  return !slices.has_recursion && integrators::weight_of(slices.stage) <= kHeaviestPass;
}

int UnrolledRosenbrock::emit(SolverCode& code) {
  const integrators::Kernel& kernel = code.kernel();
  if (!suits(kernel)) return emit_with_tables(code);
  std::vector<ir::Storage> storage = kernel.storage;
  for (ir::Storage& variable : storage) variable.in_memory = false;
  UnrolledSystem system(code, storage);
  return emit_steps(code, system, storage, kAttemptsPerCall);
}

bool UnrolledRosenbrock::suits_lanes(const integrators::Kernel& kernel) {
  if (suits(kernel)) return true;
  if (!kernel.plan.named || kernel.plan.lanes == 1 || passes::Slices(kernel.model).has_recursion)
    return false;
  SolverCode trial(kernel);
  return ArraySystem(trial).size() <= kMostInTables && TabledSystem(trial).is_sparse();
}

UnrolledRosenbrock::UnrolledRosenbrock(const integrators::Kernel& kernel, const engines::Settings& settings,
                                       engines::Totals& totals)
    : code_(kernel), function_(emit(code_)), tiers_(code_.module, settings, totals) {}

void UnrolledRosenbrock::step(const integrators::Arena& arena, std::optional<SolverBuffers>& buffers,
                              double calls_left) {
  if (!buffers) buffers.emplace(code_);
  buffers->bind(arena);
  const backend::Executable& engine = tiers_.current();
  if (tiers_.is_final()) return engine.run(function_, buffers->data());
  const engines::Stopwatch stopwatch;
  engine.run(function_, buffers->data());
  tiers_.note(stopwatch.seconds(), calls_left * stopwatch.seconds());
}

}  // namespace orrery::implicit
