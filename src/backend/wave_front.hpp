#pragma once

#include <functional>

#include "backend/vector_writer.hpp"
#include "backend/wave.hpp"

namespace orrery::backend {

/// Writes the code that moves a Wave along its lanes, and tells each loop which of them to cover.
class WaveFront {
 public:
  /// `window` is the buffer of a Window, or ir::kNone.
  WaveFront(VectorWriter& out, const Wave& wave, int window);

  /// Runs `loops` once for each strip.
  void advance(const std::function<void()>& loops);
  /// Has the next loop cover its part of the strip.
  void cover_strip(const std::function<void(NodeId begin, NodeId end)>& cover) const;

 private:
  /// A limit on the lanes, which moves by `step` from one loop to the next.
  struct Edge {
    NodeId start = ir::kNone;
    NodeId step = ir::kNone;
    VectorWriter::Variable present;
  };

  void read_window(int window);
  [[nodiscard]] NodeId plus(NodeId a, NodeId b) const { return out_.apply(ir::Op::IntAdd, a, b); }
  [[nodiscard]] NodeId minus(NodeId a, NodeId b) const;
  [[nodiscard]] NodeId next(const Edge& edge) const;

  VectorWriter& out_;
  Wave wave_;
  bool has_edges_;
  Edge lag_;
  Edge begin_;
  Edge end_;
  NodeId position_ = ir::kNone;  ///< The next loop's strip starts `lag_` before it
};

}  // namespace orrery::backend
