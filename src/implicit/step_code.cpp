#include "implicit/step_code.hpp"

#include "implicit/looped_system.hpp"
#include "implicit/rosenbrock.hpp"
#include "implicit/unrolled.hpp"

namespace orrery::implicit {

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
  rosenbrock.step();
  code.module.functions[kImplicitStep] = builder.finish();
  return code;
}

}  // namespace orrery::implicit
