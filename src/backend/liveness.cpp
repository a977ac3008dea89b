#include "backend/liveness.hpp"

#include <algorithm>

namespace orrery::backend {

Liveness::Liveness(const VectorCode& code) : uses(code.nodes.size()) {
  using Kind = Node::Kind;
  const auto size = static_cast<NodeId>(code.nodes.size());
  std::vector<NodeId> start_of(code.nodes.size());
  std::vector<NodeId> open;
  for (NodeId id = 0; id < size; ++id) {
    if (code.nodes[id].kind == Kind::Loop) open.push_back(id);
    if (code.nodes[id].kind != Kind::EndLoop) continue;
    start_of[id] = open.back();
    open.pop_back();
  }

  // Backwards, with the ends of the loops around each node in `open`, outermost first.
  std::vector<NodeId> next_set(code.variables, size);
  for (NodeId id = size - 1; id >= 0; --id) {
    const Node& node = code.nodes[id];
    if (!is_needed(code, id)) continue;
    if (node.kind == Kind::Loop) open.pop_back();
    if (node.kind == Kind::EndLoop) open.push_back(id);
    if (node.kind == Kind::Set) next_set[node.subject] = id;
    if (node.kind == Kind::Get) uses[id].is_alias = next_set[node.subject] >= uses[id].last;
    const std::array inputs = node.inputs();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != ir::kNone) uses[id].next[i] = uses[inputs[i]].first;
    }
#pragma GCC unroll 4
    for (const NodeId input : inputs) {
      if (input == ir::kNone) continue;
      Uses& used = uses[input];
      used.first = id;
      if (used.last != ir::kNone) continue;
      const auto loop = std::ranges::find_if(open, [&](NodeId end) { return start_of[end] > input; });
      used.last = loop != open.end() ? *loop : id;
    }
  }
}

}  // namespace orrery::backend
