#include "integrators/stage_memory.hpp"

#include <algorithm>
#include <set>

#include "model/formulas.hpp"

namespace orrery::integrators {
namespace {

/// Those, other than states, whose value may outlast an evaluation: they are read before they are assigned,
/// or may be skipped.
std::set<int> lasting_variables(const model::Model& model, const passes::Slice& stage) {
  std::set<int> lasting;
  std::vector<char> is_read(model.variables.size());
  for (const ir::Assignment* equation : stage) {
    equation->for_each_read([&](const ir::Node& node) { is_read[node.access.variable] = 1; });
    if (is_read[equation->variable()] != 0 || !equation->guard.is_true() ||
        !equation->target->operands.empty())
      lasting.insert(equation->variable());
  }
  for (const model::State& state : model.states) lasting.erase(state.variable);
  return lasting;
}

/// A normal number that depends on `seed` and `node` alone.
Value normal_at(const Value& seed, const Value& node) {
  namespace formulas = model::formulas;
  constexpr auto kGenerator = model::Generator::SplitMix;
  const model::Jump draw = model::Jump::over(kGenerator, 1);
  const Value state =
      int_add(formulas::mix(bits(seed)), int_times(to_int(node), Value::integer(2 * draw.offset)));
  return formulas::normal(formulas::uniform(kGenerator, state),
                          formulas::uniform(kGenerator, formulas::jumped(state, draw)));
}

}  // namespace

bool can_divide_in_lockstep(const model::Model& model) {
  const auto is_own = [&](int variable) { return model.variables[variable].per_lane; };
  return std::ranges::all_of(model.states, is_own, &model::State::variable) &&
         std::ranges::all_of(lasting_variables(model, passes::Slices(model).stage), is_own);
}

StageMemory::StageMemory(Emitter& emitter) : e_(emitter) {
  std::set<int> lasting = lasting_variables(e_.model, e_.slices.stage);
  if (e_.slices.is_pure) lasting.clear();
  for (const int variable : lasting) {
    at_finish_.push_back(copy_of(variable));
    if (e_.slices.recursive[variable] == 0) continue;
    at_start_.push_back(copy_of(variable));
    first_results_.push_back(copy_of(variable));
  }
  for (const int noise : e_.model.noises) {
    if (e_.kernel.storage[noise].written) noises_.push_back(copy_of(noise));
  }
}

StageMemory::Copy StageMemory::copy_of(int variable) {
  const ir::Storage original = e_.kernel.storage[variable];
  const int copy = e_.data(Emitter::Lifetime::Scratch, original.size);
  e_.model.variables[copy].per_lane = e_.kernel.storage[copy].per_lane = original.per_lane;
  return {variable, copy};
}

void StageMemory::assign(int from, int to) const {
  e_.code().lanes(std::max<std::size_t>(e_.kernel.storage[from].size, 1),
                  [&](const Value& i) { e_.frame->set(to, e_.frame->get(from, i), i); });
}

void StageMemory::note_start() const {
  for (const auto [original, copy] : at_start_) assign(original, copy);
}

void StageMemory::note_finish() const {
  for (const auto [original, copy] : at_finish_) assign(original, copy);
  for (const auto [original, copy] : noises_) assign(original, copy);
}

void StageMemory::rewind() const {
  for (const auto [original, copy] : at_start_) assign(copy, original);
}

void StageMemory::return_to_finish() const {
  for (const auto [original, copy] : at_finish_) assign(copy, original);
}

void StageMemory::note_first_result() const {
  for (const auto [original, copy] : first_results_) assign(original, copy);
}

void StageMemory::keep_what_has_settled() const {
  ir::Frame& frame = *e_.frame;
  for (std::size_t j = 0; j < at_start_.size(); ++j) {
    const Copy kept = at_start_[j];
    if (kept.original == e_.signals.stream) continue;
    e_.code().lanes(std::max<std::size_t>(e_.kernel.storage[kept.copy].size, 1), [&](const Value& i) {
      const Value value = frame.get(kept.original, i);
      const Value has_settled = equal(value, frame.get(first_results_[j].copy, i));
      frame.set(kept.copy, select(has_settled, value, frame.get(kept.copy, i)), i);
    });
  }
}

void StageMemory::restore_noise() const {
  for (const auto [original, copy] : noises_) assign(copy, original);
}

/// The Brownian bridge of Levy and Ciesielski: each node adds a Haar function with a normal weight. The
/// weights are hashed from the step's own draw, so a part that is rejected leaves the path as it is.
void StageMemory::refine_noise(const Value& position, const Value& width) const {
  if (noises_.empty()) return;
  restore_noise();
  ir::Builder& code = e_.code();
  e_.when(width < 1.0, [&] {
    const ir::Local level = code.local(1.0, true);  // How many nodes it has
    code.repeat_together([&] {
      const Value nodes = level.get();
      const Value index = floor(position * nodes);
      const Value height = select(position * nodes - index < 0.5, 1.0, -1.0) * sqrt(nodes);
      for (const Copy& noise : noises_) {
        code.lanes(std::max<std::size_t>(e_.kernel.storage[noise.copy].size, 1), [&](const Value& i) {
          const Value weight = normal_at(e_.frame->get(noise.copy, i), nodes + index);
          e_.frame->set(noise.original, fma(height, weight, e_.frame->get(noise.original, i)), i);
        });
      }
      level.set(2.0 * nodes);
      return 2.0 * nodes * width < 1.0;
    });
  });
}

}  // namespace orrery::integrators
