#pragma once

#include <span>

#include "backend/lane_plan.hpp"
#include "backend/vector_code.hpp"
#include "ir/flat_map.hpp"

namespace orrery::backend {

/// One value as the vectors in flight that hold its lanes, or as one scalar.
class Parts {
 public:
  Parts() = default;
  explicit Parts(NodeId node, int count = 1) : count_(count) { nodes_.fill(node); }

  template <class Make>
  static Parts each(int count, Make make) {
    Parts parts(ir::kNone, count);
    for (int part = 0; part < count; ++part) parts.nodes_[part] = make(part);
    return parts;
  }

  [[nodiscard]] int size() const { return count_; }
  NodeId operator[](int part) const { return nodes_[part]; }

 private:
  std::array<NodeId, kMostParts> nodes_{};
  int count_ = 0;
};

/// Appends to VectorCode.
class VectorWriter {
 public:
  struct Variable {
    int number = ir::kNone;
    ir::Type type = ir::Type::Real;
    int width = 1;
  };

  explicit VectorWriter(VectorCode& code) : code_(code) {}

  Node& operator[](NodeId id) { return code_.nodes[id]; }
  NodeId add(const Node& node) {
    code_.nodes.push_back(node);
    return static_cast<NodeId>(code_.nodes.size()) - 1;
  }
  /// The same, unless an equal node is in scope. For constants, addresses and broadcasts.
  NodeId share(const Node& node);

  NodeId constant(ir::Type type, int width, std::int64_t bits);
  NodeId integer(std::int64_t value, int width = 1) { return constant(ir::Type::Int, width, value); }
  NodeId broadcast(NodeId scalar, int width);
  NodeId apply(ir::Op op, NodeId a, NodeId b = ir::kNone, NodeId c = ir::kNone);
  /// Writes out the elementary functions, with the operations of all parts interleaved.
  Parts apply(ir::Op op, std::span<const Parts> operands);
  /// Of two unsigned scalars.
  NodeId larger(NodeId a, NodeId b);
  /// The Or of all parts.
  NodeId merge(const Parts& conditions);

  Variable new_variable(ir::Type type, int width) { return {code_.variables++, type, width}; }
  NodeId get(const Variable& variable);
  void set(const Variable& variable, NodeId value);

  template <class Body>
  void only_if(NodeId condition, Body body, bool is_rare = false) {
    const std::size_t outside =
        open({.kind = Node::Kind::If, .operands = {condition, ir::kNone, ir::kNone}, .subject = is_rare});
    body();
    close({.kind = Node::Kind::EndIf}, outside);
  }

  /// Repeats `body` while the node that it returns holds.
  template <class Body>
  void loop(Body body) {
    const std::size_t outside = open({.kind = Node::Kind::Loop});
    close({.kind = Node::Kind::EndLoop, .operands = {body(), ir::kNone, ir::kNone}}, outside);
  }

  /// At least one pass.
  template <class Body>
  void range_loop(NodeId begin, NodeId end, std::int64_t stride, Body body) {
    const Variable counter = new_variable(ir::Type::Int, 1);
    set(counter, begin);
    loop([&] {
      const NodeId current = get(counter);
      body(current);
      const NodeId next = apply(ir::Op::IntAdd, current, integer(stride));
      set(counter, next);
      return apply(ir::Op::IntLess, next, end);
    });
  }

  template <class Body>
  void counted_loop(std::int64_t first, std::int64_t stride, std::int64_t passes, Body body) {
    if (passes == 1) return body(integer(first));
    range_loop(integer(first), integer(first + stride * passes), stride, body);
  }

 private:
  using Key = std::pair<std::uint64_t, std::int64_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return key.first * 1000003 + static_cast<std::size_t>(key.second);
    }
  };

  std::size_t open(const Node& node);
  void close(const Node& node, std::size_t outside);

  VectorCode& code_;
  ir::FlatMap<Key, NodeId, Hash> shared_;  ///< ir::kNone once it is out of scope
  std::vector<Key> scoped_;                ///< The keys of shared nodes that have a place, in order
};

}  // namespace orrery::backend
