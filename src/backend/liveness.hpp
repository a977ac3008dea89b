#pragma once

#include "backend/vector_code.hpp"

namespace orrery::backend {

/// Where the values of VectorCode are used. A node's number is also its position.
struct Liveness {
  explicit Liveness(const VectorCode& code);

  struct Uses {
    NodeId first = ir::kNone;
    NodeId last = ir::kNone;       ///< Or the end of a loop that uses the value, and does not define it
    std::array<NodeId, 4> next{};  ///< For each of the node's inputs, its next use after this node, or kNone
    bool is_alias = false;         ///< A Get whose variable keeps its value for as long as that is needed
  };

  [[nodiscard]] bool is_needed(const VectorCode& code, NodeId id) const {
    return code.nodes[id].has_effect() || uses[id].last != ir::kNone;
  }

  std::vector<Uses> uses;
};

}  // namespace orrery::backend
