#include "terminal.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <system_error>
#include <utility>

namespace orrery::cli {
namespace {

using namespace std::chrono_literals;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_terminal(int stream) {
  if (environment("OMPI_COMM_WORLD_RANK").empty()) return isatty(stream) != 0;
  // mpirun relays the streams, and what counts is where its own go.
  std::error_code ignored;
  const std::string device =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", getppid(), stream), ignored);
  return device.starts_with("/dev/pts/") || device.starts_with("/dev/tty");
}

bool takes_escapes(int stream) { return is_terminal(stream) && environment("TERM") != "dumb"; }

winsize size_of(int stream) {
  winsize size{};
  if (ioctl(stream, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {.ws_row = 24, .ws_col = 80};
  return size;
}

[[noreturn]] void fail(std::string_view action, int code) {
  throw Error(fmt::format("error: cannot {}: {}", action, std::generic_category().message(code)));
}

/// A stream that waits where a non-blocking descriptor is full. `stdout` would lose that output.
std::FILE* patient_output() {
  const auto write = [](void* /*cookie*/, const char* bytes, std::size_t size) -> ssize_t {
    const int failure = write_all(STDOUT_FILENO, {bytes, size});
    if (failure != 0) errno = failure;
    return failure == 0 ? static_cast<ssize_t>(size) : 0;
  };
  return fopencookie(nullptr, "w", {.write = write});
}

void show(std::string_view text) { write_all(STDERR_FILENO, text); }

std::string duration_text(double seconds) {
  const auto whole = static_cast<long>(std::ceil(std::min(seconds, 1e12)));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string text_of(const Figure& figure, int lines_to_spare) {
  const winsize size = size_of(STDOUT_FILENO);
  const bool coloured = takes_escapes(STDOUT_FILENO) && environment("NO_COLOR").empty();
  return figure.text(std::min<int>(size.ws_col, 120), std::clamp(size.ws_row - lines_to_spare, 12, 28),
                     coloured);
}

}  // namespace

std::string progress_bar(double time, double fraction_done) {
  constexpr int kBarWidth = 24;
  std::string bar;
  for (int i = 0; i < kBarWidth; ++i) bar += i + 0.5 < fraction_done * kBarWidth ? "█" : "░";
  return bar + fmt::format(" {:3.0f}%  t = {:<10.6g}", 100 * fraction_done, time);
}

Terminal::Terminal() : output_(patient_output()), screen_(is_terminal(STDOUT_FILENO)) {
  static std::array<char, 1 << 16> buffer;
  std::setvbuf(output_, buffer.data(), screen_ ? _IOLBF : _IOFBF, buffer.size());
}

Callbacks Terminal::callbacks(bool allow_shell) {
  Callbacks callbacks{.print = std::bind_front(&Terminal::print, this),
                      .warn = std::bind_front(&Terminal::tell, this),
                      .read_line = std::bind_front(&Terminal::read_line, this)};
  if (takes_escapes(STDERR_FILENO)) {
    callbacks.progress = std::bind_front(&Terminal::show_progress, this);
    callbacks.status = std::bind_front(&Terminal::show_status, this);
  }
  if (allow_shell) callbacks.shell = std::bind_front(&Terminal::run_shell, this);
  return callbacks;
}

void Terminal::print(std::string_view text) {
  if (text.empty()) return;
  if (screen_) hide_progress();
  within_line_ = text.back() != '\n';
  if (fwrite_unlocked(text.data(), 1, text.size(), output_) != text.size())
    fail("write to standard output", errno);
}

void Terminal::draw(const Figure& figure) {
  print(within_line_ ? "\n\n" : "\n");
  print(text_of(figure, 2));
}

void Terminal::flush() {
  hide_progress();
  if (std::fflush(output_) != 0) output_failure_ = errno;
  if (output_failure_ != 0) fail("write to standard output", std::exchange(output_failure_, 0));
}

void Terminal::tell(std::string_view message) {
  hide_progress();
  if (std::fflush(output_) != 0) output_failure_ = errno;
  const bool break_line = screen_ && std::exchange(within_line_, false);
  show(fmt::format("{}{}\n", break_line ? "\n" : "", message));
}

void Terminal::defer_progress() {
  next_progress_ = Clock::now() + 500ms;
  last_fraction_ = 1;
}

void Terminal::show_progress(double time, double fraction_done) {
  const Clock::time_point now = Clock::now();
  if (fraction_done < std::exchange(last_fraction_, fraction_done)) {
    first_report_ = now;
    first_fraction_ = fraction_done;
  }
  if (!is_progress_due()) return;

  std::string line = (status_.empty() ? "" : status_ + "  ") + progress_bar(time, fraction_done);
  const std::chrono::duration<double> elapsed = now - first_report_;
  if (elapsed > 300ms && fraction_done > first_fraction_) {
    line += ' ' + duration_text(elapsed.count() * (1 - fraction_done) / (fraction_done - first_fraction_)) +
            " left";
  }
  replace_progress(line);
}

void Terminal::show_status(std::string_view status) {
  status_ = status;
  if (status_.empty()) hide_progress();
  if (!status_.empty() && is_progress_due()) replace_progress(status_);
}

bool Terminal::is_progress_due() const {
  return Clock::now() >= next_progress_ && !(screen_ && within_line_);
}

void Terminal::replace_progress(const std::string& line) {
  next_progress_ = Clock::now() + 100ms;
  // Wrapping is off meanwhile, or a narrow window would fill with old lines.
  show(fmt::format("\r\x1b[?7l{}\x1b[K\x1b[?7h", line));
  progress_shown_ = true;
}

void Terminal::hide_progress() {
  if (std::exchange(progress_shown_, false)) show("\r\x1b[K");
  if (panel_height_ > 0) show(fmt::format("\r\x1b[{}A\x1b[J", std::exchange(panel_height_, 0)));
}

bool Terminal::is_interactive() {
  return tcgetpgrp(STDIN_FILENO) == getpgrp() && takes_escapes(STDOUT_FILENO) && takes_escapes(STDERR_FILENO);
}

int Terminal::width() { return size_of(STDOUT_FILENO).ws_col; }

void Terminal::show_panel(const std::optional<Figure>& figure, const std::string& caption) {
  constexpr int kLeastRows = 18;
  if (within_line_) return;
  const bool fits = size_of(STDOUT_FILENO).ws_row >= kLeastRows;
  std::string lines;
  for (const char c : (figure && fits ? text_of(*figure, 5) : "") + caption + '\n') {
    lines += c == '\n' ? std::string("\x1b[K\n") : std::string(1, c);
  }
  const auto height = static_cast<int>(std::ranges::count(lines, '\n'));
  if (height == panel_height_) {
    // The cursor returns to where the user is typing.
    lines = fmt::format(
        "\x1b"
        "7\r\x1b[{}A{}\x1b"
        "8",
        height, lines);
  } else {
    flush();
    lines += "change> ";
  }
  show(fmt::format("\x1b[?7l{}\x1b[?7h", lines));
  panel_height_ = height;
}

std::optional<std::string> Terminal::typed_line() {
  pollfd keyboard{.fd = STDIN_FILENO, .events = POLLIN};
  std::array<char, 4096> line{};  // A terminal delivers one line at a time, of at most this length
  const ssize_t length = poll(&keyboard, 1, 0) > 0 ? read(STDIN_FILENO, line.data(), line.size()) : 0;
  if (length <= 0) return std::nullopt;
  const bool is_entered = line[length - 1] == '\n';
  if (panel_height_ > 0 && is_entered) ++panel_height_;
  return std::string(line.data(), length - (is_entered ? 1 : 0));
}

std::optional<std::string> Terminal::read_line(std::string_view prompt) {
  flush();
  if (isatty(STDIN_FILENO) != 0) show(prompt);
  // There is no run to pause here, so Ctrl-C ends the process.
  const auto handler = std::signal(SIGINT, SIG_DFL);
  std::string line;
  const bool has_line = !std::getline(std::cin, line).fail();
  std::signal(SIGINT, handler);
  return has_line ? std::optional(line) : std::nullopt;
}

int Terminal::run_shell(const std::string& line, const std::filesystem::path& folder) {
  flush();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  std::array<const char*, 4> arguments{"sh", "-c", line.c_str(), nullptr};
  pid_t child = 0;
  const int code =
      posix_spawn(&child, "/bin/sh", &actions, nullptr, const_cast<char**>(arguments.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail("start the shell", code);
  int status = 0;
  if (waitpid(child, &status, 0) < 0) fail("wait for the shell", errno);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace orrery::cli
