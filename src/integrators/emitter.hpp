#pragma once

#include <deque>
#include <functional>
#include <map>

#include "integrators/kernel.hpp"
#include "integrators/pieces.hpp"
#include "passes/marks.hpp"

namespace orrery::integrators {

using ir::Value;

/// What the parts of a stepper share. Each part declares its variables when it is constructed, and emits its
/// code later, once `frame` is set. The code is written for one lane.
class Emitter {
 public:
  using Lifetime = model::Variable::Lifetime;

  /// One element of the state, or of a Field.
  struct Element {
    std::size_t block;
    Value index;
  };

  explicit Emitter(Kernel& kernel);

  /// Set by the host alone.
  int parameter(std::size_t size = 0);
  /// A scalar of the stepper's control flow. Lanes in lockstep share it.
  int control(Lifetime lifetime = Lifetime::Run);
  int data(Lifetime lifetime, std::size_t size = 0);
  Field field(Lifetime lifetime);
  void mark_written(int variable);
  /// Makes `data` of the variables that a pass has added to the model.
  void adopt_new_variables();
  /// The part of some equations of its own that the `wanted` variables need, for `run`.
  passes::Slice keep(passes::Equations equations, const passes::Marks& wanted);

  void place_in_slots(const SlotOf& slot_of);
  /// Ends the declarations. Long slices become functions of their own.
  void prepare();
  /// Ends the code.
  void finish();

  [[nodiscard]] ir::Builder& code() const { return frame->builder(); }
  [[nodiscard]] Value get(int variable) const { return frame->get(variable); }
  [[nodiscard]] Value is_set(int flag) const { return get(flag) > 0.0; }
  /// Whether the step is an implicit one: always, or since `auto` found the model stiff.
  [[nodiscard]] Value is_implicit() const {
    return plan.tableau != nullptr ? is_set(controls.is_stiff) : Value::truth(true);
  }
  void set(int variable, const Value& value) const;
  void set_status(const Value& condition, Status status) const;
  void increase(int counter, const Value& amount = 1.0) const { set(counter, get(counter) + amount); }
  void when(const Value& condition, const ir::Builder::Body& body) const { code().when(condition, body); }
  void run(const passes::Slice& pass);

  [[nodiscard]] Value get(const Field& field, const Element& element) const;
  void set(const Field& field, const Element& element, const Value& value) const;
  /// Arrays come first, so that their loops still see the old scalars.
  void for_each(const std::function<void(const Element&)>& body) const;
  Value reduce(ir::Op op, const std::function<Value(const Element&)>& term) const;
  void copy(const Field& from, const Field& to) const;
  /// Copies scalars and vectors into `array`, end to end from `start`.
  void gather(std::span<const int> variables, int array, Value start) const;

  Kernel& kernel;
  model::Model& model;
  const model::Signals& signals;
  const Plan& plan;
  Controls& controls;
  passes::Slices slices;
  Field state;
  Field rate;
  /// Each step starts by evaluating the derivatives, so that only the states pass from one to the next.
  bool evaluates_first = false;
  bool is_long = false;  ///< Its slices are to be called rather than repeated in place
  ir::Frame* frame = nullptr;

 private:
  int declare(Lifetime lifetime, std::size_t size, bool per_lane, bool written);
  [[nodiscard]] Value position(const Field& field, const Element& element) const;

  std::map<std::size_t, std::vector<std::size_t>, std::greater<>> blocks_by_size_;
  std::deque<passes::Equations> kept_;
  std::vector<int> kept_variables_;  ///< All that those use
  std::optional<Pieces> pieces_;
  int table_ = 0;
};

}  // namespace orrery::integrators
