#include "console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "exit_status.hpp"
#include "help_text.hpp"
#include "line_editor.hpp"
#include "number.hpp"
#include "orrery/help.hpp"
#include "steering.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;
using LineKind = LineEditor::Line::Kind;

[[noreturn]] void refuse(const std::string& message, const std::string& hint) {
  throw Error(fmt::format("error: {}\nhint: {}", message, hint));
}

/// Whether more lines could mend it, as with a `for` that has no `next` yet.
bool is_unfinished(const Error& error) {
  return error.file == "console" && error.message.starts_with("this `") &&
         std::ranges::any_of(
             std::array{"end", "end while", "next", "proceed", "until"},
             [&](const char* closer) { return error.message.ends_with(fmt::format("has no `{}`", closer)); });
}

std::string unquoted(const std::string& name) {
  const bool is_quoted = name.size() > 1 && (name[0] == '\'' || name[0] == '"') && name.back() == name[0];
  return is_quoted ? name.substr(1, name.size() - 2) : name;
}

std::vector<std::string> files_like(std::string_view start) {
  const std::string folder(start.substr(0, start.rfind('/') + 1));
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
    names.push_back(folder + file.path().filename().string() + (file.is_directory(ignored) ? "/" : ""));
  }
  return names;
}

class Console {
 public:
  explicit Console(const ConsoleCommand& command)
      : command_(command), session_(Session::from_text("", options(command.speed), "console")) {}

  ExitStatus operator()() {
    const bool has_user = isatty(STDIN_FILENO) != 0;
    if (has_user)
      terminal_.tell(fmt::format("Orrery {}. Type 'help' for help, and 'quit' to leave.", version()));
    if (!command_.program.empty()) attempt([&] { load(command_.program); });
    while (!is_done_) {
      const LineEditor::Line line = ask("> ");
      if (line.kind == LineKind::End) break;
      editor_.remember(line.text);
      attempt([&] { obey(line.text); });
    }
    attempt([&] { session_.close_files(); });
    return has_failed_ && !has_user ? ExitStatus::Fault : ExitStatus::Success;
  }

 private:
  using Handler = void (Console::*)(const std::string& argument);

  Options options(double speed) {
    Options chosen{
        .device = command_.device, .speed = speed, .callbacks = terminal_.callbacks(command_.allow_shell)};
    chosen.callbacks.read_line = [this](std::string_view prompt) {
      LineEditor::Line line = ask(prompt);
      return line.kind == LineKind::Text ? std::optional(std::move(line.text)) : std::nullopt;
    };
    steering_.attach(chosen);
    return chosen;
  }

  LineEditor::Line ask(std::string_view prompt) {
    if (terminal_.is_screen()) terminal_.end_line();
    terminal_.flush();
    return editor_.read(prompt);
  }

  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      has_failed_ = true;
      terminal_.tell(error.what());
    }
  }

  void obey(const std::string& line) {
    static const std::map<std::string, Handler> handlers = {
        {"load", &Console::load},   {"run", &Console::run},     {"go", &Console::go},
        {"list", &Console::list},   {"trace", &Console::trace}, {"help", &Console::help},
        {"speed", &Console::speed}, {"show", &Console::show},   {"export", &Console::save},
        {"quit", &Console::quit},   {"exit", &Console::quit},   {"bye", &Console::quit}};
    const CommandLine command(line);
    const auto handler = handlers.find(command.word);
    const bool is_statement = (command.word == "go" || command.word == "trace") && !command.argument.empty();
    if (handler == handlers.end() || is_statement) return execute(line);
    (this->*handler->second)(unquoted(command.argument));
  }

  void execute(std::string text) {
    for (;;) {
      try {
        drive([&](Session& session) { return session.execute(text); });
        return;
      } catch (const Error& error) {
        if (!is_unfinished(error)) throw;
        const LineEditor::Line more = ask("... ");
        if (more.kind == LineKind::Cancelled) return;
        if (more.kind == LineKind::End) throw;
        editor_.remember(more.text);
        text += '\n' + more.text;
      }
    }
  }

  void drive(const std::function<Status(Session&)>& action) {
    Status status = Status::Finished;
    try {
      status = steering_.drive(session_, action);
    } catch (const Error&) {
      draw_changes();
      throw;
    }
    draw_changes();
    if (status == Status::Paused) {
      terminal_.tell(
          fmt::format("Paused at t = {:g}, in {}. 'go' continues.", session_.get("t"), session_.position()));
    } else if (status == Status::Stopped) {
      terminal_.tell(
          fmt::format("STOP at {}.{}", session_.position(), session_.can_go() ? " 'go' continues." : ""));
    }
  }

  /// Draws the figures that are new, or have grown.
  void draw_changes() {
    std::multiset<std::string> earlier = std::exchange(drawn_, {});
    for (const Figure& figure : session_.figures()) {
      if (!earlier.extract(*drawn_.insert(figure.text()))) terminal_.draw(figure);
    }
  }

  void adopt(Session loaded) {
    session_.close_files();
    session_ = std::move(loaded);
    session_.set_tracing(is_tracing_);
  }

  void load(const std::string& name) {
    if (name.empty()) refuse("no file is named", "type 'load FILE'");
    std::error_code ignored;
    const fs::path file =
        !fs::is_regular_file(name, ignored) && fs::exists(name + ".src", ignored) ? name + ".src" : name;
    // Even if it has a fault, `run` is to try it again.
    file_ = file;
    adopt(Session::load(file, options(steering_.speed())));
  }

  void run(const std::string& name) {
    if (name.empty() && file_.empty()) refuse("there is no program to run", "type 'run FILE'");
    load(name.empty() ? file_.string() : name);
    drawn_.clear();
    drive(&Session::run);
  }

  void go(const std::string& /*argument*/) {
    if (!session_.can_go())
      refuse("there is nothing to continue", "'run' starts the program, and 'drun' one more run");
    drive(&Session::go);
  }

  void list(const std::string& range) {
    const std::size_t dash = range.find('-');
    const auto bound = [&](const std::string& text, int otherwise) {
      const std::optional<int> number = text.empty() ? otherwise : parse_number<int>(text);
      if (!number) refuse("'" + range + "' is no range of lines", "type 'list', 'list 12' or 'list 10-20'");
      return *number;
    };
    const int first = bound(range.substr(0, dash), 1);
    const int last = bound(range.substr(dash + 1), std::numeric_limits<int>::max());
    if (session_.listing().empty()) refuse("there is no program to list", "type 'load FILE'");
    std::istringstream lines(session_.listing());
    std::string line;
    for (int number = 1; number <= last && std::getline(lines, line); ++number) {
      if (number >= first) terminal_.print(fmt::format("{:4}  {}\n", number, line));
    }
  }

  void trace(const std::string& /*argument*/) {
    is_tracing_ = !is_tracing_;
    session_.set_tracing(is_tracing_);
    terminal_.tell(is_tracing_ ? "Tracing is on." : "Tracing is off.");
  }

  void help(const std::string& word) {
    const std::size_t width = std::clamp(Terminal::width() - 1, 40, 100);
    terminal_.print(word.empty() ? help_overview(width) : help_on(word, width));
  }

  void speed(const std::string& argument) {
    if (!argument.empty()) return steering_.set_speed(session_, argument);
    terminal_.print(fmt::format("speed {:g}\n", steering_.speed()));
  }

  void show(const std::string& /*argument*/) {
    drawn_.clear();
    draw_changes();
    if (drawn_.empty()) terminal_.tell("Nothing has been drawn yet.");
  }

  void save(const std::string& name) {
    const fs::path extension = fs::path(name).extension();
    if (extension == ".html") return session_.save_report(name);
    if (extension == ".json") return session_.save_variables(name);
    if (extension == ".svg" || extension == ".png" || extension == ".pdf") return session_.save_plot(name);
    refuse("cannot export to '" + name + "'", "name a .svg, .png, .pdf, .html or .json file");
  }

  void quit(const std::string& /*argument*/) { is_done_ = true; }

  std::vector<std::string> complete(std::string_view& start) const {
    const CommandLine command(start);
    const bool has_argument = !command.argument.empty() || start.ends_with(' ');
    if (has_argument && (command.word == "load" || command.word == "run" || command.word == "export")) {
      start.remove_prefix(start.size() - command.argument.size());
      return files_like(start);
    }
    start.remove_prefix(start.find_last_of(" \t()[]{},;|+-*/^=<>") + 1);
    std::vector<std::string> words;
    for (const Variable& variable : session_.variables()) words.push_back(variable.name);
    for (const HelpEntry& entry : help_entries())
      words.insert(words.end(), entry.names.begin(), entry.names.end());
    return words;
  }

  const ConsoleCommand& command_;
  Terminal terminal_;
  Steering steering_{terminal_};
  LineEditor editor_{std::bind_front(&Console::complete, this)};
  Session session_;
  fs::path file_;
  std::multiset<std::string> drawn_;
  bool is_tracing_ = false;
  bool is_done_ = false;
  bool has_failed_ = false;
};

}  // namespace

void ConsoleCommand::operator()() const {
  Console console(*this);
  ExitStatus status = ExitStatus::Fault;
  try {
    status = console();
  } catch (const Error& output_failure) {
    std::fprintf(stderr, "%s\n", output_failure.what());
  }
  std::fflush(nullptr);
  // Destroying the session would wait for a compile in the background.
  std::_Exit(static_cast<int>(status));
}

}  // namespace orrery::cli
