#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "exchange/exportable.hpp"
#include "integrators/kernel.hpp"
#include "runtime/schedule.hpp"

namespace orrery::exchange {

/// A block's kernel as C++ that runs without the simulator. All that it knows is in one array of doubles.
class StandaloneKernel {
 public:
  /// The standard headers that `source` needs.
  static constexpr std::array kHeaders = {"algorithm", "array",  "cmath",   "cstdint",
                                          "cstring",   "limits", "numeric", "utility"};

  /// It follows the script's rule, steps and tolerances. Throws if the block cannot be exported.
  StandaloneKernel(const syntax::Block& block, frontend::Workspace& workspace);

  /// For a namespace of its own. text/kernel_driver.inc, which ends it, has the functions to call.
  [[nodiscard]] std::string source() const;
  /// The length of the array.
  [[nodiscard]] std::size_t size() const { return offsets_.back(); }
  /// Where in the array an element of a variable is. Those of a matrix count along its rows.
  [[nodiscard]] std::size_t place_of(int variable, std::size_t element = 0) const;

  [[nodiscard]] const integrators::Kernel& kernel() const { return kernel_; }
  /// As they were before the kernel packed them.
  [[nodiscard]] const std::vector<model::State>& states() const { return states_; }
  [[nodiscard]] double tolerance() const { return schedule_.relative_tolerance; }

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Port> parameters;

 private:
  /// What the driver tells the function `set_controls`, in a buffer of their own. Each clock's period and
  /// first tick follow them.
  enum Argument : std::uint8_t { kSpan, kTolerance, kHasBegun, kHasSolved, kClocks };

  StandaloneKernel(const syntax::Block& block, const model::Store& store,
                   const frontend::Component& component);

  integrators::Kernel build_kernel(const model::Model& model);
  void add_buffer(std::size_t size, const std::vector<double>& contents = {});
  void add_implicit_step();
  void add_set_controls(const model::Store& store);
  [[nodiscard]] std::string constants() const;
  [[nodiscard]] std::string clearing() const;

  runtime::Traits traits_;
  runtime::Schedule schedule_;
  std::vector<model::State> states_;
  integrators::Kernel kernel_;
  ir::Module module_;
  std::vector<std::size_t> offsets_ = {0};                     ///< Of each buffer, and of the end
  std::map<std::size_t, std::vector<double>> initial_values_;  ///< By place. The rest start at 0
  std::size_t arguments_ = 0;
};

/// What stands in the one namespace of a header that both the simulator and exported code compile.
std::string_view body_of(std::string_view header);

}  // namespace orrery::exchange
