#include "implicit/ode_system.hpp"

#include <algorithm>
#include <cstring>

namespace orrery::implicit {

OdeSystem::OdeSystem(integrators::Arena& arena, const engines::Settings& settings, engines::Totals& totals,
                     bool prefers_partials)
    : arena_(arena),
      code_(arena.kernel()),
      ode_(code_, prefers_partials),
      buffers_(code_),
      tiers_(code_.module, settings, totals),
      engine_(&tiers_.current()) {
  rebind();
}

void OdeSystem::note(double seconds) {
  tiers_.note(seconds, 0);
  engine_ = &tiers_.current();
}

void OdeSystem::get_states(double* y) const {
  for (const model::State& state : model().states)
    y = std::copy_n(&arena_.at(state.variable, 0, state.offset), length_of(state), y);
}

void OdeSystem::set_states(double t, const double* y) const {
  arena_.at(model().signals.time) = t;
  for (const model::State& state : model().states) {
    std::copy_n(y, length_of(state), &arena_.at(state.variable, 0, state.offset));
    y += length_of(state);
  }
}

void OdeSystem::get(const integrators::Field& field, double* values) const {
  for (std::size_t block = 0; block < field.size(); ++block)
    values = std::copy_n(&arena_.at(field[block]), length_of(model().states[block]), values);
}

void OdeSystem::set(const integrators::Field& field, const double* values) const {
  for (std::size_t block = 0; block < field.size(); ++block) {
    const std::size_t length = length_of(model().states[block]);
    std::copy_n(values, length, &arena_.at(field[block]));
    values += length;
  }
}

void OdeSystem::run(int function, double t, const double* y, double* f) {
  buffers_.address_of(ode_.scalars)[0] = t;
  bind(ode_.y, y);
  bind(ode_.f, f);
  engine_->run(function, buffers_.data());
}

void OdeSystem::rates(double t, const double* y, double* f) { run(ode_.rates, t, y, f); }

const double* OdeSystem::partials(double t, const double* y, double* f) {
  run(ode_.partials, t, y, f);
  return buffers_.address_of(ode_.derivatives);
}

void OdeSystem::tangents(double t, const double* y, double* f, std::span<const double> directions,
                         double* derivatives) {
  buffers_.address_of(ode_.scalars)[1] =
      static_cast<double>(directions.size()) / static_cast<double>(size() + 1);
  bind(ode_.directions, directions.data());
  bind(ode_.derivatives, derivatives);
  run(ode_.tangents, t, y, f);
}

}  // namespace orrery::implicit
