#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "../support/folder.hpp"
#include "orrery/session.hpp"

namespace orrery::testing {

/// Writes a valid program from a seed. Every expression is bounded and every state decays, so runs stay
/// finite.
class ProgramWriter {
 public:
  /// Each takes its own way through the compiler.
  enum class Style {
    Scalar,
    Independent,  ///< Vectors whose elements do not feed each other, which run as an ensemble
    Coupled,
    Replicated,
    Network,  ///< Matrices that learn, and no differential equation
    Stencil,  ///< Vectors too long for the cache
    Long,     ///< So many equations that the kernel is cut into functions
    Count,
  };

  explicit ProgramWriter(unsigned seed);

  [[nodiscard]] Style style() const { return style_; }
  std::string write() { return joined({declarations(), definitions(), preparation(), runs(), segments()}); }

 private:
  using Lines = std::vector<std::string>;

  // In random_programs_expressions.cpp
  static std::string joined(const Lines& lines);
  std::size_t below(std::size_t count) { return random_() % count; }
  std::string pick(const Lines& choices) { return choices[below(choices.size())]; }
  /// About half of them, in their order.
  std::string some_of(const Lines& lines);
  std::string expression(const Lines& names, int depth = 2);
  std::string scalar() { return expression(scalars_); }
  std::string vector();

  // In random_programs_script.cpp
  std::string declarations();
  std::string definitions();
  std::string preparation();
  std::string runs();
  std::string studies();
  std::string reports();

  // In random_programs_segments.cpp
  std::string segments();
  std::string continuous_part();
  std::string array_equations();
  std::string chain();
  std::string events();
  std::string sampled_part();
  std::string learning();
  std::string output_lists();

  /// The elements to a vector, in each style.
  std::size_t choose_size();
  [[nodiscard]] bool has_matrices() const { return style_ != Style::Independent && style_ != Style::Stencil; }
  [[nodiscard]] bool is_single() const { return style_ != Style::Independent && style_ != Style::Replicated; }

  std::mt19937 random_;
  Style style_;
  bool is_fixed_;  ///< Whether the rule has a fixed step, and so allows noise and recursion
  Lines scalars_ = {"x", "y", "p", "held", "t", "lagged"};
};

/// A number from the environment.
unsigned setting(const char* name, unsigned otherwise);

/// The first `count`, unless the environment asks for others.
std::vector<unsigned> chosen_seeds(unsigned count);

/// Runs a random program, with the files that it expects beside it.
Session run_in(const Folder& folder, const std::string& program, const Options& options);

}  // namespace orrery::testing
