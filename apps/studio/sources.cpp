#include "sources.hpp"

#include <algorithm>

namespace orrery::studio {
namespace {

Source source_of(const std::string& name, const Record& record, const Folder& folder) {
  const auto given = record.sources.find(name);
  if (given != record.sources.end() && !given->second.is_absent()) return given->second;
  const std::optional<std::string> text = folder.has(name) ? folder.read(name) : std::nullopt;
  return {text.value_or(""), text ? version_of(*text) : ""};
}

}  // namespace

Session read_program(const Record& record, const Folder& folder, Options options, Sources& included) {
  included.clear();
  Callbacks& callbacks = options.callbacks;
  // The session calls it only while it reads the program.
  callbacks.included_text = [&](const std::filesystem::path& file) {
    const std::string name = file.lexically_normal();
    const Source& source = included[name] = source_of(name, record, folder);
    return source.is_absent() ? std::nullopt : std::optional(source.text);
  };
  callbacks.shell = [](const std::string& /*line*/, const std::filesystem::path& /*folder*/) -> int {
    throw Error("error: the studio runs no shell commands\nhint: use 'orrery run --allow-shell'");
  };
  callbacks.may_open = [&folder, may_open = callbacks.may_open](const std::filesystem::path& file,
                                                                bool for_writing) {
    return folder.admits(file) && (may_open ? may_open(file, for_writing) : !for_writing);
  };
  return Session::from_text(record.text, std::move(options), record.name);
}

bool would_include(const Record& record, const Folder& folder, const Sources& included) {
  return std::ranges::all_of(
      included, [&](const auto& entry) { return source_of(entry.first, record, folder) == entry.second; });
}

}  // namespace orrery::studio
