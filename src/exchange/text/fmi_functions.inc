// The functions of FMI 2.0.5 for co-simulation, around the kernel.

namespace {

enum Status { kOk, kWarning, kDiscard, kError };

struct Callbacks {
  void (*logger)(void*, const char*, Status, const char*, const char*, ...);
  void* allocate;
  void* free;
  void (*step_finished)(void*, Status);
  void* environment;
};

/// The states of the standard's section 4.2.4, as bits.
enum Mode { kInstantiated = 1, kInitializing = 2, kStepping = 4, kTerminated = 8, kBroken = 16, kAnyMode = 31 };

/// By Status.
constexpr const char* kCategories[] = {"", "logStatusWarning", "logStatusDiscard", "logStatusError"};

std::string shown(double number) {
  char text[32];
  std::snprintf(text, sizeof text, "%g", number);
  return text;
}

/// The simulator's message for a run that has failed.
std::string failure_of(const double* m) {
  std::string where;
  Diagnosis diagnosis;
  if (m[kFault] > 0) {
    const Fault& fault = kFaults[static_cast<std::size_t>(m[kFault]) - 1];
    where = fault.where;
    diagnosis = {fault.message + (" at t = " + shown(m[fault.time])), fault.hint};
  } else {
    Integral culprit{"t", "", kTime, kTime, 1};
    double worst = -1;
    for (const Integral& state : kIntegrals) {
      for (std::size_t i = 0; i < state.size; ++i) {
        const double suspicion = suspicion_of(m[state.place + i], m[state.rate + i]);
        if (suspicion <= worst) continue;
        worst = suspicion;
        culprit = {state.name, state.where, state.place + i, state.rate + i, 1};
      }
    }
    where = culprit.where;
    const double value = m[culprit.place];
    const std::string when = "at t = " + shown(m[kTime]);
    diagnosis = m[kStatus] == kStepTooSmall && std::isfinite(value)
                    ? diagnose_stall(culprit.name, shown(value), when, kIsNamedRule)
                    : diagnose_blow_up(culprit.name, value, when);
  }
  return where + diagnosis.message + (diagnosis.hint.empty() ? "" : "\nhint: " + diagnosis.hint);
}

/// What fmi2GetFMUstate saves.
struct State {
  void reset() {
    memory.fill(0);
    initialise(memory.data());
    for (const Variable& variable : kVariables) memory[variable.place] = variable.start;
    outputs.fill(0);
    has_outputs = false;
    mode = kInstantiated;
    stop = std::numeric_limits<double>::infinity();
  }

  /// The instant at the communication point has yet to run, since its inputs may be set until the next step.
  std::array<double, kSize> memory;
  std::array<double, kOutputs> outputs;  ///< Of a trial of that instant
  bool has_outputs;
  Mode mode;
  double stop;
};

struct Unit {
  /// The message is a format for printf, in which `#` refers to variables.
  Status report(Status status, const std::string& text) const {
    if (callbacks.logger == nullptr || !is_logged[status]) return status;
    std::string message;
    for (const char c : text) message.append(c == '%' || c == '#' ? 2 : 1, c);
    callbacks.logger(callbacks.environment, name.c_str(), status, kCategories[status], message.c_str());
    return status;
  }

  Status break_down(const double* m) {
    state.mode = kBroken;
    return report(kError, failure_of(m));
  }

  Status update_outputs() {
    if (state.has_outputs || state.mode == kBroken) return kOk;
    trial = state.memory;
    double* const m = trial.data();
    if (!((m[kHasBegun] > 0 || start(m, kDefaultStep)) && visit_instant(m, true))) return break_down(m);
    for (std::size_t i = 0; i < kOutputs; ++i) state.outputs[i] = m[kVariables[kInputs + i].place];
    state.has_outputs = true;
    return kOk;
  }

  Status step(double time, double span) {
    double* const m = state.memory.data();
    if (!(span > 0) || std::isinf(span)) return report(kError, "a step must be positive and finite");
    // The importer's times may carry the rounding of a long sum, or of single precision.
    const double rounding = 1e-6 * std::max(std::abs(time), span);
    if (!(std::abs(time - m[kTime]) <= rounding))
      return report(kError, "a step from t = " + shown(time) + " cannot follow t = " + shown(m[kTime]));
    if (time + span > state.stop + rounding)
      return report(kError, "this step passes the stop time, t = " + shown(state.stop));
    if (time + span == time) return kOk;

    m[kTime] = time;
    state.has_outputs = false;
    if (!((m[kHasBegun] == 0 || visit_instant(m, true)) && start(m, span) && run(m))) return break_down(m);
    if (update_outputs() != kOk) return kError;
    for (std::size_t i = 0; i < kOutputs; ++i) {
      if (std::isfinite(state.outputs[i])) continue;
      return report(kWarning, "'" + (kVariables[kInputs + i].name + ("' is not finite at t = " + shown(m[kTime]))));
    }
    return kOk;
  }

  State state;
  std::array<double, kSize> trial;
  std::string name;
  Callbacks callbacks{};
  std::array<bool, 4> is_logged = {false, true, false, true};  ///< By Status
};

bool is_output(unsigned reference) { return reference >= kInputs && reference < kInputs + kOutputs; }

/// Runs the body of a function that is allowed in the given modes.
template <class Body>
Status checked(Unit* unit, int modes, const char* function, Body body) {
  if (unit == nullptr) return kError;
  try {
    if ((unit->state.mode & modes) != 0) return body();
    return unit->report(kError, function + std::string(" is not allowed in this state"));
  } catch (const std::bad_alloc&) {
    return kError;
  }
}

Status refused(Unit* unit, Status status, const char* function, const char* reason) {
  return checked(unit, kAnyMode, function, [&] { return unit->report(status, function + std::string(reason)); });
}

Status check_references(const Unit& unit, const unsigned* references, std::size_t count, const void* values) {
  if (count > 0 && (references == nullptr || values == nullptr)) return unit.report(kError, "an array is null");
  for (std::size_t i = 0; i < count; ++i) {
    if (references[i] >= std::size(kVariables))
      return unit.report(kError, "no variable has the value reference " + std::to_string(references[i]));
  }
  return kOk;
}

}  // namespace

#ifdef _WIN32
#define FMI extern "C" __declspec(dllexport)
#else
#define FMI extern "C" __attribute__((visibility("default")))
#endif

FMI const char* fmi2GetTypesPlatform() { return "default"; }
FMI const char* fmi2GetVersion() { return "2.0"; }

FMI Unit* fmi2Instantiate(const char* name, int type, const char* guid, const char*, const Callbacks* callbacks, int,
                          int is_logging) {
  constexpr int kCoSimulation = 1;
  Unit* unit = nullptr;
  try {
    unit = new Unit;
    if (callbacks != nullptr) unit->callbacks = *callbacks;
    unit->name = name != nullptr ? name : "";
    unit->is_logged[kDiscard] = is_logging != 0;
    unit->state.reset();
    if (unit->name.find_first_not_of(" \t\r\n") == std::string::npos) {
      unit->report(kError, "the instance needs a name");
    } else if (type != kCoSimulation) {
      unit->report(kError, "this unit is for co-simulation only");
    } else if (guid == nullptr || std::strcmp(guid, kGuid) != 0) {
      unit->report(kError, "the GUID must be " + std::string(kGuid) + ", so the description is another unit's");
    } else {
      return unit;
    }
  } catch (const std::bad_alloc&) {
  }
  delete unit;
  return nullptr;
}

FMI void fmi2FreeInstance(Unit* unit) { delete unit; }

FMI Status fmi2SetDebugLogging(Unit* unit, int is_on, std::size_t count, const char* const* categories) {
  return checked(unit, kAnyMode, __func__, [&] {
    if (count == 0) unit->is_logged.fill(is_on != 0);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string category = categories != nullptr && categories[i] != nullptr ? categories[i] : "";
      const auto found = std::find(kCategories + kWarning, std::end(kCategories), category);
      if (found == std::end(kCategories)) return unit->report(kError, "there is no log category '" + category + "'");
      unit->is_logged[found - kCategories] = is_on != 0;
    }
    return kOk;
  });
}

FMI Status fmi2SetupExperiment(Unit* unit, int has_tolerance, double tolerance, double start_time, int has_stop,
                            double stop) {
  return checked(unit, kInstantiated, __func__, [&] {
    if (!std::isfinite(start_time)) return unit->report(kError, "the start time must be finite");
    // Some importers call a tolerance of 0 defined.
    if (has_tolerance != 0 && tolerance > 0 && std::isfinite(tolerance)) unit->state.memory[kTolerance] = tolerance;
    unit->state.memory[kTime] = start_time;
    unit->state.stop = has_stop != 0 ? stop : std::numeric_limits<double>::infinity();
    return kOk;
  });
}

FMI Status fmi2EnterInitializationMode(Unit* unit) {
  return checked(unit, kInstantiated, __func__, [&] {
    unit->state.mode = kInitializing;
    return kOk;
  });
}

FMI Status fmi2ExitInitializationMode(Unit* unit) {
  return checked(unit, kInitializing, __func__, [&] {
    unit->state.mode = kStepping;
    return unit->update_outputs();
  });
}

FMI Status fmi2Terminate(Unit* unit) {
  return checked(unit, kStepping, __func__, [&] {
    unit->state.mode = kTerminated;
    return kOk;
  });
}

FMI Status fmi2Reset(Unit* unit) {
  return checked(unit, kAnyMode, __func__, [&] {
    unit->state.reset();
    return kOk;
  });
}

FMI Status fmi2GetReal(Unit* unit, const unsigned* references, std::size_t count, double* values) {
  return checked(unit, kAnyMode, __func__, [&] {
    if (check_references(*unit, references, count, values) != kOk) return kError;
    const State& state = unit->state;
    for (std::size_t i = 0; i < count; ++i) {
      const unsigned reference = references[i];
      if (!is_output(reference)) {
        values[i] = state.memory[kVariables[reference].place];
        continue;
      }
      if (state.mode == kInstantiated) return unit->report(kError, "outputs have no values before initialization");
      if (unit->update_outputs() != kOk) return kError;
      values[i] = state.outputs[reference - kInputs];
    }
    return kOk;
  });
}

FMI Status fmi2SetReal(Unit* unit, const unsigned* references, std::size_t count, const double* values) {
  return checked(unit, kInstantiated | kInitializing | kStepping, __func__, [&] {
    if (check_references(*unit, references, count, values) != kOk) return kError;
    if (std::any_of(references, references + count, is_output)) return unit->report(kError, "an output cannot be set");
    for (std::size_t i = 0; i < count; ++i) unit->state.memory[kVariables[references[i]].place] = values[i];
    unit->state.has_outputs = false;
    return kOk;
  });
}

FMI Status fmi2DoStep(Unit* unit, double time, double span, int) {
  return checked(unit, kStepping, __func__, [&] {
    const Status status = unit->step(time, span);
    const Callbacks& callbacks = unit->callbacks;
    if (status != kError && callbacks.step_finished != nullptr) callbacks.step_finished(callbacks.environment, status);
    return status;
  });
}

FMI Status fmi2GetFMUstate(Unit* unit, State** state) {
  return checked(unit, kAnyMode, __func__, [&] {
    if (state == nullptr) return unit->report(kError, "the place for the state is null");
    if (*state == nullptr) *state = new (std::nothrow) State;
    if (*state == nullptr) return unit->report(kError, "there is not enough memory");
    **state = unit->state;
    return kOk;
  });
}

FMI Status fmi2SetFMUstate(Unit* unit, const State* state) {
  return checked(unit, kAnyMode, __func__, [&] {
    if (state == nullptr) return unit->report(kError, "the state is null");
    unit->state = *state;
    return kOk;
  });
}

FMI Status fmi2FreeFMUstate(void*, State** state) {
  if (state != nullptr) delete std::exchange(*state, nullptr);
  return kOk;
}

#define FMI_NO_VARIABLES(name)                                                                           \
  FMI Status name(Unit* unit, const unsigned*, std::size_t count, const void*) {                        \
    return count == 0 ? kOk : refused(unit, kError, #name, ": all variables are real"); \
  }
FMI_NO_VARIABLES(fmi2GetInteger)
FMI_NO_VARIABLES(fmi2GetBoolean)
FMI_NO_VARIABLES(fmi2GetString)
FMI_NO_VARIABLES(fmi2SetInteger)
FMI_NO_VARIABLES(fmi2SetBoolean)
FMI_NO_VARIABLES(fmi2SetString)

// A status is only to be had after a step that is pending or discarded, and no step is either.
#define FMI_NO_STATUS(name)                                                             \
  FMI Status name(Unit* unit, int, void*) {                                            \
    return refused(unit, kDiscard, #name, " has nothing to tell"); \
  }
FMI_NO_STATUS(fmi2GetStatus)
FMI_NO_STATUS(fmi2GetRealStatus)
FMI_NO_STATUS(fmi2GetIntegerStatus)
FMI_NO_STATUS(fmi2GetBooleanStatus)
FMI_NO_STATUS(fmi2GetStringStatus)

#define FMI_UNSUPPORTED(name, ...) \
  FMI Status name(__VA_ARGS__) { return refused(unit, kError, #name, " is not supported"); }
FMI_UNSUPPORTED(fmi2CancelStep, Unit* unit)
FMI_UNSUPPORTED(fmi2SerializedFMUstateSize, Unit* unit, void*, std::size_t*)
FMI_UNSUPPORTED(fmi2SerializeFMUstate, Unit* unit, void*, char*, std::size_t)
FMI_UNSUPPORTED(fmi2DeSerializeFMUstate, Unit* unit, const char*, std::size_t, void**)
FMI_UNSUPPORTED(fmi2SetRealInputDerivatives, Unit* unit, const unsigned*, std::size_t, const int*, const double*)
FMI_UNSUPPORTED(fmi2GetRealOutputDerivatives, Unit* unit, const unsigned*, std::size_t, const int*, double*)
FMI_UNSUPPORTED(fmi2GetDirectionalDerivative, Unit* unit, const unsigned*, std::size_t, const unsigned*,
                std::size_t, const double*, double*)
