#pragma once

#include <string>
#include <utility>
#include <vector>

#include "script/session.hpp"

namespace orrery::script {

/// An array statement or expression, made fit for the simulator, which knows only the workspace's names.
/// A dummy argument becomes the name of what it stands for, or of a copy if that is local.
class Export {
 public:
  Export(const syntax::Statement& assignment, Session& session, const Scope& scope);
  Export(const syntax::Expr& expression, Session& session, const Scope& scope);

  void execute(bool in_each_replica = false) const;
  [[nodiscard]] ir::Memory elements() const;
  /// See Simulator::own_elements.
  [[nodiscard]] ir::Memory own_elements(const std::vector<model::Symbol*>& variables) const;

 private:
  void adopt(const void* origin, syntax::Statement statement, const Scope& scope);
  void rename(syntax::Expr& expr, const Scope& scope, std::string& signature);
  void copy_in() const;

  Session& session_;
  const syntax::Statement* statement_ = nullptr;
  bool may_interpolate_ = false;
  std::vector<std::pair<model::Symbol*, model::Symbol*>> copies_;  ///< Local, then shared
};

}  // namespace orrery::script
