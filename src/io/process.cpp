#include "io/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "syntax/source.hpp"

namespace orrery::io {
namespace {

[[noreturn]] void fail(const std::string& program, int code, std::string hint = {}) {
  throw syntax::Error({}, "cannot run " + program + ": " + std::generic_category().message(code),
                      std::move(hint));
}

/// Unlike a pipe it never fills, so neither process can block the other.
class MemoryFile {
 public:
  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  [[nodiscard]] bool fill(std::string_view bytes) const {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), 0);
    if (written >= 0) errno = EFBIG;  // Only that limit cuts a write short
    return written == std::ssize(bytes);
  }

  [[nodiscard]] std::string contents() const {
    const off_t size = lseek(descriptor_, 0, SEEK_END);
    std::string bytes(size > 0 ? static_cast<std::size_t>(size) : 0, '\0');
    if (pread(descriptor_, bytes.data(), bytes.size(), 0) != size) bytes.clear();
    return bytes;
  }

 private:
  int descriptor_ = memfd_create("orrery", MFD_CLOEXEC);
};

/// gnuplot fails at its start if GNUTERM names a terminal that it lacks, although the script sets another.
std::vector<char*> environment_for_filter() {
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("GNUTERM=")) entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

}  // namespace

std::string filter_through(const std::vector<std::string>& command, std::string_view input,
                           std::string_view package) {
  const std::string& program = command.front();
  const MemoryFile in;
  const MemoryFile out;
  const MemoryFile errors;
  if (!in.fill(input) || out.descriptor() < 0 || errors.descriptor() < 0) fail(program, errno);

  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = const_cast<char*>(command[i].c_str());
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors.descriptor(), STDERR_FILENO);
  // A program that ignores SIGXFSZ, as it would under Python, may cut its output short and still succeed.
  sigset_t fatal;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGXFSZ);
  sigaddset(&fatal, SIGCHLD);
  posix_spawnattr_t signals;
  posix_spawnattr_init(&signals);
  posix_spawnattr_setsigdefault(&signals, &fatal);
  posix_spawnattr_setflags(&signals, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  std::vector<char*> environment = environment_for_filter();
  const int code =
      posix_spawnp(&child, program.c_str(), &streams, &signals, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&streams);
  posix_spawnattr_destroy(&signals);
  if (code != 0) fail(program, code, "install it, on Debian with: apt install " + std::string(package));

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    // Where SIGCHLD is ignored, the wait ends with the child but gives no status.
    if (errno == ECHILD) {
      status = out.contents().empty() ? 1 : 0;
      break;
    }
    if (errno != EINTR) fail(program, errno);
  }
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) fail(program, EFBIG);
  if (status != 0) throw syntax::Error({}, program + " failed", errors.contents());
  return out.contents();
}

}  // namespace orrery::io
