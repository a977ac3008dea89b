// The functions of FMI 2.0 for co-simulation, around `Block`. Value references count the inputs, then the
// outputs, then the parameters.

#include <new>

namespace {

enum Status { kOk = 0, kError = 3 };
using Logger = void (*)(void*, const char*, Status, const char*, const char*, ...);

struct Callbacks {
  Logger logger;
  void* allocate;
  void* free;
  void* step_finished;
  void* environment;
};

// The block runs at each communication point. That run is final only when the next step begins, since the
// inputs may be set until then.
struct Unit {
  Block block;
  std::array<double, kInputs + kOutputs> values{};
  bool has_stepped = false;
  bool has_outputs = false;
  Callbacks callbacks{};

  double* find(unsigned reference) {
    return reference < values.size() ? &values[reference] : parameter(block, reference - values.size());
  }

  Status fail(const char* message) const {
    if (callbacks.logger != nullptr) callbacks.logger(callbacks.environment, kName, kError, "error", message);
    return kError;
  }
};

}  // namespace

#define FMI extern "C" __attribute__((visibility("default")))
#define FMI_ACCEPTED(name) \
  FMI Status name(Unit*, ...) { return kOk; }
#define FMI_REFUSED(name) \
  FMI Status name(Unit* unit, ...) { return unit->fail(#name " is not supported"); }
#define FMI_NO_VARIABLES(name)                                          \
  FMI Status name(Unit* unit, const unsigned*, std::size_t count, void*) { \
    return count == 0 ? kOk : unit->fail("all variables are real");     \
  }

FMI const char* fmi2GetTypesPlatform() { return "default"; }
FMI const char* fmi2GetVersion() { return "2.0"; }

FMI Unit* fmi2Instantiate(const char*, int type, const char*, const char*, const Callbacks* callbacks, int, int) {
  constexpr int kCoSimulation = 1;
  Unit* unit = type == kCoSimulation ? new (std::nothrow) Unit : nullptr;
  if (unit != nullptr && callbacks != nullptr) unit->callbacks = *callbacks;
  return unit;
}

FMI void fmi2FreeInstance(Unit* unit) { delete unit; }

FMI Status fmi2SetupExperiment(Unit* unit, int, double, double start, int, double) {
  unit->block.reset(start);
  return kOk;
}

FMI Status fmi2Reset(Unit* unit) {
  const Callbacks callbacks = unit->callbacks;
  *unit = Unit();
  unit->callbacks = callbacks;
  return kOk;
}

FMI Status fmi2GetReal(Unit* unit, const unsigned* references, std::size_t count, double* values) {
  if (!unit->has_outputs) {
    Block trial = unit->block;
    if (!unit->has_stepped) trial.wait(kDefaultStep);
    trial.run(unit->values.data());
    unit->has_outputs = true;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const double* value = unit->find(references[i]);
    if (value == nullptr) return unit->fail("there is no such variable");
    values[i] = *value;
  }
  return kOk;
}

FMI Status fmi2SetReal(Unit* unit, const unsigned* references, std::size_t count, const double* values) {
  unit->has_outputs = false;
  for (std::size_t i = 0; i < count; ++i) {
    double* value = unit->find(references[i]);
    if (value == nullptr) return unit->fail("there is no such variable");
    *value = values[i];
  }
  return kOk;
}

FMI Status fmi2DoStep(Unit* unit, double, double step, int) {
  if (!(step > 0)) return unit->fail("a step must be positive");
  if (!unit->has_stepped) unit->block.wait(step);  // No time passes, but the first run needs a nominal period
  unit->block.run(unit->values.data());
  unit->block.wait(step);
  unit->has_stepped = true;
  unit->has_outputs = false;
  return kOk;
}

FMI Status fmi2GetFMUstate(Unit* unit, Unit** state) {
  if (*state == nullptr) *state = new (std::nothrow) Unit;
  if (*state == nullptr) return unit->fail("there is not enough memory");
  **state = *unit;
  return kOk;
}

FMI Status fmi2SetFMUstate(Unit* unit, const Unit* state) {
  *unit = *state;
  return kOk;
}

FMI Status fmi2FreeFMUstate(Unit*, Unit** state) {
  delete *state;
  *state = nullptr;
  return kOk;
}

FMI_ACCEPTED(fmi2SetDebugLogging)
FMI_ACCEPTED(fmi2EnterInitializationMode)
FMI_ACCEPTED(fmi2ExitInitializationMode)
FMI_ACCEPTED(fmi2Terminate)
FMI_NO_VARIABLES(fmi2GetInteger)
FMI_NO_VARIABLES(fmi2GetBoolean)
FMI_NO_VARIABLES(fmi2GetString)
FMI_NO_VARIABLES(fmi2SetInteger)
FMI_NO_VARIABLES(fmi2SetBoolean)
FMI_NO_VARIABLES(fmi2SetString)
FMI_REFUSED(fmi2SerializedFMUstateSize)
FMI_REFUSED(fmi2SerializeFMUstate)
FMI_REFUSED(fmi2DeSerializeFMUstate)
FMI_REFUSED(fmi2GetDirectionalDerivative)
FMI_REFUSED(fmi2SetRealInputDerivatives)
FMI_REFUSED(fmi2GetRealOutputDerivatives)
FMI_REFUSED(fmi2CancelStep)
FMI_REFUSED(fmi2GetStatus)
FMI_REFUSED(fmi2GetRealStatus)
FMI_REFUSED(fmi2GetIntegerStatus)
FMI_REFUSED(fmi2GetBooleanStatus)
FMI_REFUSED(fmi2GetStringStatus)
