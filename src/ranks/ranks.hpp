#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ranks/communicator.hpp"
#include "syntax/source.hpp"

namespace orrery::ranks {

/// The processes that run one script in step. All of them make the same calls in the same order.
///
/// Each call starts with a roll call. A rank that has failed alone answers the next one from `conclude`, and
/// the others then throw its error, so none of them waits for ever.
class Ranks {
 public:
  static constexpr std::size_t kNoFailure = std::numeric_limits<std::size_t>::max();

  /// This process alone.
  Ranks();
  explicit Ranks(std::unique_ptr<Communicator> communicator);

  [[nodiscard]] std::size_t rank() const { return communicator_->rank(); }
  [[nodiscard]] std::size_t size() const { return communicator_->size(); }
  [[nodiscard]] bool is_first() const { return rank() == 0; }
  [[nodiscard]] std::size_t neighbours() const { return communicator_->neighbours(); }
  [[nodiscard]] std::size_t local_rank() const { return communicator_->local_rank(); }

  /// Waits for the others. Those that are busy hear `first_failure` as gossip meanwhile.
  void meet(std::size_t first_failure = kNoFailure);
  /// For a busy rank, at any time before its next `meet`. Returns at once with the lowest number yet heard.
  std::size_t gossip(std::size_t first_failure);

  /// `parts` has an equal part for each rank. Fills in the others'.
  template <class T>
  void exchange(std::span<T> parts) {
    exchange_bytes(std::as_writable_bytes(parts));
  }
  /// Every rank's value, in their order.
  template <class T>
  std::vector<T> gather(const T& value) {
    std::vector<T> all(size(), value);
    exchange(std::span(all));
    return all;
  }
  void broadcast(std::span<double> values, std::size_t sender);
  /// The value that `sender` has given.
  double from(std::size_t sender, double value);
  std::optional<std::string> from(std::size_t sender, std::optional<std::string> text);

  /// If any rank has an error, all throw the one that comes first in `order`.
  void throw_first(const std::optional<syntax::Error>& error, std::size_t order);
  /// Gives every rank the report of the first that failed, if any did.
  std::optional<std::string> conclude(std::optional<std::string> failure);

 private:
  struct Answer {
    bool has_failed = false;
    bool is_busy = false;
    std::size_t first_failure = kNoFailure;
  };

  void start_roll_call(Answer answer);
  /// Throws if a rank has failed.
  void end_roll_call();
  void await_exchange();
  void exchange_bytes(std::span<std::byte> parts);
  void send(std::string& text, std::size_t sender);

  std::unique_ptr<Communicator> communicator_;
  std::vector<Answer> answers_;
  bool is_calling_ = false;
  std::optional<std::string> own_failure_;
  std::optional<std::string> common_failure_;  ///< Once all know it, they no longer talk
};

/// The place of this process among those that mpirun or srun has started.
struct Launch {
  std::size_t rank = 0;
  std::size_t size = 1;
};
Launch find_launch();

/// Joins the other processes of the launch. Only if there are any does it load MPI.
std::shared_ptr<Ranks> join();

}  // namespace orrery::ranks
