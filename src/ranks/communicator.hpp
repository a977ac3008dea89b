#pragma once

#include <cstddef>
#include <span>

namespace orrery::ranks {

/// Carries bytes between the processes of one job. All of them make the same calls in the same order.
class Communicator {
 public:
  virtual ~Communicator() = default;

  [[nodiscard]] virtual std::size_t rank() const = 0;
  [[nodiscard]] virtual std::size_t size() const = 0;
  /// How many of the processes run on this machine.
  [[nodiscard]] virtual std::size_t neighbours() const = 0;
  /// This one's number among those.
  [[nodiscard]] virtual std::size_t local_rank() const = 0;

  /// `parts` has an equal part for each rank. Starts to send this rank's, and to fill in the others.
  virtual void start_exchange(std::span<std::byte> parts) = 0;
  /// Does not wait. Nothing else may be called until it is true.
  virtual bool has_exchanged() = 0;
  virtual void broadcast(std::span<std::byte> bytes, std::size_t sender) = 0;
};

/// What a plug-in exports under this name. The caller owns the result.
using Connect = Communicator*();
inline constexpr const char* kConnect = "orrery_connect";

}  // namespace orrery::ranks
