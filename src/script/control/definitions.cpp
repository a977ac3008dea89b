#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "script/expressions/resolver.hpp"
#include "script/open_ports.hpp"
#include "script/runs/sweep.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;
using Type = command::Declare::Type;
using Shape = std::vector<std::size_t>;

Shape shape_of(const Expr& part, const Context& context) {
  Shape shape;
  for (const Expr& extent : part.operands) shape.push_back(context.whole(extent, 1, "a dimension"));
  return shape;
}

/// A double, since the product of sizes that are too large must not wrap.
double count(const Shape& shape) {
  double product = 1;
  for (const std::size_t extent : shape) product *= static_cast<double>(extent);
  return product;
}

void declare_complex(const command::Declare::Item& item, const Context& context) {
  if (item.whole) throw Error(item.whole->where, "a COMPLEX array has no subvectors or equivalents");
  const Expr& part = item.parts.front();
  Session& session = context.session;
  const Shape shape = shape_of(part, context);
  require_new(part, context);
  frontend::Workspace::allocate(2 * count(shape), part.where);  // Refuses a size that would wrap
  session.typed[part.name] = Variable::local(part.name, Variable::Type::Complex, shape, part.where);
  if (!context.variable("j").symbol->defined()) {
    (session.typed["j"] = Variable::local("j", Variable::Type::Complex)).complex_elements()[0] = {0, 1};
  }
}

void mark(const Expr& name, Type type, const Context& context) {
  model::Symbol& symbol = *context.variable(name.name).symbol;
  if (type == Type::State) symbol.state = true;
  if (type == Type::Integer) context.session.typed[symbol.name] = {&symbol, Variable::Type::Integer};
}

void declare_scalar(const Expr& name, Type type, const Context& context) {
  const Variable variable = context.variable(name.name);
  if (variable.owned || (variable.is_array() && !variable.symbol->replicated)) require_new(name, context);
  if (!variable.symbol->defined()) variable.symbol->set(0);
  mark(name, type, context);
  variable.symbol->value = context.variable(name.name).convert(variable.symbol->value);
}

/// A small storage is `kept` for the next time that its statement runs, so that the trees and the compiled
/// loops that point into it outlast a restart. A large one costs more to clear than they do to resolve.
std::shared_ptr<ir::Memory> storage_for(double size, std::shared_ptr<ir::Memory>& kept,
                                        syntax::Location where) {
  constexpr double kLargestKept = 1 << 16;
  if (kept.use_count() == 1 && static_cast<double>(kept->size()) == size) {
    std::ranges::fill(kept->span(), 0.0);
    return kept;
  }
  auto storage = frontend::Workspace::allocate(size, where);
  kept = size <= kLargestKept ? storage : nullptr;
  return storage;
}

/// The parts lie end to end in one storage, and the whole is a vector over all of it.
void declare_arrays(const command::Declare::Item& item, Type type, std::shared_ptr<ir::Memory>& kept,
                    const Context& context) {
  std::vector<Shape> shapes;
  double total = 0;
  for (const Expr& part : item.parts) {
    if (part.operands.empty()) throw Error(part.where, fmt::format("'{}' needs a size", part.name));
    require_new(part, context);
    total += count(shapes.emplace_back(shape_of(part, context)));
  }
  if (item.whole) require_new(*item.whole, context);

  const auto storage = storage_for(total, kept, item.parts.front().where);
  const auto declare = [&](const Expr& name, const Shape& shape, std::size_t offset) {
    context.session.workspace.declare(*context.variable(name.name).symbol, shape, storage, offset,
                                      name.where);
    mark(name, type, context);
  };
  std::size_t offset = 0;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    declare(item.parts[i], shapes[i], offset);
    offset += static_cast<std::size_t>(count(shapes[i]));
  }
  if (item.whole) declare(*item.whole, {offset}, 0);
}

void redefined(Session& session) {
  ++session.workspace.generation;
  session.names_changed();
}

template <class Table, class Definition>
void define(Table& table, const Definition& definition, Session& session) {
  if (std::exchange(table[definition.name], &definition) != &definition) redefined(session);
}

}  // namespace

void require_new(const Expr& name, const Context& context) {
  if (frontend::Workspace::is_system(name.name)) {
    throw Error(name.where, fmt::format("'{}' is a system variable", name.name), "choose another name");
  }
  if (context.variable(name.name).symbol->defined()) {
    throw Error(name.where, fmt::format("'{}' is already defined", name.name),
                "choose another name, or `clear` all definitions first");
  }
}

Action resolve(const command::Assign& node, const Context& context) {
  Session& session = context.session;
  Override* const forced =
      context.frame.scope.contains(node.target.name) ? nullptr : session.override_of(node.target);
  if (forced == nullptr) return resolve_assignment(node, context);
  const bool is_first = forced->applies_to(node.target);
  session.assume([&node, forced, is_first] { return forced->applies_to(node.target) == is_first; });
  return is_first ? store_override(node.target, *forced, context) : resolve_assignment(node, context);
}

Action resolve(const command::Declare& node, const Context& context) {
  return [&node, context, kept = std::vector<std::shared_ptr<ir::Memory>>(node.items.size())]() mutable {
    redefined(context.session);
    for (std::size_t i = 0; i < node.items.size(); ++i) {
      const command::Declare::Item& item = node.items[i];
      if (node.type == Type::Complex) {
        declare_complex(item, context);
      } else if (item.whole || !item.parts.front().operands.empty()) {
        declare_arrays(item, node.type, kept[i], context);
      } else {
        declare_scalar(item.parts.front(), node.type, context);
      }
    }
  };
}

void perform(const command::Clear& /*node*/, const Context& context) {
  Session& session = context.session;
  session.workspace.clear();
  session.typed.clear();
  session.procedures.clear();
  session.graphics.map.reset();
  redefined(session);
}

void perform(const syntax::Function& node, const Context& context) {
  define(context.session.workspace.functions, node, context.session);
}

void perform(const syntax::Submodel& node, const Context& context) {
  define(context.session.workspace.submodels, node, context.session);
}

void perform(const syntax::Block& node, const Context& context) {
  warn_of_open_ports(node.body, context.session.host);
  define(context.session.workspace.blocks, node, context.session);
}

}  // namespace orrery::script
