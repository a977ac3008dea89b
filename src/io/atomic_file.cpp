#include "io/atomic_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace orrery::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferSize = std::size_t{1} << 16;
constexpr mode_t kNewFileMode = 0666;

/// The standard stream that is open on this file, or -1. Opening it anew would lose its position.
int standard_stream_on(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open {};
    if (fstat(stream, &open) == 0 && open.st_dev == file.st_dev && open.st_ino == file.st_ino) return stream;
  }
  return -1;
}

/// Calls `create` with unused names beside `target` until it succeeds. Empty if it fails, with errno set.
template <class Create>
fs::path create_beside(const fs::path& target, Create create) {
  for (int attempt = 0;; ++attempt) {
    fs::path name =
        target.parent_path() / (".orrery-" + std::to_string(getpid()) + "-" + std::to_string(attempt));
    if (create(name.c_str())) return name;
    if (errno != EEXIST) return {};
  }
}

/// A link that leads nowhere yet is followed too, or the new file would replace the link.
fs::path with_links_followed(fs::path path, std::error_code& error) {
  std::error_code missing;
  constexpr int kMostLinks = 40;
  for (int links = 0; !error && links < kMostLinks && fs::is_symlink(path, missing); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  if (!error) path = fs::absolute(path, error);
  return error ? path : fs::weakly_canonical(path, error);
}

/// In a sticky folder such as /tmp, only root and the owners of file or folder may replace a file.
bool may_replace(const fs::path& target, const struct stat& file) {
  struct stat folder {};
  const uid_t user = geteuid();
  return stat(target.parent_path().c_str(), &folder) != 0 || (folder.st_mode & S_ISVTX) == 0 || user == 0 ||
         user == file.st_uid || user == folder.st_uid;
}

/// Only root can give a file away, but others may keep its group.
void copy_access(const struct stat& file, int descriptor) {
  fchmod(descriptor, file.st_mode & ACCESSPERMS);
  for (const uid_t owner : {file.st_uid, static_cast<uid_t>(-1)}) {
    if (fchown(descriptor, owner, file.st_gid) == 0) return;
  }
}

std::string advice(int code) {
  switch (code) {
    case ENOSPC:
    case EDQUOT: return "free some space, or write to another disk";
    case EFBIG: return "raise the limit on the size of files (ulimit -f)";
    case ENOENT: return "create the folder first";
    case EACCES:
    case EPERM:
    case EROFS: return "choose a file and folder that you may write to";
    case EISDIR: return "name a file, not a folder";
    case EPIPE: return "the program that was reading it has ended";
    default: return {};
  }
}

}  // namespace

AtomicFile::AtomicFile(fs::path path, syntax::Location where) : path_(std::move(path)), where_(where) {
  struct stat existing {};
  if (stat(path_.c_str(), &existing) != 0) {
    if (errno != ENOENT) fail(errno);
    open_draft(nullptr);
  } else if (const int stream = standard_stream_on(existing); stream >= 0) {
    descriptor_ = fcntl(stream, F_DUPFD_CLOEXEC, 0);
  } else if (!S_ISREG(existing.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (access(path_.c_str(), W_OK) == 0) {
    open_draft(&existing);
    copy_access(existing, descriptor_);
  }
  if (descriptor_ < 0) fail(errno);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void AtomicFile::open_draft(const struct stat* existing) {
  std::error_code error;
  target_ = with_links_followed(path_, error);
  if (error) fail(error.value());
  if (!target_.has_filename()) fail(path_.empty() ? ENOENT : EISDIR);
  if (existing != nullptr && !may_replace(target_, *existing)) {
    throw syntax::Error(where_,
                        "cannot replace '" + path_.string() + "': it is another user's, in a sticky folder",
                        "choose another name or folder");
  }
  // A file without a name vanishes if the process is killed. Naming it later needs /proc.
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
    if (descriptor_ >= 0) return;
  }
  draft_ = create_beside(target_, [&](const char* name) {
    descriptor_ = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
    return descriptor_ >= 0;
  });
  if (draft_.empty()) fail(errno);
}

void AtomicFile::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferSize) {
    send(buffer_);
    buffer_.clear();
  }
  if (bytes.size() > kBufferSize) {
    send(bytes);
  } else {
    buffer_ += bytes;
  }
}

void AtomicFile::commit() {
  send(buffer_);
  buffer_.clear();
  if (!target_.empty() && draft_.empty()) {
    const std::string unnamed = "/proc/self/fd/" + std::to_string(descriptor_);
    draft_ = create_beside(target_, [&](const char* name) {
      return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
    if (draft_.empty()) fail(errno);
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (!target_.empty() && rename(draft_.c_str(), target_.c_str()) != 0) fail(errno);
  draft_.clear();
}

void AtomicFile::send(std::string_view bytes) {
  if (failure_ == 0) failure_ = write_all(descriptor_, bytes);
  if (failure_ != 0) fail(failure_);
}

void AtomicFile::fail(int code) const {
  throw syntax::Error(where_,
                      "cannot write '" + path_.string() + "': " + std::generic_category().message(code),
                      advice(code));
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd output{.fd = descriptor, .events = POLLOUT};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

bool would_replace(const fs::path& output, const fs::path& other) {
  struct stat existing {};
  std::error_code error;
  if (stat(output.c_str(), &existing) == 0) {
    return S_ISREG(existing.st_mode) && standard_stream_on(existing) < 0 &&
           fs::equivalent(output, other, error);
  }
  return with_links_followed(output, error) == with_links_followed(other, error) && !error;
}

void check_writable(const fs::path& path) {
  // Closing a named pipe would tell its reader that the output is over.
  std::error_code ignored;
  if (!fs::is_fifo(path, ignored)) const AtomicFile trial(path);
}

void write_file(const fs::path& path, std::string_view bytes, syntax::Location where) {
  AtomicFile file(path, where);
  file.write(bytes);
  file.commit();
}

}  // namespace orrery::io
