#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "api/errors.hpp"
#include "api/state.hpp"
#include "ensemble/share.hpp"
#include "io/atomic_file.hpp"
#include "io/number.hpp"
#include "script/session.hpp"
#include "syntax/history.hpp"

namespace orrery {
namespace {

Variable view_of(model::Symbol& symbol, api::Experiment& experiment) {
  if (symbol.kind != model::Symbol::Kind::Array) return {symbol.name, {}, {&symbol.value, 1}};
  api::with_public_errors([&] {
    ensemble::Share(experiment.interpreter.workspace().replicas, *experiment.ranks)
        .complete(*symbol.storage, {});
  });
  if (!symbol.has_gaps()) return {symbol.name, symbol.shape, symbol.elements(), false, symbol.replicated};
  std::vector<double>& values = experiment.without_gaps[symbol.name];
  values.resize(symbol.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = (*symbol.storage)[symbol.place_of(i)];
  return {symbol.name, symbol.shape, values, false, true};
}

/// A host's loop asks for these at every step, and they need no view.
model::Symbol* plain_number(std::string_view name, api::Experiment& experiment) {
  const script::Session& script = experiment.interpreter.session();
  model::Symbol* symbol = script.workspace.find(name);
  const bool is_plain = symbol != nullptr && symbol->kind == model::Symbol::Kind::Scalar &&
                        (script.typed.empty() || !script.typed.contains(name));
  return is_plain ? symbol : nullptr;
}

/// The view of a replicated subvector is a copy.
void write_back(const Variable& view, frontend::Workspace& workspace) {
  const model::Symbol* array = workspace.find(view.name);
  if (array == nullptr || !array->has_gaps()) return;
  for (std::size_t i = 0; i < view.values.size(); ++i) (*array->storage)[array->place_of(i)] = view.values[i];
}

Variable complex_view_of(const model::Symbol& symbol) {
  Variable view{symbol.name, symbol.shape, symbol.storage->span(), true};
  view.shape.push_back(2);
  return view;
}

void write_json(io::AtomicFile& file, std::span<const double> values, std::span<const std::size_t> shape,
                std::string& scratch) {
  if (!shape.empty()) {
    file.write("[");
    for (std::size_t i = 0; i < shape.front(); ++i) {
      const std::size_t size = values.size() / shape.front();
      if (i > 0) file.write(",");
      write_json(file, values.subspan(i * size, size), shape.subspan(1), scratch);
    }
    file.write("]");
  } else if (std::isfinite(values.front())) {
    scratch.clear();
    io::append_number(scratch, values.front());
    file.write(scratch);
  } else {
    file.write("null");
  }
}

}  // namespace

std::vector<Variable> Session::variables() const {
  frontend::Workspace& workspace = state_->experiment->interpreter.workspace();
  std::vector<Variable> found;
  found.reserve(std::ranges::count_if(workspace.symbols(), &model::Symbol::defined));
  for (const model::Symbol& symbol : workspace.symbols()) {
    const bool internal = symbol.name.ends_with('\'') || syntax::is_derived_name(symbol.name);
    if (symbol.defined() && !internal)
      found.push_back(view_of(workspace.symbol(symbol.name), *state_->experiment));
  }
  for (const auto& [name, typed] : state_->experiment->interpreter.session().typed) {
    if (typed.type == script::Variable::Type::Complex) found.push_back(complex_view_of(*typed.symbol));
  }
  return found;
}

Variable Session::variable(std::string_view name) const {
  name = state_->renamed.of_variable(name);
  frontend::Workspace& workspace = state_->experiment->interpreter.workspace();
  const script::Scope& typed = state_->experiment->interpreter.session().typed;
  if (const auto found = typed.find(name);
      found != typed.end() && found->second.type == script::Variable::Type::Complex)
    return complex_view_of(*found->second.symbol);
  if (model::Symbol* defined = workspace.find(name)) return view_of(*defined, *state_->experiment);
  if (!frontend::Workspace::is_system(name)) throw api::public_error(workspace.undefined(name, {}));
  return view_of(workspace.symbol(name), *state_->experiment);
}

double Session::get(std::string_view name) const {
  name = state_->renamed.of_variable(name);
  if (const model::Symbol* number = plain_number(name, *state_->experiment)) return number->value;
  const Variable found = variable(name);
  if (found.is_complex) api::fail(fmt::format("'{}' is complex", name), "read its parts with `variable`");
  if (!found.shape.empty()) api::fail(fmt::format("'{}' is an array, not a number", name));
  return found.values.front();
}

void Session::set(std::string_view name, double value) {
  name = state_->renamed.of_variable(name);
  if (model::Symbol* number = plain_number(name, *state_->experiment)) return number->set(value);
  const Variable found = variable(name);
  if (found.shape.empty()) {
    state_->experiment->interpreter.workspace().symbol(name).set(value);
  } else {
    for (std::size_t i = 0; i < found.values.size(); ++i)
      found.values[i] = found.is_complex && i % 2 == 1 ? 0 : value;
    write_back(found, state_->experiment->interpreter.workspace());
  }
}

void Session::set(std::string_view name, std::span<const double> values) {
  const Variable found = variable(name);
  if (found.shape.empty()) api::fail(fmt::format("'{}' is a number, not an array", name));
  if (found.values.size() != values.size()) {
    api::fail(fmt::format("'{}' has {} elements, not {}", name, found.values.size(), values.size()));
  }
  std::ranges::copy(values, found.values.begin());
  write_back(found, state_->experiment->interpreter.workspace());
}

void Session::save_variables(const std::filesystem::path& file) const {
  api::with_public_errors([&] {
    const std::vector<Variable> all = variables();
    if (!state_->experiment->ranks->is_first()) return;
    io::AtomicFile json(file);
    std::string scratch;
    std::string_view separator = "\n";
    json.write("{");
    for (const Variable& variable : all) {
      json.write(fmt::format("{}  \"{}\": ", std::exchange(separator, ",\n"), variable.name));
      write_json(json, variable.values, variable.shape, scratch);
    }
    json.write("\n}\n");
    json.commit();
  });
}

}  // namespace orrery
