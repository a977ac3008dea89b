#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::studio {

/// A request that is turned down, with its HTTP status.
struct Refusal : std::runtime_error {
  Refusal(int status, const std::string& reason) : std::runtime_error(reason), status(status) {}

  int status;
};

/// The working folder: all that the page, and the programs run from it, may read or write.
class Folder {
 public:
  static constexpr std::size_t kLargestProgram = std::size_t{16} << 20U;

  /// The present folder of the process, which stays the same under a new name.
  [[nodiscard]] std::filesystem::path root() const { return std::filesystem::current_path(); }
  /// Whether `path`, with its links followed, is a plain file in here or could become one. Hidden files are
  /// excluded, as other tools obey them.
  [[nodiscard]] bool admits(const std::filesystem::path& path) const;
  /// Throws unless it does.
  [[nodiscard]] std::filesystem::path admitted(const std::string& name) const;
  /// The name under which to save a program, for what the user has typed. Throws if that lies outside.
  [[nodiscard]] std::string name_for(const std::string& typed) const;

  /// The .src and .lst files and the SBML models, here and a few levels down.
  [[nodiscard]] std::vector<std::string> programs() const;
  [[nodiscard]] bool has(const std::string& name) const {
    return admits(name) && std::filesystem::exists(name);
  }
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
  /// Tells one state of a file from another without reading it. Empty if there is none.
  [[nodiscard]] std::string stamp(const std::string& name) const;
  /// Throws unless the file on disk is the one of that `version`, or there is none. Makes the folders on its
  /// way.
  void write(const std::string& name, std::string_view text, std::string_view version);

 private:
  std::mutex writing_;
};

/// Tells one text of a file from another.
std::string version_of(std::string_view text);

}  // namespace orrery::studio
