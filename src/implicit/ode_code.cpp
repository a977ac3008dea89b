#include "implicit/ode_code.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "integrators/pieces.hpp"

namespace orrery::implicit {
namespace {

using ir::Value;

class OdeWriter {
 public:
  OdeWriter(SolverCode& code, OdeCode& ode)
      : code_(code),
        ode_(ode),
        model_(code.kernel().model),
        pass_(passes::Slices(model_).stage),
        is_long_(integrators::weight_of(pass_) > integrators::kHeaviestFunction),
        storage_(code.kernel().storage) {}

  void write(bool prefers_partials) {
    for (ir::Storage& storage : storage_) {
      storage.written = storage.per_lane = storage.rises = false;
      storage.in_memory = is_long_;
    }
    storage_[model_.signals.time].written = true;
    for (const model::State& state : model_.states) {
      storage_[state.variable].written = true;
      ode_.size += length_of(state);
    }
    for (const ir::Assignment* equation : pass_) storage_[equation->variable()].written = true;
    ode_.scalars = declare(2, false);
    ode_.y = declare(1, false);
    ode_.f = declare(1, true);
    ode_.directions = declare(1, false);
    ode_.derivatives = declare(1, true);
    std::optional<passes::Partials> graph;
    if (prefers_partials) graph = passes::Partials::find(model_, pass_, ode_.derivatives);
    if (graph) ode_.scalar_jacobian = ScalarJacobian::plan(*graph);
    if (!ode_.scalar_jacobian) differentiate();

    const int table = declare(1, false);
    if (is_long_) pieces_.emplace(code_.module, storage_, table);
    ode_.rates = code_.add(function_of("rates", pass_));
    if (graph && ode_.scalar_jacobian) {
      code_.buffer_of(ode_.derivatives) = {graph->constants.size(), graph->constants};
      ode_.partials = code_.add(function_of("partials", slice_of(graph->equations)));
    } else {
      ode_.tangents = code_.add(tangents());
    }
    if (pieces_) code_.buffer_of(table) = {pieces_->table().size(), pieces_->table()};
  }

 private:
  /// A scalar has no place in the arena, so it lives in a register alone.
  int declare(std::size_t size, bool written) {
    return code_.declare(storage_, {.size = size, .written = written, .scratch = true});
  }

  void differentiate() {
    ode_.tangent_slice = differentiate_by_states(model_, pass_, [&](int variable) {
      return declare(std::max<std::size_t>(storage_[variable].size, is_long_ ? 1 : 0), true);
    });
  }

  void evaluate(ir::Frame& frame, const passes::Slice& pass) {
    ir::Builder& code = frame.builder();
    frame.set(model_.signals.time, frame.get(ode_.scalars));
    for_each_element(code, model_, [&](std::size_t block, const Value& i, const Value& position) {
      const model::State& state = model_.states[block];
      frame.set(state.variable, frame.get(ode_.y, position), int_add(i, Value::integer(state.offset)));
    });
    pieces_ ? pieces_->call(code, pass) : frame.run(pass);
    for_each_element(code, model_, [&](std::size_t block, const Value& i, const Value& position) {
      frame.set(ode_.f, frame.get(model_.states[block].rate, i), position);
    });
  }

  ir::Function function_of(const char* name, const passes::Slice& pass) {
    ir::Builder code(name);
    ir::Frame frame(code, storage_);
    evaluate(frame, pass);
    frame.save();
    return code.finish();
  }

  /// The builder moves what does not depend on the direction out of the loop.
  ir::Function tangents() {
    const passes::Slice pass = slice_of(ode_.tangent_slice.equations);
    const passes::Tangents& tangents = ode_.tangent_slice.tangents;
    const auto size = static_cast<double>(ode_.size);
    ir::Builder code("tangents");
    ir::Frame frame(code, storage_);
    const ir::Local done = code.local(0.0, true);
    code.repeat_together([&] {
      const Value direction = to_int(done.get() * (size + 1));
      const Value derivative = to_int(done.get() * size);
      frame.set(tangents[model_.signals.time],
                frame.get(ode_.directions, int_add(direction, Value::integer(ode_.size))));
      for_each_element(code, model_, [&](std::size_t block, const Value& i, const Value& position) {
        const model::State& state = model_.states[block];
        frame.set(tangents[state.variable], frame.get(ode_.directions, int_add(position, direction)),
                  int_add(i, Value::integer(state.offset)));
      });
      evaluate(frame, pass);
      for_each_element(code, model_, [&](std::size_t block, const Value& i, const Value& position) {
        const int tangent = tangents[model_.states[block].rate];
        const Value slope = tangent == passes::kConstant ? 0.0 : frame.get(tangent, i);
        frame.set(ode_.derivatives, finite_or_zero(slope), int_add(position, derivative));
      });
      done.set(done.get() + 1.0);
      return done.get() < frame.get(ode_.scalars, Value::integer(1));
    });
    return code.finish();
  }

  SolverCode& code_;
  OdeCode& ode_;
  const model::Model& model_;
  passes::Slice pass_;
  bool is_long_;
  std::vector<ir::Storage> storage_;
  std::optional<integrators::Pieces> pieces_;
};

}  // namespace

passes::Slice slice_of(const std::vector<ir::Assignment>& equations) {
  passes::Slice pass;
  pass.reserve(equations.size());
  for (const ir::Assignment& equation : equations) pass.push_back(&equation);
  return pass;
}

passes::TangentSlice differentiate_by_states(const model::Model& model, const passes::Slice& pass,
                                             const std::function<int(int variable)>& declare) {
  passes::Tangents seeds(model.variables.size(), passes::kConstant);
  seeds[model.signals.time] = declare(model.signals.time);
  for (const model::State& state : model.states) {
    if (seeds[state.variable] == passes::kConstant) seeds[state.variable] = declare(state.variable);
  }
  return passes::differentiate(model, pass, std::move(seeds), declare);
}

Value finite_or_zero(const Value& slope) { return select(abs(slope) < HUGE_VAL, slope, 0.0); }

OdeCode::OdeCode(SolverCode& code, bool prefers_partials) { OdeWriter(code, *this).write(prefers_partials); }

}  // namespace orrery::implicit
