// orrery._core: the C++ interface, as the package in python/orrery needs it. _core.pyi lists what is here.

#include <pybind11/stl.h>

#include "base_types.hpp"
#include "orrery/devices.hpp"
#include "slots.hpp"

namespace orrery::python {
namespace {

namespace py = pybind11;

/// The package passes only contiguous arrays of doubles.
std::vector<double> numbers_of(const py::buffer& array) {
  const py::buffer_info view = array.request();
  const auto* first = static_cast<const double*>(view.ptr);
  return {first, first + view.size};
}

std::function<void(std::string_view)> text_sink(py::function sink) {
  return [sink = std::move(sink)](std::string_view text) {
    const HeldGil held;
    call(sink, decoded(text));
  };
}

void on_input(Options& options, py::function ask) {
  options.callbacks.read_line = [ask = std::move(ask)](std::string_view prompt) {
    const HeldGil held;
    return call(ask, decoded(prompt)).cast<std::optional<std::string>>();
  };
}

void on_shell(Options& options, py::function shell) {
  options.callbacks.shell = [shell = std::move(shell)](const std::string& line,
                                                       const std::filesystem::path& folder) {
    const HeldGil held;
    return call(shell, py::str(line), py::str(folder.string())).cast<int>();
  };
}

void bind_options(py::module_& module) {
  py::enum_<Engine>(module, "Engine")
      .value("auto", Engine::Auto)
      .value("interpret", Engine::Interpret)
      .value("compile", Engine::Compile);
  py::enum_<Generator>(module, "Generator")
      .value("default", Generator::Default)
      .value("drand48", Generator::Drand48);

  py::class_<Options>(module, "Options")
      .def(py::init())
      .def_readwrite("engine", &Options::engine)
      .def_readwrite("threads", &Options::threads)
      .def_readwrite("cpu", &Options::cpu)
      .def_readwrite("device", &Options::device)
      .def_readwrite("generator", &Options::generator)
      .def_readwrite("seed", &Options::seed)
      .def_readwrite("figures", &Options::figures)
      .def_readwrite("histories", &Options::histories)
      .def_readwrite("record", &Options::record)
      .def_readwrite("record_unlisted", &Options::record_unlisted)
      .def("on_print",
           [](Options& self, py::function sink) { self.callbacks.print = text_sink(std::move(sink)); })
      .def("on_warning",
           [](Options& self, py::function sink) { self.callbacks.warn = text_sink(std::move(sink)); })
      .def("on_input", &on_input)
      .def("on_shell", &on_shell);
}

/// A method that makes `kAction(session, arguments...)` without the GIL, and says whether it finished.
template <auto kAction, class... Arguments>
py::bool_ driven(GuardedSession& self, Arguments... arguments) {
  return self.drive([&](Session& session) { return std::invoke(kAction, session, arguments...); }) ==
         Status::Finished;
}

Status start(Session& session) {
  session.start();
  return Status::Finished;
}

void set_parameters(GuardedSession& self, std::map<std::string, double> numbers,
                    const std::map<std::string, py::buffer>& arrays) {
  std::map<std::string, std::vector<double>> sweep;
  for (const auto& [name, array] : arrays) sweep[name] = numbers_of(array);
  self.set_parameters(std::move(numbers), std::move(sweep));
}

void set_table(GuardedSession& self, const std::string& file,
               const std::vector<std::tuple<std::string, py::buffer, bool, bool>>& given) {
  std::vector<Column> columns;
  columns.reserve(given.size());
  for (const auto& [name, array, holds_dates, is_index] : given)
    columns.push_back({name, numbers_of(array), holds_dates, is_index});
  self.idle().set_table(file, std::move(columns));
}

std::map<std::string, double> constants_of(GuardedSession& self) {
  std::map<std::string, double> values;
  for (const Constant& constant : self.idle().constants()) values[constant.name] = constant.value;
  return values;
}

py::list list_devices() {
  py::list all;
  for (const auto& [choice, name, platform, is_gpu, memory, obstacle] : devices())
    all.append(py::make_tuple(choice, decoded(name), decoded(platform), is_gpu, memory, obstacle));
  return all;
}

void bind_session(py::module_& module) {
  using Self = GuardedSession;
  using Name = const std::string&;
  const py::class_<Snapshot> snapshot(module, "Snapshot", "A model's state at one instant.");

  py::class_<Self>(module, "Session")
      .def(py::init<Name, std::optional<std::string>, Options>())
      .def("set_parameters", &set_parameters)
      .def("set_table", &set_table)
      .def("go", &driven<&Session::go>)
      .def("start", &driven<&start>)
      .def("execute", &driven<&Session::execute, Name>)
      .def("close_files", [](Self& self) { self.idle().close_files(); })
      .def("snapshot", [](Self& self) { return self.idle().snapshot(); })
      .def("restore", [](Self& self, const Snapshot& state) { self.changing().restore(state); })
      .def("constants", &constants_of)
      .def("get", [](Self& self, Name name) { return value_of(self.idle().variable(name)); })
      .def("set_number", [](Self& self, Name name, double value) { self.changing().set(name, value); })
      .def("set_array", [](Self& self, Name name,
                           const py::buffer& array) { self.changing().set(name, numbers_of(array)); })
      .def("save_report", [](Self& self, Name file) { self.idle().save_report(file); })
      // A session may still be drawing on a figure that it has handed out.
      .def("figure_json",
           [](Self& self, const Figure& figure) { return self.idle(), decoded(figure.json()); })
      .def("figure_text",
           [](Self& self, const Figure& figure) { return self.idle(), decoded(figure.text()); })
      .def("save_figure",
           [](Self& self, const Figure& figure, Name file) { self.idle(), figure.save(file); });
}

}  // namespace
}  // namespace orrery::python

PYBIND11_MODULE(_core, module) {
  using namespace orrery::python;
  module.attr("version") = orrery::version();
  pybind11::register_local_exception_translator(&translate_error);
  module.def("devices", &list_devices);
  bind_options(module);
  bind_outcome(module);
  bind_session(module);
  add_model_base(module);
  add_result_base(module);
}
