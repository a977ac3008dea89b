#include "frontend/signal_names.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "syntax/traversal.hpp"

namespace orrery::frontend {
namespace {

using syntax::Expr;

class Namer {
 public:
  void collect(std::span<const syntax::Statement> statements) {
    for (const syntax::Statement& statement : statements) {
      if (const auto* single = std::get_if<syntax::Assignment>(&statement.node)) {
        const bool is_rate = single->effect == syntax::Assignment::Effect::Derivative;
        const bool is_first = targets_.insert(single->target.name).second;
        roots_.push_back({&single->value, single->target.name, is_first && !is_rate});
      } else if (const auto* several = std::get_if<syntax::MultipleAssignment>(&statement.node)) {
        roots_.push_back(
            {&several->call, several->targets[0].name, !targets_.contains(several->targets[0].name)});
        for (const Expr& target : several->targets) targets_.insert(target.name);
      } else if (const auto* output = std::get_if<syntax::Output>(&statement.node)) {
        for (const Expr& item : output->items) roots_.push_back({&item, "dispt", false});
      } else if (const auto* body = body_of(statement)) {
        collect(*body);
      }
    }
  }

  SignalNames names() {
    SignalNames names;
    for (const Root& root : roots_) {
      syntax::for_each_node(*root.value, [&](const Expr& expr) {
        if (expr.kind != Expr::Kind::Name && expr.kind != Expr::Kind::Number)
          names[&expr] =
              &expr == root.value && root.takes_stem ? std::string(root.stem) : numbered(root.stem);
      });
    }
    return names;
  }

 private:
  struct Root {
    const Expr* value;
    std::string_view stem;
    bool takes_stem;
  };

  std::string numbered(std::string_view stem) {
    for (;;) {
      std::string name = fmt::format("{}${}", stem, ++counts_[stem]);
      if (!targets_.contains(name)) return name;
    }
  }

  std::vector<Root> roots_;
  std::unordered_set<std::string_view> targets_;
  std::unordered_map<std::string_view, int> counts_;
};

}  // namespace

SignalNames name_signals(std::span<const syntax::Statement> statements) {
  Namer namer;
  namer.collect(statements);
  return namer.names();
}

}  // namespace orrery::frontend
