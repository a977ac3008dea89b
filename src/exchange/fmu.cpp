#include "exchange/fmu.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "exchange/cpp_class.hpp"
#include "io/atomic_file.hpp"
#include "io/process.hpp"

namespace orrery::embedded {
extern const std::string_view kFmiFunctions;
}  // namespace orrery::embedded

namespace orrery::exchange {
namespace {

namespace fs = std::filesystem;

constexpr double kDefaultStep = 0.01;

constexpr std::string_view kDescription = R"(<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="{name}" guid="{guid:016x}" generationTool="Orrery" variableNamingConvention="flat">
  <CoSimulation modelIdentifier="{name}" canHandleVariableCommunicationStepSize="true" canGetAndSetFMUstate="true" canNotUseMemoryManagementFunctions="true"/>
  <DefaultExperiment startTime="{start}" stopTime="{stop}" stepSize="{step}"/>
  <ModelVariables>
{variables}  </ModelVariables>
  <ModelStructure>
    <Outputs>
{outputs}    </Outputs>
    <InitialUnknowns>
{outputs}    </InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
)";

constexpr std::string_view kAdapter = R"(
namespace {{

struct Block : orrery::blocks::{name} {{
  void reset([[maybe_unused]] double start) {{ orrery::blocks::{name}::reset({start}); }}
  void wait(double dt) {{ {wait}; }}
  void run(double* values) {{
    const auto outputs = {run}({arguments});
{results}  }}

  double elapsed_since_run = 0;
}};

constexpr const char* kName = "{name}";
constexpr std::size_t kInputs = {inputs};
constexpr std::size_t kOutputs = {outputs};
constexpr double kDefaultStep = {step};

double* parameter([[maybe_unused]] orrery::blocks::{name}& block, std::size_t number) {{
  switch (number) {{
{parameters}    default: return nullptr;
  }}
}}

}}  // namespace

)";

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::error_code ignored;
    std::string name = fs::temp_directory_path(ignored) / "orrery-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw syntax::Error({}, "cannot make a temporary folder", "check TMPDIR");
    path = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

/// One real variable of the unit. Names in a program have no characters that XML would have to escape.
struct Scalar {
  std::string name;
  std::string code;
  double start = 0;
};

std::vector<Scalar> scalars_of(const CppClass::Port& port, const std::string& code) {
  std::vector<Scalar> scalars;
  for (std::size_t i = 0; i < std::max<std::size_t>(port.member.size, 1); ++i) {
    const bool is_array = port.member.size > 0;
    scalars.push_back({is_array ? fmt::format("{}[{}]", port.name, i + 1) : port.name,
                       is_array ? fmt::format("{}[{}]", code, i) : code,
                       port.values.empty() ? 0 : port.values[i]});
  }
  return scalars;
}

struct Interface {
  Interface(const syntax::Block& block, const CppClass& code) {
    for (const std::string& input : block.inputs) inputs.push_back({input});
    for (const CppClass::Port& port : code.outputs) {
      std::ranges::move(scalars_of(port, code.outputs.size() > 1 ? "outputs." + port.member.name : "outputs"),
                        std::back_inserter(outputs));
    }
    for (CppClass::Port port : code.parameters) {
      // A block within may read a variable of the script that the outer one hides.
      if (std::ranges::count(block.inputs, port.name) + std::ranges::count(block.outputs, port.name) > 0)
        port.name.insert(0, "script.");
      std::ranges::move(scalars_of(port, "block." + port.member.name), std::back_inserter(parameters));
    }
  }

  std::vector<Scalar> inputs;
  std::vector<Scalar> outputs;
  std::vector<Scalar> parameters;
};

std::string adapter_of(const Interface& interface, const CppClass& code, double step) {
  std::vector<std::string> arguments;
  if (!code.is_timed) arguments.emplace_back("elapsed_since_run");
  std::string results;
  std::string parameters;
  std::size_t place = 0;
  for (; place < interface.inputs.size(); ++place) arguments.push_back(fmt::format("values[{}]", place));
  for (const Scalar& output : interface.outputs)
    results += fmt::format("    values[{}] = {};\n", place++, output.code);
  for (std::size_t i = 0; i < interface.parameters.size(); ++i) {
    parameters += fmt::format("    case {}: return &{};\n", i, interface.parameters[i].code);
  }
  return fmt::format(kAdapter, fmt::arg("name", code.name), fmt::arg("start", code.has_time ? "start" : ""),
                     fmt::arg("inputs", interface.inputs.size()),
                     fmt::arg("outputs", interface.outputs.size()), fmt::arg("step", step),
                     fmt::arg("wait", code.is_timed ? "let_pass(dt)" : "elapsed_since_run = dt"),
                     fmt::arg("run", code.is_timed ? "take_inputs" : "step"),
                     fmt::arg("arguments", fmt::join(arguments, ", ")), fmt::arg("results", results),
                     fmt::arg("parameters", parameters));
}

double positive_or(const model::Symbol& symbol, double otherwise) {
  return symbol.value > 0 ? symbol.value : otherwise;
}

std::string description_of(const Interface& interface, const CppClass& code, double step,
                           frontend::Workspace& workspace) {
  std::string variables;
  std::string outputs;
  std::size_t count = 0;
  const auto add = [&](const Scalar& scalar, std::string_view kind, bool has_start) {
    variables +=
        fmt::format("    <ScalarVariable name=\"{}\" valueReference=\"{}\" {}><Real{}/></ScalarVariable>\n",
                    scalar.name, count++, kind, has_start ? fmt::format(" start=\"{}\"", scalar.start) : "");
  };
  for (const Scalar& input : interface.inputs) add(input, R"(causality="input")", true);
  for (const Scalar& output : interface.outputs) {
    add(output, R"(causality="output")", false);
    outputs += fmt::format("      <Unknown index=\"{}\"/>\n", count);
  }
  for (const Scalar& parameter : interface.parameters)
    add(parameter, R"(causality="parameter" variability="tunable")", true);
  const double start = workspace.symbol("t").value;
  return fmt::format(kDescription, fmt::arg("name", code.name),
                     fmt::arg("guid", std::hash<std::string>()(code.text)), fmt::arg("start", start),
                     fmt::arg("stop", start + positive_or(workspace.symbol("TMAX"), 1)),
                     fmt::arg("step", step), fmt::arg("variables", variables), fmt::arg("outputs", outputs));
}

}  // namespace

std::string to_fmu(const syntax::Block& block, frontend::Workspace& workspace, const std::string& origin) {
  const CppClass code = to_cpp_class(block, workspace);
  const Interface interface(block, code);
  const double step = positive_or(workspace.symbol("DT"), kDefaultStep);
  const std::string source = to_header({&code, 1}, origin) + adapter_of(interface, code, step) +
                             std::string(embedded::kFmiFunctions);

  const TemporaryFolder folder;
  const fs::path source_file = folder.path / "documentation" / (code.name + ".cpp");
  const fs::path binary = folder.path / "binaries" / "linux64" / (code.name + ".so");
  std::error_code shown_by_writing;
  for (const fs::path& file : {source_file, binary})
    fs::create_directories(file.parent_path(), shown_by_writing);
  io::write_file(folder.path / "modelDescription.xml", description_of(interface, code, step, workspace));
  io::write_file(source_file, source);
  const char* compiler = std::getenv("CXX");  // NOLINT(concurrency-mt-unsafe): nothing sets the environment
  io::filter_through({compiler != nullptr ? compiler : "c++", "-std=c++17", "-O2", "-w", "-shared", "-fPIC",
                      "-fvisibility=hidden", "-static-libstdc++", "-static-libgcc",
                      "-Wl,--exclude-libs,ALL,--gc-sections", "-s", source_file, "-o", binary},
                     "", "g++");
  io::filter_through({"env", "-C", folder.path, "zip", "-qrD", "unit.fmu", "."}, "", "zip");
  return (std::ostringstream() << std::ifstream(folder.path / "unit.fmu", std::ios::binary).rdbuf()).str();
}

}  // namespace orrery::exchange
