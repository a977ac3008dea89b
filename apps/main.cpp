// The grammar of the command line. Each command does its work in a file of its own, which need not compile
// CLI11.

#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <map>

#include "console.hpp"
#include "devices.hpp"
#include "diagram.hpp"
#include "exit_status.hpp"
#include "export.hpp"
#include "import.hpp"
#include "number.hpp"
#include "orrery/job.hpp"
#include "orrery/session.hpp"
#include "run.hpp"
#include "studio.hpp"

namespace orrery::cli {
namespace {

void set_parameter(std::map<std::string, double>& parameters, const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const std::string text = CLI::detail::trim_copy(setting.substr(equals + 1));
  std::optional<double> value = parse_number<double>(text);
  if (!value) value = days(text);
  if (equals == 0 || equals == std::string::npos || !value) {
    throw CLI::ValidationError("expected NAME=NUMBER, such as gain=2.5, but found '" + setting + "'");
  }
  parameters[CLI::detail::trim_copy(setting.substr(0, equals))] = *value;
}

void add_set(CLI::App& app, std::map<std::string, double>& parameters) {
  app.add_option("--set", "Replace the script's first assignment to NAME; repeatable")
      ->type_name("NAME=VALUE")
      ->take_all()
      ->each([&parameters](const std::string& setting) { set_parameter(parameters, setting); });
}

/// An option that takes a whole number from `least` up.
template <class Number, class Target>
CLI::Option* add_count(CLI::App& app, const std::string& name, Target& target, Number least,
                       const std::string& help) {
  const auto store = [&target, name, least](const std::string& text) {
    const std::optional<Number> count = parse_number<Number>(text);
    if (!count || *count < least) {
      throw CLI::ValidationError(
          name, "expected a whole number from " + std::to_string(least) + " up, but found '" + text + "'");
    }
    target = *count;  // NOLINT(bugprone-optional-value-conversion): only some targets are optional
  };
  return app.add_option_function<std::string>(name, store, help)->type_name("N");
}

/// An option that takes one of a few words.
template <class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Value& target,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  const auto store = [&target, name, choices, words](const std::string& word) {
    const auto found = std::ranges::find(choices, word, &std::pair<std::string, Value>::first);
    if (found == choices.end())
      throw CLI::ValidationError(name, "expected " + words + ", but found '" + word + "'");
    target = found->second;
  };
  return app.add_option_function<std::string>(name, store, help)->type_name(words);
}

void add_speed(CLI::App& app, double& speed) {
  const auto store = [&speed](const std::string& text) {
    speed = parse_number<double>(text).value_or(-1);
    if (speed < 0)
      throw CLI::ValidationError("--speed", "expected a number from 0 up, but found '" + text + "'");
  };
  app.add_option_function<std::string>("--speed", store, "Pace runs to X units of t a second")
      ->type_name("X");
}

void add_device(CLI::App& app, std::string& device) {
  app.add_option("--device", device, "Run replicas on cpu, opencl or opencl:N; see 'orrery devices'")
      ->type_name("NAME");
}

void check_not_program(const std::string& file, const std::string& program) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(file, ignored) &&
      std::filesystem::equivalent(file, program, ignored)) {
    throw CLI::ValidationError("writing '" + file + "' would overwrite the program");
  }
}

void check_outputs(const RunCommand& run) {
  const std::array<std::pair<std::string, std::string>, 4> outputs = {{{"--csv", run.options.csv},
                                                                       {"--vars", run.variables_file},
                                                                       {"--plot", run.plot_file},
                                                                       {"--report", run.report_file}}};
  for (const auto* output = outputs.begin(); output != outputs.end(); ++output) {
    const auto& [option, file] = *output;
    if (file.empty()) continue;
    check_not_program(file, run.program);
    for (const auto* other = outputs.begin(); other != output; ++other) {
      if (!other->second.empty() && would_replace(file, other->second))
        throw CLI::ValidationError(other->first + " and " + option + " name the same file, '" + file + "'");
    }
  }
  try {
    if (!run.plot_file.empty()) check_picture_name(run.plot_file);
  } catch (const Error& error) {
    throw CLI::ValidationError("--plot", error.message);
  }
}

/// The commas of `A[1,2]` part no names.
void add_names(std::vector<std::string>& names, const std::string& list) {
  std::string name;
  int depth = 0;
  for (const char c : list + ',') {
    depth += static_cast<int>(c == '[') - static_cast<int>(c == ']');
    if (c != ',' || depth > 0) {
      name += c;
    } else if (CLI::detail::trim(name).empty()) {
      depth = -1;
      break;
    } else {
      names.push_back(std::exchange(name, {}));
    }
  }
  if (depth != 0) throw CLI::ValidationError("expected NAME,..., such as x,v, but found '" + list + "'");
}

void add_run(CLI::App& parent, RunCommand& run) {
  CLI::App& app = *parent.add_subcommand("run", "Run a program");
  Options& options = run.options;
  app.add_option("FILE", run.program, "The program, usually a .src or .lst file, or an SBML model")
      ->type_name("")
      ->required();

  app.option_defaults()->group("Experiment");
  add_set(app, options.parameters);
  add_count(app, "--go", run.go, 0, "Continue past STOP up to N times");
  add_count(app, "--seed", options.seed, std::uint64_t{0}, "Seed the random numbers");
  add_choice(app, "--rng", options.generator,
             {{"default", Generator::Default}, {"drand48", Generator::Drand48}},
             "drand48 gives DESIRE's random numbers");
  add_speed(app, options.speed);
  app.add_flag("--allow-shell", run.allow_shell, "Let the program's 'sh' statements run");

  app.option_defaults()->group("Results");
  app.add_option("--plot", run.plot_file, "Save the plots as .svg, .png or .pdf")->type_name("FILE");
  app.add_option("--report", run.report_file, "Save plots, output and listing as one HTML page")
      ->type_name("FILE");
  app.add_option_function<std::string>(
         "--csv", [&options](const std::string& file) { options.csv = file; }, "Save the time histories")
      ->type_name("FILE");
  app.add_option("--record", "The values for --csv and the default plot, in this order")
      ->type_name("NAME,...")
      ->take_all()
      ->each([&options](const std::string& list) { add_names(options.columns, list); });
  app.add_option("--vars", run.variables_file, "Save the final variables as JSON")->type_name("FILE");
  add_choice(app, "--draw", run.draw, {{"auto", std::nullopt}, {"always", true}, {"never", false}},
             "Print plots as text; auto does so on a terminal");

  app.option_defaults()->group("Speed (results stay the same)");
  add_choice(app, "--engine", options.engine,
             {{"auto", Engine::Auto}, {"interpret", Engine::Interpret}, {"compile", Engine::Compile}},
             "auto compiles to native code when that pays");
  add_device(app, options.device);
  add_count(app, "--threads", options.threads, 1, "Default: all cores");
  app.add_option("--cpu", options.cpu, "Compile for this processor, such as x86-64-v3")->type_name("NAME");
  app.add_flag("--stats", run.statistics, "Report times, steps and engine on standard error");
  app.add_flag("--show-ir", run.shows_ir, "Print each stage of the compiler on standard error");

  app.footer(
      "Examples:\n"
      "  orrery run servo.src\n"
      "  orrery run servo.src --set gain=40 --set TMAX=5 --plot servo.svg\n"
      "  orrery run servo.src --csv /dev/stdout | head\n\n"
      "Exit status: 0, 1 for a fault in the program or its run, 2 for wrong usage, 130 after Ctrl-C.");
  app.callback([&run] {
    check_outputs(run);
    run();
  });
}

void add_console(CLI::App& parent, ConsoleCommand& console) {
  CLI::App& app = *parent.add_subcommand("console", "Open the command window; the default");
  app.add_option("FILE", console.program, "A program to load")->type_name("");
  add_speed(app, console.speed);
  add_device(app, console.device);
  app.add_flag("--allow-shell", console.allow_shell, "Let 'sh' statements run");
  app.callback([&console] { console(); });
}

void add_studio(CLI::App& parent, StudioCommand& studio) {
  CLI::App& app = *parent.add_subcommand("studio", "Edit and run programs in a browser");
  app.add_option("FILE", studio.file, "A program to open, or a folder to work in")->type_name("");
  add_count(app, "--port", studio.port, 0, "Listen on this port; 0 is any free one")
      ->check(CLI::Range(65535).description(""));
  add_device(app, studio.device);
  app.callback([&studio] { studio(); });
}

void add_diagram(CLI::App& parent, DiagramCommand& diagram) {
  CLI::App& app = *parent.add_subcommand("diagram", "Draw a block diagram");
  app.add_option("FILE", diagram.program, "The program; not needed for a block of the library")
      ->type_name("");
  app.add_option("--block", diagram.block, "Default: the program's last block")->type_name("NAME");
  app.add_option("-o,--output", diagram.file,
                 "Save as .svg, .png, .pdf or .dot. Default: SVG on standard output")
      ->type_name("FILE");
  app.callback([&diagram] {
    if (diagram.program.empty() && diagram.block.empty()) throw CLI::RequiredError("FILE or --block");
    check_not_program(diagram.file, diagram.program);
    diagram();
  });
}

void add_import(CLI::App& parent, ImportCommand& command) {
  CLI::App& app = *parent.add_subcommand("import", "Turn an SBML model into a program");
  app.add_option("FILE", command.model, "The model, usually an .xml file")->type_name("")->required();
  app.add_option("-o,--output", command.file, "Default: standard output")->type_name("FILE");
  app.callback([&command] {
    check_not_program(command.file, command.model);
    command();
  });
}

void check_export(ExportCommand& command) {
  for (std::optional<std::string>* file : {&command.cpp_file, &command.fmu_file}) {
    if (!*file) continue;
    // In `--cpp model.src` the option has no file of its own.
    if (command.program.empty() && ((*file)->ends_with(".src") || (*file)->ends_with(".lst")))
      std::swap(command.program, **file);
    check_not_program(**file, command.program);
  }
  if (command.program.empty() && command.blocks.empty() && !command.library)
    throw CLI::RequiredError("FILE, --block or --library");
  if (!command.cpp_file && !command.fmu_file) throw CLI::RequiredError("--cpp or --fmu");
  if (command.fmu_file && (command.blocks.size() > 1 || command.library))
    throw CLI::ValidationError("--fmu", "a unit holds one block");
}

void add_export(CLI::App& parent, ExportCommand& command) {
  CLI::App& app = *parent.add_subcommand("export", "Turn a block into C++ or an FMU");
  const auto add_file = [&app](const std::string& name, std::optional<std::string>& target,
                               const std::string& help) {
    app.add_option_function<std::string>(
           name, [&target](const std::string& file) { target = file; }, help)
        ->expected(0, 1)
        ->type_name("[FILE]");
  };
  app.add_option("FILE", command.program, "The program; not needed for a block of the library")
      ->type_name("");
  add_file("--cpp", command.cpp_file, "A header with no dependencies. Default: standard output");
  add_file("--fmu", command.fmu_file, "An FMI 2.0 co-simulation unit. Default: BLOCK.fmu");
  app.add_option("--block", command.blocks, "Repeatable. Default: the program's last block")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app.add_flag("--library", command.library, "The whole library, as in orrery/filters.hpp")
      ->excludes("--block", "FILE");
  add_set(app, command.parameters);
  app.callback([&command] {
    check_export(command);
    command();
  });
}

std::string usage_message(const CLI::App* app, const CLI::Error& error) {
  const std::vector<CLI::App*> commands = app->get_subcommands();
  if (!commands.empty()) {
    return std::string("error: ") + error.what() + "\nhint: see 'orrery " + commands.front()->get_name() +
           " --help'\n";
  }
  const std::vector<std::string> words = app->remaining();
  if (words.empty()) return app->help();
  std::error_code ignored;
  return "error: '" + words.front() + "' is not a command\nhint: " +
         (std::filesystem::exists(words.front(), ignored) ? "try 'orrery run " + words.front() + "'\n"
                                                          : "see 'orrery --help'\n");
}

ExitStatus run_command_line(int argc, char** argv) {
  CLI::App app("Orrery simulates dynamic systems written in the DESIRE language.", "orrery");
  app.set_version_flag("--version", "orrery " + std::string(version()));
  app.require_subcommand(1);
  app.failure_message(usage_message);
  app.get_formatter()->column_width(35);
  app.footer("'orrery COMMAND --help' lists a command's options.");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.group("Commands");

  RunCommand run;
  add_run(app, run);
  ConsoleCommand console;
  add_console(app, console);
  StudioCommand studio;
  add_studio(app, studio);
  DiagramCommand diagram;
  add_diagram(app, diagram);
  ImportCommand importing;
  add_import(app, importing);
  ExportCommand exporting;
  add_export(app, exporting);
  app.add_subcommand("devices", "List the devices that replicas can run on")->callback(list_devices);

  if (argc == 1) console();
  try {
    app.parse(argc, argv);
    return ExitStatus::Success;
  } catch (const CLI::ParseError& error) {
    if (!Job::is_first_rank()) return ExitStatus::Success;
    if (app.exit(error) != 0) return ExitStatus::Usage;
    if (std::cout.flush()) return ExitStatus::Success;
    std::perror("error: cannot write to standard output");
    return ExitStatus::Fault;
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return ExitStatus::Fault;
  }
}

/// Makes every failure of output an error with a message.
void prepare_output() {
  // Children would inherit SIG_IGN.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
  // Where it is ignored, the status of a child is lost.
  std::signal(SIGCHLD, SIG_DFL);
  // The next file to be opened would take the place of a closed stream. This stand-in refuses all use.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH);
  }
}

}  // namespace
}  // namespace orrery::cli

int main(int argc, char** argv) {
  orrery::cli::prepare_output();
  try {
    return static_cast<int>(orrery::cli::run_command_line(argc, argv));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: internal fault, please report it: %s\n", error.what());
    return static_cast<int>(orrery::cli::ExitStatus::Fault);
  }
}
