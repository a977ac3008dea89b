#include "script/channels.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "io/data_file.hpp"
#include "io/matrix.hpp"

namespace orrery::script {
namespace {

namespace fs = std::filesystem;
using syntax::Error;

constexpr std::size_t kFieldLimit = std::size_t{16} << 20U;
constexpr std::string_view kPadding = " \"\x1A";

std::string_view trim(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(kPadding) + 1);
  return text.substr(std::min(text.find_first_not_of(kPadding), text.size()));
}

std::string_view first_word(std::string_view text) { return text.substr(0, text.find(' ')); }

Error not_connected(int channel, std::string_view direction, syntax::Location where) {
  return {where, fmt::format("channel {} is not connected for {}", channel, direction),
          fmt::format("first write connect 'FILE' as {} {}", direction, channel)};
}

bool exists_quietly(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

}  // namespace

fs::path with_default_extension(const fs::path& path) {
  return path.has_extension() || path.native().starts_with("/dev/") ? path : fs::path(path) += ".dat";
}

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  return fault == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

InputFile::InputFile(const fs::path& path, syntax::Location where)
    : name_(path.string()), file_(std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) fail(where);
}

void InputFile::load_if_table(syntax::Location where) {
  const fs::path path = name_;
  const fs::path extension = path.extension();
  if (extension != ".csv" && extension != ".tsv" && extension != ".CSV" && extension != ".TSV") return;
  io::Table& table =
      table_.emplace(io::read_table(io::read_data_file(path, where), io::Labels::TextOrNumbers));
  for (const std::string& guess : table.guesses) remarks_.push_back(fmt::format("in '{}', {}", name_, guess));
  for (io::Column& column : table.columns) {
    if (!column.has_numbers()) column = {.header = column.header};
  }
  if (const std::string missing = io::count_of_missing(table.columns); !missing.empty())
    remarks_.push_back(fmt::format("in '{}', {}", name_, missing));
  // Row numbers under a header of text count, as they do for TABLE.
  const bool has_index = std::exchange(table.columns[0].is_index, table.has_numbers_as_header);
  numbers_ = io::matrix_of(table, std::nullopt).values;
  table.columns[0].is_index = has_index;
}

void InputFile::expect_matrix(std::size_t rows, std::size_t columns) {
  if (!table_ || cell_ > 0) return;
  io::Matrix matrix = io::matrix_of(*table_, io::Shape{rows, columns});
  if (matrix.rows != rows || matrix.columns != columns) return;
  numbers_ = std::move(matrix.values);
  if (!matrix.guess.empty()) remarks_.push_back(fmt::format("in '{}', {}", name_, matrix.guess));
}

std::optional<double> InputFile::number() {
  table_->columns.clear();
  return cell_ < numbers_.size() ? std::optional(numbers_[cell_++]) : std::nullopt;
}

/// At the first comma. One further on that plainly separates shows that all of them do.
void InputFile::judge_commas() {
  constexpr std::size_t kLookahead = std::size_t{1} << 16U;
  std::string ahead(kLookahead, '\0');
  const ssize_t count = pread(fileno(file_.get()), ahead.data(), ahead.size(), ftello(file_.get()));
  if (count <= 0) return;
  // The last number may be cut short.
  ahead.resize(count < std::ssize(ahead) ? count : ahead.find_last_of("\r\n") + 1);
  const std::string text = std::string(trim(field_)) + ',' + ahead;
  if (const std::optional<std::string_view> cell = io::doubtful_comma(text)) {
    doubts_.push_back(fmt::format(
        "`{}` on line {} of '{}' is read as several numbers; if its commas are decimal commas or group "
        "thousands, use TABLE or name the file .csv, and if not, put a blank after them",
        *cell, line_, name_));
  }
}

void InputFile::fail(syntax::Location where) const {
  throw Error(where, fmt::format("cannot read '{}': {}", name_, std::generic_category().message(errno)),
              "file names are relative to the program's folder");
}

bool InputFile::fill(syntax::Location where) {
  if (table_) return cell_ < numbers_.size();
  while (rest_.empty() && std::feof(file_.get()) == 0) {
    field_.clear();
    field_line_ = line_;
    int c = 0;
    while ((c = getc_unlocked(file_.get())) != EOF && c != ',' && c != ';' && c != '\t' && c != '\n' &&
           c != '\r') {
      field_ += static_cast<char>(c);
      if (field_.size() > kFieldLimit)
        throw Error(where, fmt::format("'{}' is not a text file of numbers", name_));
    }
    if (std::ferror(file_.get()) != 0) fail(where);
    if (c == '\n') ++line_;
    if (field_.starts_with(syntax::kByteOrderMark)) field_.erase(0, syntax::kByteOrderMark.size());
    if (c == ',' && !std::exchange(has_judged_commas_, true)) judge_commas();
    rest_ = trim(field_);
    if (rest_.empty()) after_gap_ = c == ',' || c == ';';
  }
  return !rest_.empty();
}

std::optional<std::string> InputFile::entry(syntax::Location where) {
  if (!fill(where)) return std::nullopt;
  if (after_gap_) {
    throw Error(where, fmt::format("line {} of '{}' has an empty cell", field_line_, name_),
                "fill it in; skipping it would shift every later value");
  }
  const std::string_view first = first_word(rest_);
  const std::string_view others = trim(rest_.substr(first.size()));
  const bool listed = !others.empty() && plain_number(first) && plain_number(first_word(others));
  std::string text(listed ? first : rest_);
  rest_ = listed ? others : "";
  const std::string_view meaning = io::other_meaning(text);
  if (!meaning.empty() && !std::exchange(has_doubted_expression_, true)) {
    doubts_.push_back(fmt::format("`{}` on line {} of '{}' is read as arithmetic, not as {}", text,
                                  field_line_, name_, meaning));
  }
  return text;
}

std::size_t InputFile::read(std::span<char> bytes, syntax::Location where) {
  const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
  if (std::ferror(file_.get()) != 0) fail(where);
  return count;
}

void Channels::connect(int channel, const std::string& name, Host::Access access, syntax::Location where) {
  if (inputs_.contains(channel) || outputs_.contains(channel)) {
    throw Error(where, fmt::format("channel {} is already connected", channel), "`disconnect` it first");
  }
  const fs::path given = folder() / name;
  const bool extended = with_default_extension(given) != given;
  const fs::path path = host_.resolve(with_default_extension(given), access, where);
  if (access == Host::Access::Read) {
    const fs::path as_given = extended && !exists_quietly(path) ? host_.resolve(given, access, where) : path;
    InputFile file(exists_quietly(as_given) ? as_given : path, where);
    file.load_if_table(where);
    inputs_.try_emplace(channel, std::move(file));
    return;
  }
  check_not_connected(path, where);
  std::error_code ignored;
  std::optional<InputFile> earlier;
  if ((channel == 0 || channel == 1) && fs::is_regular_file(path, ignored)) earlier.emplace(path, where);
  io::AtomicFile& file = outputs_.try_emplace(channel, path, where).first->second;
  try {
    std::array<char, 4096> chunk{};
    while (const std::size_t size = earlier ? earlier->read(chunk, where) : 0)
      file.write({chunk.data(), size});
  } catch (const Error&) {
    outputs_.erase(channel);  // Half a copy must not replace the file
    throw;
  }
}

void Channels::disconnect(int channel) {
  if (const auto open = inputs_.extract(channel); open && open.mapped().last_matrix) {
    InputFile& file = open.mapped();
    const auto& [matrix, where] = *file.last_matrix;
    if (!file.at_end(where)) {
      host_.warn(where, fmt::format("'{}' has numbers left over after the matrix {}; if its rows or columns "
                                    "have labels, read it with TABLE {} = 'FILE'",
                                    file.name(), matrix, matrix));
    }
  }
  if (const auto open = outputs_.extract(channel)) open.mapped().commit();
}

void Channels::disconnect_all() {
  while (!inputs_.empty()) disconnect(inputs_.begin()->first);
  while (!outputs_.empty()) disconnect(outputs_.begin()->first);
}

void Channels::check_not_connected(const fs::path& path, syntax::Location where) const {
  for (const auto& [channel, file] : outputs_) {
    if (!io::would_replace(path, file.path())) continue;
    throw Error(where, fmt::format("'{}' is already being written, on channel {}", path.string(), channel),
                "`disconnect` that first, or choose another file");
  }
}

InputFile& Channels::input(int channel, syntax::Location where) {
  const auto found = inputs_.find(channel);
  if (found == inputs_.end()) throw not_connected(channel, "input", where);
  return found->second;
}

io::AtomicFile& Channels::output(int channel, syntax::Location where) {
  const auto found = outputs_.find(channel);
  if (found == outputs_.end()) throw not_connected(channel, "output", where);
  return found->second;
}

InputFile* Channels::binary_input() {
  return !inputs_.empty() && inputs_.begin()->first < 0 ? &inputs_.begin()->second : nullptr;
}

fs::path Channels::stash_path(Host::Access access, syntax::Location where) const {
  return host_.resolve(fs::path(program_).replace_extension(".TIM"), access, where);
}

}  // namespace orrery::script
