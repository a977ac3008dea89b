#pragma once

#include <optional>

#include "document.hpp"

namespace orrery::sbml {

/// libSBML flattens by replacing names in formulas. It heeds neither their scope, nor `rateOf`, nor a model's
/// own conversion factor. While this lives, each instance of a submodel is rewritten so that it comes
/// through.
class Instances {
 public:
  explicit Instances(Model& main);
  Instances(const Instances&) = delete;
  Instances& operator=(const Instances&) = delete;
  ~Instances();

  /// Throws if an instance was refused.
  void check() const;
  /// Undoes the rewriting.
  static void restore(Model& flat);

 private:
  static int on_instance(Model* instance, SBMLErrorLog* log, void* self);
  void protect(Model& instance);
  void protect(FunctionDefinition& function, bool has_own_time);
  void protect(KineticLaw& law);
  std::string marked(const std::string& id);

  std::optional<Refusal> refusal_;
  int marks_ = 0;
};

}  // namespace orrery::sbml
