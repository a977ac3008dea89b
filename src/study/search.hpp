#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <limits>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "study/unknown.hpp"

namespace orrery::study {

/// Looks for a local minimum of a cost that its owner computes, one point at a time. NLopt wants to own the
/// loop, so it runs on a thread that takes turns with the owner, who may pause or give up at any point.
class Search {
 public:
  enum class Status {
    Searching,
    Converged,
    OutOfTrials,
    Unbounded,  ///< The cost kept falling as an unknown grew
    Flat,       ///< Every point had the same cost
    Undefined,  ///< No point had a finite cost
  };

  explicit Search(std::vector<Unknown> unknowns);
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search();

  /// The point whose cost is wanted or, once the search is over, the best one.
  [[nodiscard]] std::span<const double> point() const { return point_; }
  /// Takes the cost of `point`, and moves on. One that is not finite counts as worse than any other.
  void report(double cost);
  /// Whether a second cost for the best point agrees with the first, compared with how much costs varied.
  [[nodiscard]] bool confirms(double cost) const;

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] double least_cost() const { return least_; }
  [[nodiscard]] std::size_t trials() const { return trials_; }
  [[nodiscard]] std::span<const Unknown> unknowns() const { return unknowns_; }

 private:
  struct Round;

  Status explore();
  void find_footing(std::span<const double> steps);
  void descend(int algorithm, std::span<const double> steps, double precision);
  bool settle();
  [[nodiscard]] std::vector<double> local_steps() const;
  std::optional<double> ask(std::span<const double> point);
  [[nodiscard]] Status interruption() const;
  void hand_over(bool to_owner);
  void await(bool as_owner);

  std::vector<Unknown> unknowns_;
  std::vector<double> point_;
  std::vector<double> best_;
  double cost_ = 0;
  double least_ = std::numeric_limits<double>::infinity();
  double greatest_ = -std::numeric_limits<double>::infinity();
  std::size_t trials_ = 0;
  Status status_ = Status::Searching;
  std::exception_ptr failure_;

  bool abandoned_ = false;
  bool owners_turn_ = false;
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  std::thread worker_;
};

}  // namespace orrery::study
