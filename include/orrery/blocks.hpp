#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "orrery/error.hpp"
#include "orrery/results.hpp"

namespace orrery {

/// The blocks of a program and of the library, to be drawn or taken elsewhere. Faults throw Error.
///
///     orrery::write_file("controller.hpp", orrery::Blocks::load("servo.src").cpp({"Controller"}));
///
/// An empty name stands for the program's last block.
class Blocks {
 public:
  /// Runs the script up to its first `drun`, for the variables that blocks read. It prints and writes
  /// nothing. `parameters` are as in Options. `cpp` and `fmu` run it on past its last `minimize`, if it has
  /// one.
  static Blocks load(const std::filesystem::path& file, const std::map<std::string, double>& parameters = {});
  /// The library alone.
  Blocks();
  Blocks(Blocks&&) noexcept;
  Blocks& operator=(Blocks&&) noexcept;
  ~Blocks();

  /// The program's own, in order.
  [[nodiscard]] std::vector<std::string> names() const;

  /// Algebraic loops are marked. `format` is "svg" or "dot", or "png" or "pdf", which need rsvg-convert.
  [[nodiscard]] std::string diagram(const std::string& name, const std::string& format = "svg") const;
  /// A header with a class for each block.
  [[nodiscard]] std::string cpp(const std::vector<std::string>& names) const;
  /// The text of orrery/filters.hpp: each block of the library whose inputs are all numbers.
  [[nodiscard]] static std::string library_cpp();
  /// The bytes of an FMI 2.0 co-simulation unit. This needs a C++ compiler and zip.
  [[nodiscard]] std::string fmu(const std::string& name) const;

 private:
  struct State;
  explicit Blocks(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace orrery
