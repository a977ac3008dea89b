// The class of a block that integrates or has sections.

#include <fmt/format.h>

#include "exchange/class_interface.hpp"
#include "exchange/cpp_class.hpp"
#include "exchange/standalone_kernel.hpp"

namespace orrery::embedded {
extern const std::string_view kClassFunctions;
}  // namespace orrery::embedded

namespace orrery::exchange {
namespace {

constexpr std::string_view kClass = R"({opening}  {result} step({arguments});

  void reset(double start = 0.0) {{
    {memory}.fill(0.0);
    {memory}[{time}] = start;
  }}

 private:
  std::array<double, {size}> {memory}{{}};
}};
)";

constexpr std::string_view kKernel = R"(
namespace orrery::kernels::{name} {{

{source}{functions}}}  // namespace orrery::kernels::{name}

inline auto orrery::blocks::{name}::step({arguments}) -> {result} {{
  namespace {kernel} = ::orrery::kernels::{name};
  double* const {m} = {memory}.data();
  if ({m}[{kernel}::kHasBegun] == 0) {kernel}::initialise({m});
{parameters}  {kernel}::let_pass({m}, dt);
{inputs}  {kernel}::settle({m});
  {outputs}}}
)";

/// The statement that copies a member into the array `m`.
std::string copying(const backend::CppVariable& member, const StandaloneKernel& code, int variable,
                    const std::string& m) {
  const std::size_t place = code.place_of(variable);
  if (member.size == 0) return fmt::format("  {}[{}] = {};\n", m, place, member.name);
  const model::Variable& array = code.kernel().model.variables[variable];
  if (!array.layout)
    return fmt::format("  std::copy({0}.begin(), {0}.end(), {1} + {2});\n", member.name, m, place);
  return fmt::format("  for (std::size_t i = 0; i < {}; ++i) {}[{} + i / {} * {} + i % {} * {}] = {}[i];\n",
                     member.size, m, place, array.columns, (*array.layout)[0], array.columns,
                     (*array.layout)[1], member.name);
}

}  // namespace

CppClass to_kernel_class(const syntax::Block& block, frontend::Workspace& workspace) {
  const StandaloneKernel code(block, workspace);
  ClassInterface interface(block, {"tolerance"});
  std::vector<backend::CppVariable> members;
  members.reserve(code.parameters.size());
  for (const Port& parameter : code.parameters) members.push_back(interface.add_parameter(parameter));
  const std::string memory = interface.names.claim("memory", "_");
  const std::string kernel = interface.names.claim("kernel");
  const std::string m = interface.names.claim("m");

  std::string parameters;
  for (std::size_t i = 0; i < members.size(); ++i)
    parameters += copying(members[i], code, code.parameters[i].variable, m);
  std::string tolerance;
  if (!code.states().empty()) {
    tolerance = fmt::format("  double tolerance = {};  ///< Of the integration, relative\n",
                            backend::cpp_number(code.tolerance()));
    parameters += fmt::format("  {}[{}::kTolerance] = tolerance;\n", m, kernel);
  }
  std::string arguments = "double dt";
  std::string inputs;
  for (std::size_t i = 0; i < code.inputs.size(); ++i) {
    arguments += ", double " + interface.arguments[i];
    inputs += copying({interface.arguments[i]}, code, code.inputs[i].variable, m);
  }
  std::vector<std::string> outputs;
  for (const Port& output : code.outputs) {
    interface.add_output(output.size);
    outputs.push_back(fmt::format("{}::{}({}, {})", kernel,
                                  output.size > 0 ? fmt::format("outputs<{}>", output.size) : "output", m,
                                  code.place_of(output.variable)));
  }

  const std::string result = interface.result_type();
  return {
      interface.name,
      fmt::format(kClass, fmt::arg("opening", interface.opening(tolerance)), fmt::arg("result", result),
                  fmt::arg("arguments", arguments), fmt::arg("memory", memory), fmt::arg("size", code.size()),
                  fmt::arg("time", code.place_of(code.kernel().model.signals.time))),
      fmt::format(kKernel, fmt::arg("name", interface.name), fmt::arg("source", code.source()),
                  fmt::arg("functions", embedded::kClassFunctions), fmt::arg("result", result),
                  fmt::arg("arguments", arguments), fmt::arg("kernel", kernel), fmt::arg("m", m),
                  fmt::arg("memory", memory), fmt::arg("parameters", parameters), fmt::arg("inputs", inputs),
                  fmt::arg("outputs", ClassInterface::return_statement(outputs)))};
}

}  // namespace orrery::exchange
