#pragma once

#include <vector>

#include "script/session.hpp"

namespace orrery::script {

/// A copy of all that the next step of a model depends on. It holds names, and no addresses, so it fits any
/// session of the same program.
class Snapshot {
 public:
  explicit Snapshot(Session& session);
  /// Throws, and changes nothing, unless the session's variables have the same shapes.
  void restore(Session& session) const;

 private:
  std::vector<model::Symbol> variables_;
  model::Rule rule_;
  model::Random random_;
  simulator::StreamMark streams_;
  simulator::SegmentState carried_;
  std::size_t program_;  ///< A hash of its text
};

}  // namespace orrery::script
