#pragma once

#include <exception>

#include "study/fiber.hpp"
#include "study/unknown.hpp"

namespace orrery::study {

/// Turns a method that asks for values into one that is told them, a point at a time. The method runs on a
/// fiber, so the owner may pause or give up at any point.
class Trials {
 public:
  /// It must let the exceptions of `ask` pass.
  using Method = std::function<void(const Residuals& ask)>;

  explicit Trials(Method method);
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;
  ~Trials();

  [[nodiscard]] bool is_over() const { return is_over_; }
  /// The one whose values are wanted, unless the method is over.
  [[nodiscard]] std::span<const double> point() const { return points_[values_.size()]; }
  /// Takes the values at `point`, and moves on. Throws what the method does.
  void report(Vector values);
  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  std::vector<Vector> ask(std::vector<Vector> points);
  void resume();

  std::vector<Vector> points_;
  std::vector<Vector> values_;
  std::size_t count_ = 0;
  bool is_over_ = false;
  bool is_abandoned_ = false;
  std::exception_ptr failure_;
  Fiber fiber_;
};

}  // namespace orrery::study
