#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "syntax/source.hpp"

namespace orrery::io {

/// Streamed output that replaces its target only on `commit`, so a failure or a kill leaves the earlier file
/// whole. Pipes and devices, /dev/stdout among them, are written directly.
/// Failures throw syntax::Error, located at `where`.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path, syntax::Location where = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Discards what was not committed.
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Nothing may be written afterwards.
  void commit();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void open_draft(const struct stat* existing);
  void send(std::string_view bytes);
  [[noreturn]] void fail(int code) const;

  std::filesystem::path path_;
  syntax::Location where_;
  std::filesystem::path target_;  ///< `path_` with links resolved; empty when writing directly
  std::filesystem::path draft_;   ///< Empty while the draft has no name
  int descriptor_ = -1;
  int failure_ = 0;  ///< A write that failed has left a gap, so nothing may be committed
  std::string buffer_;
};

/// Waits where a non-blocking descriptor is full. Returns 0, or the errno of a failure.
int write_all(int descriptor, std::string_view bytes);

/// Whether an AtomicFile at `output` would take the place of `other`. Pipes and devices can be shared.
bool would_replace(const std::filesystem::path& output, const std::filesystem::path& other);

/// Throws if `path` could not be written, and changes nothing.
void check_writable(const std::filesystem::path& path);

/// Replaces `path` with `bytes`.
void write_file(const std::filesystem::path& path, std::string_view bytes, syntax::Location where = {});

}  // namespace orrery::io
