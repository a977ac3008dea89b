#include "frontend/open_ports.hpp"

#include <set>

#include "frontend/submodels.hpp"
#include "syntax/open_ports.hpp"
#include "syntax/traversal.hpp"

namespace orrery::frontend {
namespace {

void for_each_node(std::span<const syntax::Statement> statements,
                   const std::function<void(const syntax::Expr&)>& visitor) {
  for (const syntax::Statement& statement : statements)
    for_each_expression(statement, [&](const syntax::Expr& whole) { syntax::for_each_node(whole, visitor); });
}

}  // namespace

std::vector<syntax::Location> open_ports_in(std::span<const syntax::Statement> statements) {
  std::vector<syntax::Location> ports;
  for_each_node(statements, [&](const syntax::Expr& expr) {
    if (syntax::is_open_port(expr)) ports.push_back(expr.where);
  });
  return ports;
}

void refuse_open_ports(const syntax::Block& block, const Definitions& definitions) {
  std::set<const syntax::Block*> seen = {&block};
  for (std::vector<const syntax::Block*> open = {&block}; !open.empty();) {
    const syntax::Block& next = *open.back();
    open.pop_back();
    for_each_node(next.body, [&](const syntax::Expr& expr) {
      if (syntax::is_open_port(expr))
        throw syntax::Error(expr.where, "this port is open", "wire it, or give it a value");
      const auto callee = definitions.blocks.find(expr.name);
      if (expr.kind == syntax::Expr::Kind::Call && callee != definitions.blocks.end() &&
          seen.insert(callee->second).second)
        open.push_back(callee->second);
    });
  }
}

}  // namespace orrery::frontend
