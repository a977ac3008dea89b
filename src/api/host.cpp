#include "api/host.hpp"

#include <algorithm>

namespace orrery::api {
namespace {

constexpr std::size_t kKeptOutput = std::size_t{1} << 18;  // Bytes, at the start and again at the end

/// The start of the next line, or `place` itself if that is far off.
std::size_t line_start_near(std::string_view text, std::size_t place) {
  constexpr std::size_t kReach = 4096;
  const std::size_t end = text.substr(place, kReach).find('\n');
  return end == std::string_view::npos ? place : place + end + 1;
}

}  // namespace

void CallbackHost::print(std::string_view text) {
  if (!ranks_.is_first()) return;
  output_ += text;
  if (output_.size() > 4 * kKeptOutput) {
    if (gap_ == 0) gap_ = line_start_near(output_, kKeptOutput);
    const std::size_t length = line_start_near(output_, output_.size() - kKeptOutput) - gap_;
    omitted_lines_ += std::ranges::count(std::string_view(output_).substr(gap_, length), '\n');
    output_.erase(gap_, length);
  }
  if (callbacks_.print) callbacks_.print(text);
}

std::string CallbackHost::output() const {
  if (gap_ == 0) return output_;
  return std::string(output_).insert(gap_, "... " + std::to_string(omitted_lines_) + " lines left out ...\n");
}

void CallbackHost::clear() {
  output_.clear();
  gap_ = omitted_lines_ = 0;
}

void CallbackHost::warn(syntax::Location where, const std::string& message) {
  if (callbacks_.warn && ranks_.is_first()) callbacks_.warn(syntax::describe(where, "warning", message));
}

void CallbackHost::remark(syntax::Location where, const std::string& message) {
  if (!callbacks_.warn || !ranks_.is_first()) return;
  const std::string text = syntax::describe(where, "note", message);
  callbacks_.warn(std::string_view(text).substr(0, text.find('\n')));
}

const io::Table* CallbackHost::table(const std::string& file) {
  const auto found = tables.find(file);
  return found != tables.end() ? &found->second : nullptr;
}

std::optional<std::string> CallbackHost::read_line(std::string_view prompt) {
  return ranks_.from(0,
                     callbacks_.read_line && ranks_.is_first() ? callbacks_.read_line(prompt) : std::nullopt);
}

void CallbackHost::progress(double time, double fraction_done) {
  if (callbacks_.progress && ranks_.is_first()) callbacks_.progress(time, fraction_done);
  heartbeat();
}

void CallbackHost::heartbeat() {
  if (callbacks_.heartbeat) callbacks_.heartbeat();
}

void CallbackHost::status(const std::string& line) {
  if (callbacks_.status) callbacks_.status(line);
}

std::filesystem::path CallbackHost::resolve(const std::filesystem::path& path, Access access,
                                            syntax::Location where) {
  const bool writing = access == Access::Write;
  // No rank may read what the first has yet to write, or has rewritten too soon.
  ranks_.meet();
  if (!callbacks_.may_open || callbacks_.may_open(path, writing))
    return writing && !ranks_.is_first() ? "/dev/null" : path;
  throw syntax::Error(
      where, std::string("this program may not ") + (writing ? "write '" : "read '") + path.string() + "'");
}

std::optional<int> CallbackHost::shell(const std::string& line, const std::filesystem::path& folder) {
  if (!callbacks_.shell) return std::nullopt;
  ranks_.meet();
  return static_cast<int>(ranks_.from(0, ranks_.is_first() ? callbacks_.shell(line, folder) : 0));
}

}  // namespace orrery::api
