#include "folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "orrery/results.hpp"

namespace orrery::studio {
namespace {

namespace fs = std::filesystem;

/// `..` is one of them.
bool is_hidden(const fs::path& part) { return part.native().starts_with('.'); }

bool is_program(const fs::path& path) {
  return std::ranges::count(std::array{".src", ".lst", ".SRC", ".LST"}, path.extension()) > 0;
}

bool may_be_model(const fs::path& path) { return path.extension() == ".xml" || path.extension() == ".sbml"; }

bool starts_as_sbml(const fs::path& path) {
  std::string start(4096, ' ');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find("sbml") != std::string::npos;
}

}  // namespace

bool Folder::admits(const fs::path& path) const {
  if (path.native().find('\0') != std::string::npos) return false;
  std::error_code fault;
  const fs::path here = fs::current_path(fault);
  if (fault) return false;
  const fs::path full = here / path;
  // A link that leads nowhere counts as present, so that it fails to resolve.
  const bool is_new = !fs::exists(fs::symlink_status(full, fault));
  const fs::path real =
      is_new ? fs::canonical(full.parent_path(), fault) / full.filename() : fs::canonical(full, fault);
  if (fault || !(is_new || fs::is_regular_file(real, fault))) return false;
  const fs::path inside = real.lexically_relative(here);
  return !inside.empty() && std::none_of(inside.begin(), inside.end(), is_hidden);
}

fs::path Folder::admitted(const std::string& name) const {
  if (!admits(name)) throw Refusal(403, fmt::format("'{}' is no ordinary file of the working folder", name));
  return name;
}

std::string Folder::name_for(const std::string& typed) const {
  const char* const home = std::getenv("HOME");
  fs::path path = typed.starts_with("~/") && home != nullptr ? home + typed.substr(1) : typed;
  if (!path.has_filename())
    throw Refusal(400, fmt::format("'{}' is a folder; add a name for the file", typed));
  if (!is_program(path)) path += ".src";
  if (path.is_absolute())
    path = (fs::weakly_canonical(path.parent_path()) / path.filename()).lexically_relative(root());
  path = path.lexically_normal();
  if (path.native().starts_with('~') || *path.begin() == "..") {
    throw Refusal(403,
                  fmt::format("'{}' is outside the working folder, which is {}", typed, root().string()));
  }
  return path;
}

std::vector<std::string> Folder::programs() const {
  constexpr int kDeepest = 3;
  constexpr int kMostVisits = 20000;
  std::vector<std::string> names;
  std::error_code fault;
  fs::recursive_directory_iterator entry(".", fs::directory_options::skip_permission_denied, fault);
  for (int visits = 0; entry != end(entry) && !fault && visits < kMostVisits;
       entry.increment(fault), ++visits) {
    const fs::path& path = entry->path();
    if (entry.depth() == kDeepest || is_hidden(path.filename())) entry.disable_recursion_pending();
    if (is_program(path) ? admits(path) : may_be_model(path) && admits(path) && starts_as_sbml(path))
      names.push_back(path.lexically_normal());
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> Folder::read(const std::string& name) const {
  const fs::path path = admitted(name);
  if (!fs::exists(path)) return std::nullopt;
  if (fs::file_size(path) > kLargestProgram)
    throw Refusal(413, fmt::format("'{}' is larger than 16 MB", name));
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Refusal(403, fmt::format("cannot read '{}'", name));
  return std::string(std::istreambuf_iterator<char>(file), {});
}

std::string Folder::stamp(const std::string& name) const {
  if (!has(name)) return "";
  std::error_code ignored;
  return fmt::format("{} {}", fs::file_size(name, ignored),
                     fs::last_write_time(name, ignored).time_since_epoch().count());
}

void Folder::write(const std::string& name, std::string_view text, std::string_view version) {
  const std::scoped_lock lock(writing_);
  fs::path way;
  for (const fs::path& part : fs::path(name).parent_path()) {
    way /= part;
    // Only a name that is free, and inside, is admitted without being a file.
    if (admits(way)) fs::create_directory(way);
  }
  if (const std::optional<std::string> present = read(name); present && version_of(*present) != version) {
    throw Refusal(409, fmt::format("'{}' is different on disk", name));
  }
  write_file(admitted(name), text);
}

std::string version_of(std::string_view text) {
  return fmt::format("{:x}", std::hash<std::string_view>()(text));
}

}  // namespace orrery::studio
