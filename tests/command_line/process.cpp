#include "process.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include <array>
#include <csignal>
#include <utility>

namespace orrery::testing {

Process::Process(const Folder& folder, std::vector<std::string> arguments, Output output,
                 const std::string& input, const std::vector<std::string>& launcher) {
  constexpr unsigned kSecondsUntilHung = 120;
  const bool terminal = output != Output::Pipe;
  const winsize size{.ws_row = 24, .ws_col = 80};
  int writer = -1;
  if (terminal) {
    EXPECT_EQ(openpty(&reader_, &writer, nullptr, nullptr, &size), 0);
  } else {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    std::tie(reader_, writer) = std::pair(ends[0], ends[1]);
  }
  streams_.write("input", input);
  arguments.insert(arguments.begin(), ORRERY_EXECUTABLE);
  arguments.insert(arguments.begin(), launcher.begin(), launcher.end());
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();

  child_ = fork();
  if (child_ == 0) {
    close(reader_);
    dup2(open((streams_ / "input").c_str(), O_RDONLY), STDIN_FILENO);
    dup2(writer, STDOUT_FILENO);
    dup2(terminal ? writer : creat((streams_ / "errors").c_str(), 0600), STDERR_FILENO);
    if (output == Output::Session) login_tty(writer);
    setenv("XDG_STATE_HOME", folder.path().c_str(), 1);
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    alarm(kSecondsUntilHung);
    if (chdir(folder.path().c_str()) == 0) execv(pointers[0], pointers.data());
    _exit(127);
  }
  close(writer);
}

Process::~Process() {
  if (child_ <= 0) return;
  signal(SIGKILL);
  finish();
}

bool Process::read_more() {
  std::array<char, 4096> buffer{};
  const ssize_t count = read(reader_, buffer.data(), buffer.size());
  if (count > 0) output_.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

bool Process::await(std::string_view text) {
  while (output_.find(text, seen_) == std::string::npos) {
    if (!read_more()) return false;
  }
  return true;
}

void Process::type(std::string_view keys) {
  seen_ = output_.size();
  EXPECT_EQ(write(reader_, keys.data(), keys.size()), std::ssize(keys));
}

void Process::signal(int number) const {
  if (child_ > 0) kill(child_, number);
}

void Process::close_output() { close(std::exchange(reader_, -1)); }

Outcome Process::finish() {
  while (read_more()) {
  }
  close_output();
  int status = 0;
  waitpid(std::exchange(child_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), output_, streams_.read("errors")};
}

#ifdef ORRERY_MPIEXEC
std::vector<std::string> mpi_launcher(int ranks) {
  std::vector<std::string> launcher = {ORRERY_MPIEXEC, "-n", std::to_string(ranks), "--oversubscribe"};
  launcher.insert(launcher.end(),
                  {"--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"});
  if (geteuid() == 0) launcher.emplace_back("--allow-run-as-root");
  return launcher;
}
#endif

}  // namespace orrery::testing
