#include "implicit/rosenbrock.hpp"

#include "implicit/method.hpp"

namespace orrery::implicit {
namespace {

class HostRosenbrock : public Method {
 public:
  HostRosenbrock(HostSystem& system, StiffnessDetector<HostSystem>& stiffness) : driver_(system, stiffness) {}

  [[gnu::flatten]] void step() override { driver_.step(); }

 private:
  Rosenbrock<HostSystem> driver_;
};

}  // namespace

std::unique_ptr<Method> make_rosenbrock(HostSystem& system, StiffnessDetector<HostSystem>& stiffness) {
  return std::make_unique<HostRosenbrock>(system, stiffness);
}

}  // namespace orrery::implicit
