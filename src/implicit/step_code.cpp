#include "implicit/step_code.hpp"

#include "implicit/looped_system.hpp"
#include "implicit/rosenbrock.hpp"
#include "implicit/unrolled.hpp"

namespace orrery::implicit {
namespace {

/// Having no Newton iteration, Rosenbrock steps drift along a sliding surface by far more than the tolerance.
/// So in a slide they get a thousandth of it, as far as rounding allows.
void tighten_in_slides(ir::Frame& frame, const integrators::Kernel& kernel, const ir::Builder::Body& step) {
  const integrators::Controls& c = kernel.controls;
  const ir::Value relative = frame.get(c.relative_tolerance);
  const ir::Value absolute = frame.get(c.absolute_tolerance);
  frame.builder().when(frame.get(kernel.model.signals.sliding) > 0.0, [&] {
    const ir::Value factor = clamp(1e-13 / relative, 1e-3, 1.0);
    frame.set(c.relative_tolerance, factor * relative);
    frame.set(c.absolute_tolerance, factor * absolute);
  });
  step();
  frame.set(c.relative_tolerance, relative);
  frame.set(c.absolute_tolerance, absolute);
}

}  // namespace

SolverCode make_step_code(const integrators::Kernel& kernel) {
  SolverCode code(kernel);
  code.module.functions.resize(kImplicitStep + 1);
  ir::Builder builder("implicit_step");
  if (UnrolledRosenbrock::suits(kernel)) builder.call(UnrolledRosenbrock::emit(code));

  // For the steps that the unrolled code leaves, or all of them.
  LoopedSystem system(code);
  ir::Frame frame(builder, system.storage());
  system.emit_in(frame);
  StiffnessDetector stiffness(system);
  Rosenbrock rosenbrock(system, stiffness);
  tighten_in_slides(frame, kernel, [&] { rosenbrock.step(); });
  code.module.functions[kImplicitStep] = builder.finish();
  return code;
}

}  // namespace orrery::implicit
