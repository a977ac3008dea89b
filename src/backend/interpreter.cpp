#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "backend/executable.hpp"
#include "backend/interpreter_steps.hpp"

namespace orrery::backend {
namespace {

using ir::Instruction;
using ir::kNone;
using steps::Step;
using Kind = Instruction::Kind;

/// A function as steps. Its registers start with its constants.
struct Routine {
  std::vector<Step> steps;
  std::vector<double> constants;
  std::size_t registers = 0;
};

/// Turns a function, with those that it calls, into a Routine.
class Translator {
 public:
  Translator(const ir::Module& module, const ir::Function& function, Routine& routine)
      : module_(module),
        function_(function),
        routine_(routine),
        places_(function.instructions.size(), kNone),
        last_uses_(function.instructions.size(), kNone),
        homes_(function.instructions.size(), kNone),
        owned_(function.instructions.size()) {
    for (const ir::LocalType& local : function.locals) locals_.push_back(allocate(local.varying));
    std::vector<int> current(function.regions.size());
    find_last_uses(0, current);
    translate(0);
  }

  /// Gives each constant of a function, and of those that it calls, one of the first registers.
  static void place_constants(const ir::Module& module, const ir::Function& caller, Routine& routine) {
    routine.constants = {0.0};
    for (std::vector<const ir::Function*> open = {&caller}; !open.empty();) {
      const ir::Function& function = *open.back();
      open.pop_back();
      for (const Instruction& instruction : function.instructions) {
        if (instruction.kind == Kind::Call) open.push_back(&module.functions[instruction.subject]);
        if (instruction.kind == Kind::Constant)
          routine.constants.push_back(std::bit_cast<double>(instruction.subject));
      }
    }
    std::ranges::sort(routine.constants, {}, bits_of);
    const auto repeats = std::ranges::unique(routine.constants, {}, bits_of);
    routine.constants.erase(repeats.begin(), repeats.end());
    routine.registers = routine.constants.size();
  }

 private:
  // Without tail calls, as in a debug build, each step of a straight run deepens the stack.
  static constexpr std::size_t kLongestRun = 256;

  static std::int64_t bits_of(double number) { return std::bit_cast<std::int64_t>(number); }

  /// A value's last use is the last instruction of its own region that reads it, or holds one that does.
  void find_last_uses(int region, std::vector<int>& current) {
    for (const int id : function_.regions[region]) {
      const Instruction& instruction = function_.instructions[id];
      current[region] = id;
      homes_[id] = region;
      if (instruction.body != kNone) find_last_uses(instruction.body, current);
      if (instruction.kind == Kind::Repeat) current[instruction.body] = kNone;
      instruction.for_each_input([&](int input) { last_uses_[input] = current[homes_[input]]; });
    }
  }

  int allocate(bool varying) {
    if (varying && !spare_.empty()) {
      const int place = spare_.back();
      spare_.pop_back();
      return place;
    }
    const std::size_t alignment = varying ? ir::kPartialSums : 1;
    const std::size_t place = (routine_.registers + alignment - 1) / alignment * alignment;
    routine_.registers = place + (varying ? steps::kGroup : 1);
    return static_cast<int>(place);
  }

  int emit(const Step& step) {
    if (routine_.steps.size() % kLongestRun == kLongestRun - 1) {
      routine_.steps.push_back({.handler = steps::jump, .subject = 1});
    }
    routine_.steps.push_back(step);
    return here() - 1;
  }

  [[nodiscard]] int here() const { return static_cast<int>(routine_.steps.size()); }

  void jump_back(int target, const Step& step) {
    const int from = emit(step);
    routine_.steps[from].subject = target - from;
  }

  /// The register of a value, spread over the lanes if they need it.
  int operand(int id, bool as_lanes) {
    if (id == kNone) return 0;
    if (!as_lanes || function_.instructions[id].varying) return places_[id];
    temporaries_.push_back(allocate(true));
    emit({.handler = steps::broadcast, .result = temporaries_.back(), .a = places_[id]});
    return temporaries_.back();
  }

  /// Whether a Get may stand for its local, because that is not set again before the value's last use.
  [[nodiscard]] bool may_alias(const std::vector<int>& region, std::size_t position) const {
    const int get = region[position];
    bool is_set = false;
    const auto check = [&](int /*id*/, const Instruction& instruction) {
      is_set = is_set || ((instruction.kind == Kind::Set || instruction.kind == Kind::Reduce) &&
                          instruction.subject == function_.instructions[get].subject);
    };
    while (++position < region.size() && !is_set) {
      const Instruction& instruction = function_.instructions[region[position]];
      if (instruction.body != kNone) function_.walk(instruction.body, check);
      if (region[position] == last_uses_[get]) break;
      check(0, instruction);
    }
    return !is_set;
  }

  void translate(int region) {
    const std::vector<int>& ids = function_.regions[region];
    std::multimap<int, int> expiring;
    for (std::size_t position = 0; position < ids.size(); ++position) {
      const int id = ids[position];
      const Instruction& instruction = function_.instructions[id];
      if (instruction.kind == Kind::Constant) {
        places_[id] = constant(instruction.subject);
      } else if (instruction.kind == Kind::Get && may_alias(ids, position)) {
        places_[id] = locals_[instruction.subject];
      } else if (instruction.body != kNone) {
        translate_control(id, instruction);
      } else if (instruction.kind == Kind::Call) {
        const Translator callee(module_, module_.functions[instruction.subject], routine_);
      } else {
        translate_step(id, instruction);
      }
      if (owned_[id] != 0) expiring.emplace(last_uses_[id], places_[id]);
      const auto [first, last] = expiring.equal_range(id);
      for (auto entry = first; entry != last; ++entry) spare_.push_back(entry->second);
    }
  }

  [[nodiscard]] int constant(std::int64_t bits) const {
    return static_cast<int>(std::ranges::lower_bound(routine_.constants, bits, {}, bits_of) -
                            routine_.constants.begin());
  }

  void translate_step(int id, const Instruction& instruction) {
    const bool is_run = instruction.kind == Kind::LoadRun || instruction.kind == Kind::StoreRun;
    const bool varying = instruction.varying;
    Step step{.handler = steps::handler_for(instruction),
              .a = operand(instruction.operands[0], varying && !is_run),
              .b = instruction.kind == Kind::LoadRun ? 0 : operand(instruction.operands[1], varying),
              .subject = static_cast<std::int32_t>(instruction.subject),
              .begin = instruction.begin,
              .end = instruction.end};
    if (instruction.kind == Kind::Apply) step.c = operand(instruction.operands[2], varying);
    if (instruction.mask != kNone) step.c = operand(instruction.mask, true);

    if (instruction.kind == Kind::Get) step.a = locals_[instruction.subject];
    if (instruction.kind == Kind::Set) {
      step.result = locals_[instruction.subject];
    } else if (instruction.kind == Kind::Reduce) {
      step.result = places_[id];
    } else if (instruction.kind != Kind::Store && instruction.kind != Kind::StoreRun) {
      step.result = places_[id] = allocate(varying);
      owned_[id] = static_cast<char>(varying);
    }
    emit(step);
    spare_.insert(spare_.end(), temporaries_.begin(), temporaries_.end());
    temporaries_.clear();
  }

  void translate_control(int id, const Instruction& instruction) {
    if (instruction.kind == Kind::Lanes) {
      translate_lanes(id, instruction);
    } else if (instruction.kind == Kind::If) {
      const int test = emit({.handler = steps::jump_unless, .a = places_[instruction.operands[0]]});
      translate(instruction.body);
      routine_.steps[test].subject = here() - test;
    } else if (instruction.kind == Kind::For) {
      places_[id] = allocate(false);
      emit({.handler = steps::copy, .result = places_[id], .a = constant(0)});
      const int start = here();
      translate(instruction.body);
      jump_back(start, {.handler = steps::next_pass, .result = places_[id], .end = instruction.end});
    } else {
      const int start = here();
      translate(instruction.body);
      jump_back(start, {.handler = steps::jump_if, .a = places_[instruction.operands[0]]});
    }
  }

  void translate_lanes(int id, const Instruction& loop) {
    std::vector<int> reductions;
    bool reads_lane = false;
    function_.walk(loop.body, [&](int inner, const Instruction& instruction) {
      if (instruction.kind == Kind::Reduce) reductions.push_back(inner);
      if (instruction.kind == Kind::LoadRun) return;
      instruction.for_each_input([&](int input) { reads_lane = reads_lane || input == id; });
    });
    for (const int reduction : reductions) {
      const bool is_sum = function_.instructions[reduction].op == ir::Op::Add;
      places_[reduction] = allocate(true);
      emit({.handler = is_sum ? steps::start_sum : steps::start_maximum, .result = places_[reduction]});
    }
    emit({.handler = steps::first_group, .end = loop.end});
    const int start = here();
    places_[id] = allocate(true);
    if (reads_lane) emit({.handler = steps::number_lanes, .result = places_[id]});
    translate(loop.body);
    if (loop.end > steps::kGroup) jump_back(start, {.handler = steps::next_group, .end = loop.end});
    spare_.push_back(places_[id]);
    for (const int reduction : reductions) {
      const Instruction& instruction = function_.instructions[reduction];
      emit({.handler = instruction.op == ir::Op::Add ? steps::finish_sum : steps::finish_maximum,
            .result = locals_[instruction.subject],
            .a = places_[reduction]});
      spare_.push_back(places_[reduction]);
    }
  }

  const ir::Module& module_;
  const ir::Function& function_;
  Routine& routine_;
  std::vector<int> places_;
  std::vector<int> last_uses_;
  std::vector<int> homes_;
  std::vector<char> owned_;  ///< Whether a value has varying registers to give back
  std::vector<int> locals_;
  std::vector<int> spare_;
  std::vector<int> temporaries_;
};

class Interpreter : public Executable {
 public:
  explicit Interpreter(const ir::Module& module) : routines_(module.functions.size()) {
    for (std::size_t i = 0; i < routines_.size(); ++i) {
      Translator::place_constants(module, module.functions[i], routines_[i]);
      const Translator translator(module, module.functions[i], routines_[i]);
      routines_[i].steps.push_back({.handler = steps::leave});
    }
  }

  void run(int function, double* const* buffers) const override {
    const Routine& routine = routines_[function];
    // A callback may run other code, which then finds no registers to share.
    thread_local std::vector<double> spare;
    std::vector<double> registers = std::move(spare);
    // Operands that a step does not have are read all the same, from the first register on.
    if (registers.size() < routine.registers + steps::kGroup)
      registers.resize(routine.registers + steps::kGroup);
    double* const first = registers.data();
    std::ranges::copy(routine.constants, first);
    steps::Machine machine{.buffers = buffers};
    for (const Step* step = routine.steps.data(); step != nullptr;)
      step = step->handler(step, first, machine);
    spare = std::move(registers);
  }

 private:
  std::vector<Routine> routines_;
};

}  // namespace

std::unique_ptr<Executable> interpret(const ir::Module& module) {
  return std::make_unique<Interpreter>(module);
}

}  // namespace orrery::backend
