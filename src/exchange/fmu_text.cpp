#include "exchange/fmu_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "exchange/class_interface.hpp"
#include "exchange/standalone_kernel.hpp"
#include "io/text.hpp"

namespace orrery::embedded {
extern const std::string_view kDiagnosis;
extern const std::string_view kFmiFunctions;
}  // namespace orrery::embedded

namespace orrery::exchange {
namespace {

constexpr double kDefaultStep = 0.01;

constexpr std::string_view kRoot = R"(<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" modelName="{name}" guid="{guid}" generationTool="Orrery" variableNamingConvention="flat">
{contents}</fmiModelDescription>
)";

constexpr std::string_view kContents =
    R"(  <CoSimulation modelIdentifier="{identifier}" canHandleVariableCommunicationStepSize="true" canGetAndSetFMUstate="true" canNotUseMemoryManagementFunctions="true"/>
  <LogCategories>
    <Category name="logStatusWarning"/>
    <Category name="logStatusDiscard"/>
    <Category name="logStatusError"/>
  </LogCategories>
  <DefaultExperiment startTime="{start}" stopTime="{stop}" stepSize="{step}"{tolerance}/>
  <ModelVariables>
{variables}  </ModelVariables>
  <ModelStructure>
    <Outputs>
{outputs}    </Outputs>
    <InitialUnknowns>
{outputs}    </InitialUnknowns>
  </ModelStructure>
)";

constexpr std::string_view kSource =
    R"({origin}// Compile it into a shared library as C++17, without fusing products and sums (-ffp-contract=off).

#include <{headers}>
#include <cstdio>
#include <new>
#include <string>

namespace {{

constexpr const char* kGuid = "{guid}";

{contents}}}  // namespace

{functions})";

constexpr std::string_view kTables = R"(constexpr double kDefaultStep = {step};
constexpr bool kIsNamedRule = {is_named};
constexpr std::size_t kInputs = {inputs}, kOutputs = {outputs};

/// By value reference: the inputs, then the outputs, then the parameters.
struct Variable {{ const char* name; std::size_t place; double start; }};
constexpr Variable kVariables[] = {{
{variables}}};

struct Integral {{ const char* name; const char* where; std::size_t place, rate, size; }};
constexpr std::array<Integral, {state_count}> kIntegrals = {{{{
{states}}}}};

struct Fault {{ const char* where; const char* message; const char* hint; std::size_t time; }};
constexpr std::array<Fault, {fault_count}> kFaults = {{{{
{faults}}}}};

)";

/// One real variable of the unit.
struct Scalar {
  std::string name;
  std::size_t place = 0;
  double start = 0;
};

struct Scalars {
  explicit Scalars(const StandaloneKernel& code) {
    const auto add = [&](const Port& port, const std::string& name) {
      for (std::size_t i = 0; i < std::max<std::size_t>(port.size, 1); ++i) {
        all.push_back({port.size > 0 ? fmt::format("{}[{}]", name, i + 1) : name,
                       code.place_of(port.variable, i), port.values.empty() ? 0 : port.values[i]});
      }
    };
    for (const Port& input : code.inputs) add(input, input.name);
    inputs = all.size();
    for (const Port& output : code.outputs) add(output, output.name);
    outputs = all.size() - inputs;
    for (const Port& parameter : code.parameters) {
      // A block within may read a variable of the script that the outer one hides.
      const bool is_hidden = std::ranges::count(code.inputs, parameter.name, &Port::name) > 0 ||
                             std::ranges::count(code.outputs, parameter.name, &Port::name) > 0;
      add(parameter, (is_hidden ? "script." : "") + parameter.name);
    }
  }

  std::vector<Scalar> all;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
};

/// As XML Schema spells a double.
std::string xml_number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "INF" : "-INF";
  return fmt::format("{}", value);
}

/// A literal. Octal escapes end after three digits, and `?` could begin a trigraph.
std::string cpp_string(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : io::printable_line(text)) {
    const bool is_plain = byte < 0x7F && byte != '"' && byte != '\\' && byte != '?';
    literal += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

/// Without the file's folder, which means nothing where the unit runs.
std::string cpp_location(syntax::Location where) {
  if (where.source == nullptr) return cpp_string("");
  return cpp_string(fmt::format("{}:{}:{}: ", std::filesystem::path(where.source->name).filename().string(),
                                where.line, where.column));
}

double positive_or(const model::Symbol& symbol, double otherwise) {
  return symbol.defined() && symbol.value > 0 ? symbol.value : otherwise;
}

std::string description_of(const StandaloneKernel& code, const Scalars& scalars,
                           const std::string& identifier, const model::Store& store) {
  std::string variables;
  std::string outputs;
  for (std::size_t reference = 0; const Scalar& scalar : scalars.all) {
    const bool is_input = reference < scalars.inputs;
    const bool is_output = !is_input && reference < scalars.inputs + scalars.outputs;
    const std::string_view kind =
        is_output ? R"(causality="output")" : R"(causality="parameter" variability="tunable")";
    variables +=
        fmt::format("    <ScalarVariable name=\"{}\" valueReference=\"{}\" {}><Real{}/></ScalarVariable>\n",
                    io::escaped_markup(scalar.name), reference, is_input ? R"(causality="input")" : kind,
                    is_output ? "" : fmt::format(" start=\"{}\"", xml_number(scalar.start)));
    ++reference;
    if (is_output) outputs += fmt::format("      <Unknown index=\"{}\"/>\n", reference);
  }
  const double start = store[model::kTime].value;
  const bool controls_error = code.kernel().plan.is_adaptive();
  return fmt::format(
      kContents, fmt::arg("identifier", identifier), fmt::arg("start", xml_number(start)),
      fmt::arg("stop", xml_number(start + positive_or(store[model::kSpan], 1))),
      fmt::arg("step", xml_number(positive_or(store[model::kStep], kDefaultStep))),
      fmt::arg("tolerance", controls_error ? fmt::format(" tolerance=\"{}\"", code.tolerance()) : ""),
      fmt::arg("variables", variables), fmt::arg("outputs", outputs));
}

std::string tables_of(const StandaloneKernel& code, const Scalars& scalars, const model::Store& store) {
  const model::Model& model = code.kernel().model;
  std::string variables;
  for (const Scalar& scalar : scalars.all) {
    variables += fmt::format("    {{{}, {}, {}}},\n", cpp_string(scalar.name), scalar.place,
                             backend::cpp_number(scalar.start));
  }
  std::string states;
  for (const model::State& state : code.states()) {
    const std::string& name = model.variables[state.variable].name;
    states += fmt::format("    {{{}, {}, {}, {}, {}}},\n", cpp_string(name.substr(0, name.find('#'))),
                          cpp_location(state.where), code.place_of(state.variable), code.place_of(state.rate),
                          std::max<std::size_t>(state.size, 1));
  }
  std::vector<model::Fault> all_faults = model.faults;
  for (const model::Clock& clock : model.clocks)
    all_faults.push_back({clock.where, "this section cannot tick", integrators::Ticker::kRequirement});
  std::string faults;
  for (const model::Fault& fault : all_faults) {
    faults +=
        fmt::format("    {{{}, {}, {}, {}}},\n", cpp_location(fault.where), cpp_string(fault.message),
                    cpp_string(fault.hint), code.place_of(fault.time >= 0 ? fault.time : model.signals.time));
  }
  return fmt::format(kTables,
                     fmt::arg("step", backend::cpp_number(positive_or(store[model::kStep], kDefaultStep))),
                     fmt::arg("is_named", code.kernel().plan.named), fmt::arg("inputs", scalars.inputs),
                     fmt::arg("outputs", scalars.outputs), fmt::arg("variables", variables),
                     fmt::arg("state_count", code.states().size()), fmt::arg("states", states),
                     fmt::arg("fault_count", all_faults.size()), fmt::arg("faults", faults));
}

}  // namespace

FmuText to_fmu_text(const syntax::Block& block, frontend::Workspace& workspace, const std::string& origin) {
  const StandaloneKernel code(block, workspace);
  const Scalars scalars(code);
  const std::string identifier = ClassInterface(block).name;
  const std::string description = description_of(code, scalars, identifier, workspace);
  const std::string source = fmt::format("{}{}{}\n", code.source(), tables_of(code, scalars, workspace),
                                         body_of(embedded::kDiagnosis));
  const std::string guid = fmt::format("{:016x}", std::hash<std::string>()(description + source));
  return {identifier,
          fmt::format(kRoot, fmt::arg("name", io::escaped_markup(block.name)), fmt::arg("guid", guid),
                      fmt::arg("contents", description)),
          fmt::format(kSource,
                      fmt::arg("origin", comment("//", "Generated by `orrery export` from " + origin + '.')),
                      fmt::arg("headers", fmt::join(StandaloneKernel::kHeaders, ">\n#include <")),
                      fmt::arg("guid", guid), fmt::arg("contents", source),
                      fmt::arg("functions", embedded::kFmiFunctions))};
}

}  // namespace orrery::exchange
