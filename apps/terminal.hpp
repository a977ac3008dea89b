#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "orrery/session.hpp"

namespace orrery::cli {

/// Such as "████░░░░  50%  t = 2.5".
std::string progress_bar(double time, double fraction_done);

/// The standard streams, shared in good order by a program's output, messages, plots and a line of progress.
class Terminal {
 public:
  Terminal();

  /// Connects a session to this terminal, which must outlive it.
  [[nodiscard]] Callbacks callbacks(bool allow_shell);
  /// Whether standard output is a screen, rather than a file or pipe.
  [[nodiscard]] bool is_screen() const { return screen_; }

  /// These throw Error if standard output takes no more.
  void print(std::string_view text);
  void draw(const Figure& figure);
  void flush();
  /// Finishes a line that the program has left open.
  void end_line() { print(within_line_ ? "\n" : ""); }
  void show_progress(double time, double fraction_done);
  /// Work that ends within half a second from now shows no progress.
  void defer_progress();

  /// A line on standard error.
  void tell(std::string_view message);

  /// Whether there is a user at a keyboard and a screen on which lines can be redrawn.
  [[nodiscard]] static bool is_interactive();
  /// Keeps a figure and a caption up to date above a prompt, until anything else is written.
  void show_panel(const std::optional<Figure>& figure, const std::string& caption);
  /// The line that the user has typed at that prompt, if it is complete.
  [[nodiscard]] std::optional<std::string> typed_line();
  [[nodiscard]] static int width();

 private:
  using Clock = std::chrono::steady_clock;

  void show_status(std::string_view status);
  [[nodiscard]] bool is_progress_due() const;
  void replace_progress(const std::string& line);
  void hide_progress();
  std::optional<std::string> read_line(std::string_view prompt);
  int run_shell(const std::string& line, const std::filesystem::path& folder);

  std::FILE* output_;
  int output_failure_ = 0;  ///< Met while telling, and not yet reported
  bool screen_;
  bool within_line_ = false;  ///< Progress would overwrite what was printed last
  bool progress_shown_ = false;
  int panel_height_ = 0;  ///< The lines between its top and the cursor
  std::string status_;    ///< Stands before the progress of a run
  Clock::time_point next_progress_;
  /// The first report from the present run, from which its pace is measured.
  Clock::time_point first_report_;
  double first_fraction_ = 0;
  double last_fraction_ = 1;
};

}  // namespace orrery::cli
