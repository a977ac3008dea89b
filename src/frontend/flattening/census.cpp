#include "frontend/flattening/census.hpp"

#include <map>
#include <set>

#include "frontend/flattening/outline.hpp"

namespace orrery::frontend {
namespace {

class Census {
 public:
  explicit Census(Workspace& workspace) : workspace_(workspace) {}

  double of_block(const syntax::Block& block, int depth) {
    // A block that contains itself meets the 0, and is reported when it is expanded.
    const auto [entry, is_new] = counts_.try_emplace(&block, 0);
    if (!is_new || depth == 0) return entry->second;
    const Outline outline(block, workspace_);
    auto count = static_cast<double>(outline.signals.size());
    std::set<const syntax::Expr*> values = {nullptr};  // The outputs of one call share theirs
    for (const Outline::Definition& definition : outline.signals) {
      if (values.insert(definition.value).second) count += of_calls(*definition.value, depth - 1);
    }
    return entry->second = count;
  }

 private:
  double of_calls(const syntax::Expr& value, int depth) {
    double count = 0;
    for (std::vector<const syntax::Expr*> open = {&value}; !open.empty();) {
      const syntax::Expr& expr = *open.back();
      open.pop_back();
      for (const syntax::Expr& operand : expr.operands) open.push_back(&operand);
      if (expr.kind != syntax::Expr::Kind::Call || workspace_.functions.contains(expr.name)) continue;
      const auto block = workspace_.blocks.find(expr.name);
      if (block != workspace_.blocks.end()) count += of_block(*block->second, depth);
    }
    return count;
  }

  Workspace& workspace_;
  std::map<const syntax::Block*, double> counts_;
};

}  // namespace

double count_signals(const syntax::Block& block, Workspace& workspace, int depth) {
  return Census(workspace).of_block(block, depth);
}

}  // namespace orrery::frontend
