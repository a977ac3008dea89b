#pragma once

#include <array>
#include <random>
#include <string>
#include <vector>

namespace orrery::testing {

/// One of the many ways to write and run the same model.
struct Wording {
  enum class Form { Scalar, Vector, Replicated, Block };

  std::array<double, 4> units = {1, 1, 1, 1};  ///< Of the states
  double time_unit = 1;
  double start = 0;
  unsigned spelling = 0;  ///< Seeds the choice among equivalent expressions. 0 takes the first of each
  bool observes = false;  ///< It has lines and events that change no derivative
  Form form = Form::Scalar;
  std::string settings;  ///< Lines of script
  int runs = 1;
  bool stops_early = false;  ///< A `term` ends it, long before TMAX
};

/// A random model of four states of order 1, with pulses, corners, relays, friction, limits and memories. The
/// program leaves their final values in r0 to r3.
class HybridModel {
 public:
  explicit HybridModel(unsigned seed) : seed_(seed) {}

  std::string write(const Wording& wording);

 private:
  using Choices = std::vector<std::string>;

  /// These two make the model.
  std::size_t below(std::size_t count) { return model_() % count; }
  std::string number(double low, double high);
  /// This one only words it.
  std::string any_of(const Choices& choices);

  std::string named(const std::string& value);
  std::string sign(const std::string& x);
  std::string positive_part(const std::string& x);
  std::string saturated(const std::string& x);
  std::string source();
  std::string coupling(const std::string& x);
  std::string relay();
  std::string limit();
  std::array<std::string, 4> rates();
  [[nodiscard]] std::string script() const;

  unsigned seed_;
  Wording wording_;
  std::mt19937 model_;
  std::mt19937 words_;
  std::vector<std::string> definitions_;
  std::array<double, 4> initial_{};
};

}  // namespace orrery::testing
