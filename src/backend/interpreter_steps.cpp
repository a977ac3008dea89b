#include "backend/interpreter_steps.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "ir/word.hpp"

#define ORRERY_CONTINUE return step[1].handler(step + 1, registers, machine)

namespace orrery::backend::steps {
namespace {

using ir::Op;
using ir::Word;

constexpr int kBlock = 4;

std::int64_t integer(double word) { return std::bit_cast<std::int64_t>(word); }

bool acts_on(const Step* step, const double* registers, int lane) {
  return step->c == ir::kNone || integer(registers[step->c + lane]) != 0;
}

/// Rounds the lanes up to whole blocks, so that the compiler needs no loop for a remainder.
template <class Compute>
[[gnu::always_inline]] inline void fill(double* result, const Machine& machine, Compute compute) {
  const std::int64_t lanes = machine.lanes;
  for (std::int64_t block = 0; block < lanes; block += kBlock) {
    std::array<double, kBlock> values{};
#pragma GCC unroll 1
    for (int i = 0; i < kBlock; ++i) values[i] = compute(block + i);
    std::ranges::copy(values, result + block);
  }
}

template <Op op>
ORRERY_STEP(apply) {
  registers[step->result] =
      ir::apply_leading<op, Word>(registers[step->a], registers[step->b], registers[step->c]).real();
  ORRERY_CONTINUE;
}

template <Op op>
ORRERY_STEP(apply_to_lanes) {
  const double* a = registers + step->a;
  const double* b = registers + step->b;
  const double* c = registers + step->c;
  fill(
      registers + step->result, machine, [=](std::int64_t i) __attribute__((always_inline)) {
        return ir::apply_leading<op, Word>(a[i], b[i], c[i]).real();
      });
  ORRERY_CONTINUE;
}

ORRERY_STEP(copy_lanes) {
  const double* source = registers + step->a;
  fill(registers + step->result, machine, [=](std::int64_t i) { return source[i]; });
  ORRERY_CONTINUE;
}

ORRERY_STEP(copy_masked) {
  const double* source = registers + step->a;
  const double* mask = registers + step->c;
  double* target = registers + step->result;
  fill(target, machine, [=](std::int64_t i) { return select(Word(mask[i]), source[i], target[i]).real(); });
  ORRERY_CONTINUE;
}

ORRERY_STEP(load) {
  registers[step->result] = machine.buffers[step->subject][integer(registers[step->a])];
  ORRERY_CONTINUE;
}

ORRERY_STEP(store) {
  machine.buffers[step->subject][integer(registers[step->a])] = registers[step->b];
  ORRERY_CONTINUE;
}

ORRERY_STEP(call_back) {
  auto* callback = reinterpret_cast<ir::Callback*>(machine.buffers[step->subject]);
  callback->function(callback);
  ORRERY_CONTINUE;
}

ORRERY_STEP(gather) {
  const double* buffer = machine.buffers[step->subject];
  for (int i = 0; i < machine.lanes; ++i) {
    registers[step->result + i] = acts_on(step, registers, i) ? buffer[integer(registers[step->a + i])] : 0;
  }
  ORRERY_CONTINUE;
}

ORRERY_STEP(scatter) {
  double* buffer = machine.buffers[step->subject];
  for (int i = 0; i < machine.lanes; ++i) {
    if (acts_on(step, registers, i)) buffer[integer(registers[step->a + i])] = registers[step->b + i];
  }
  ORRERY_CONTINUE;
}

ORRERY_STEP(load_run) {
  const double* buffer = machine.buffers[step->subject];
  const std::int64_t start = integer(registers[step->a]) + machine.position;
  const std::int64_t begin = step->begin - machine.position;
  const std::int64_t end = step->end - machine.position;
  fill(registers + step->result, machine,
       [=](std::int64_t i) { return i >= begin && i < end ? buffer[start + i] : 0; });
  ORRERY_CONTINUE;
}

ORRERY_STEP(store_run) {
  double* target = machine.buffers[step->subject] + (integer(registers[step->a]) + machine.position);
  const double* source = registers + step->b;
  const std::int64_t lanes = machine.lanes;
  if (step->c == ir::kNone) {
#pragma GCC ivdep
    for (std::int64_t i = 0; i < lanes; ++i) target[i] = source[i];
  } else {
    for (int i = 0; i < lanes; ++i) {
      if (acts_on(step, registers, i)) target[i] = source[i];
    }
  }
  ORRERY_CONTINUE;
}

std::int64_t true_lanes(const double* mask, const Machine& machine) {
  return std::count_if(mask, mask + machine.lanes, [](double word) { return integer(word) != 0; });
}

ORRERY_STEP(any) {
  registers[step->result] =
      Word::integer(true_lanes(registers + step->a, machine) > 0 ? ~ir::Int{0} : 0).real();
  ORRERY_CONTINUE;
}

ORRERY_STEP(share) {
  registers[step->result] =
      static_cast<double>(true_lanes(registers + step->a, machine)) / static_cast<double>(machine.lanes);
  ORRERY_CONTINUE;
}

template <Op op>
ORRERY_STEP(reduce) {
  double* partial = registers + step->result;
  for (int i = 0; i < machine.lanes; ++i) {
    double& total = partial[i % ir::kPartialSums];
    total = Word::apply<op>(Word(registers[step->a + i]), Word(total)).real();
  }
  ORRERY_CONTINUE;
}

template <Op op>
double combine(double* partial) {
  for (int half = ir::kPartialSums / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i)
      partial[i] = Word::apply<op>(Word(partial[i]), Word(partial[i + half])).real();
  }
  return partial[0];
}

Handler handler_for(Op op, bool varying) {
#define ORRERY_HANDLER(name, ...) \
  case Op::name: return varying ? apply_to_lanes<Op::name> : apply<Op::name>;
  switch (op) { ORRERY_OPERATIONS(ORRERY_HANDLER) }
  return nullptr;
}

}  // namespace

Handler handler_for(const ir::Instruction& instruction) {
  using Kind = ir::Instruction::Kind;
  const bool varying = instruction.varying;
  switch (instruction.kind) {
    case Kind::Apply: return handler_for(instruction.op, varying);
    case Kind::Get:
    case Kind::Set:
      if (instruction.mask != ir::kNone) return copy_masked;
      return varying ? copy_lanes : copy;
    case Kind::Load: return varying ? gather : load;
    case Kind::Store: return varying ? scatter : store;
    case Kind::LoadRun: return load_run;
    case Kind::StoreRun: return store_run;
    case Kind::CallBack: return call_back;
    case Kind::Any: return any;
    case Kind::Share: return share;
    case Kind::First: return copy;
    case Kind::Reduce: return instruction.op == Op::Add ? reduce<Op::Add> : reduce<Op::Max>;
    default: return nullptr;
  }
}

ORRERY_STEP(copy) {
  registers[step->result] = registers[step->a];
  ORRERY_CONTINUE;
}

ORRERY_STEP(broadcast) {
  fill(registers + step->result, machine,
       [value = registers[step->a]](std::int64_t /*lane*/) { return value; });
  ORRERY_CONTINUE;
}

const Step* jump(const Step* step, double* /*registers*/, Machine& /*machine*/) {
  return step + step->subject;
}

const Step* jump_if(const Step* step, double* registers, Machine& /*machine*/) {
  return integer(registers[step->a]) != 0 ? step + step->subject : step + 1;
}

ORRERY_STEP(jump_unless) {
  if (integer(registers[step->a]) == 0) return step + step->subject;
  ORRERY_CONTINUE;
}

ORRERY_STEP(next_pass) {
  const std::int64_t pass = integer(registers[step->result]) + 1;
  registers[step->result] = std::bit_cast<double>(pass);
  if (pass < step->end) return step + step->subject;
  ORRERY_CONTINUE;
}

ORRERY_STEP(first_group) {
  machine.position = 0;
  machine.lanes = std::min<std::int64_t>(kGroup, step->end);
  ORRERY_CONTINUE;
}

ORRERY_STEP(next_group) {
  machine.position += kGroup;
  machine.lanes = std::min<std::int64_t>(kGroup, step->end - machine.position);
  if (machine.lanes > 0) return step + step->subject;
  ORRERY_CONTINUE;
}

ORRERY_STEP(number_lanes) {
  fill(registers + step->result, machine,
       [first = machine.position](std::int64_t i) { return std::bit_cast<double>(first + i); });
  ORRERY_CONTINUE;
}

ORRERY_STEP(start_sum) {
  std::fill_n(registers + step->result, ir::kPartialSums, 0.0);
  ORRERY_CONTINUE;
}

ORRERY_STEP(start_maximum) {
  std::fill_n(registers + step->result, ir::kPartialSums, -std::numeric_limits<double>::infinity());
  ORRERY_CONTINUE;
}

ORRERY_STEP(finish_sum) {
  registers[step->result] = combine<Op::Add>(registers + step->a);
  ORRERY_CONTINUE;
}

ORRERY_STEP(finish_maximum) {
  registers[step->result] = combine<Op::Max>(registers + step->a);
  ORRERY_CONTINUE;
}

const Step* leave(const Step* /*step*/, double* /*registers*/, Machine& /*machine*/) { return nullptr; }

}  // namespace orrery::backend::steps
