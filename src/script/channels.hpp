#pragma once

#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/atomic_file.hpp"
#include "io/table.hpp"
#include "script/host.hpp"

namespace orrery::script {

/// A file that is read as it goes, as text or as raw numbers.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, syntax::Location where);

  /// Makes a `.csv` or `.tsv` file yield the numbers that TABLE would find in it, row by row.
  void load_if_table(syntax::Location where);

  [[nodiscard]] bool is_table() const { return table_.has_value(); }
  /// Before its first number is read, a table drops the labels that a matrix of this shape has no room for.
  void expect_matrix(std::size_t rows, std::size_t columns);
  /// The next number of a table, or nothing at its end.
  std::optional<double> number();

  /// The next number or expression, or nothing at the end. Commas, semicolons, tabs and line ends separate
  /// entries, and so do blanks between plain numbers.
  std::optional<std::string> entry(syntax::Location where);
  bool at_end(syntax::Location where) { return !fill(where); }
  /// Fills as much of `bytes` as the file has, and returns that count.
  std::size_t read(std::span<char> bytes, syntax::Location where);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Of the latest entry.
  [[nodiscard]] int line() const { return field_line_; }
  /// What the file's author may not have meant by the entries so far. Each kind of doubt is raised once.
  std::vector<std::string> take_doubts() { return std::exchange(doubts_, {}); }
  /// Likewise, what is worth knowing of a table.
  std::vector<std::string> take_remarks() { return std::exchange(remarks_, {}); }

  /// The matrix that was read last, and where, if nothing has been read since.
  std::optional<std::pair<std::string, syntax::Location>> last_matrix;

 private:
  void judge_commas();
  bool fill(syntax::Location where);
  [[noreturn]] void fail(syntax::Location where) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string field_;
  std::string_view rest_;   ///< Of the field
  bool after_gap_ = false;  ///< An empty cell came before the field, on its line
  bool has_judged_commas_ = false;
  bool has_doubted_expression_ = false;
  std::vector<std::string> doubts_;
  std::vector<std::string> remarks_;
  std::optional<io::Table> table_;  ///< Its columns of plain numbers count
  std::vector<double> numbers_;     ///< Of the table, row by row
  std::size_t cell_ = 0;
  int line_ = 1;
  int field_line_ = 1;
};

/// The files that a program opens, all relative to its folder.
class Channels {
 public:
  static constexpr int kHighest = 9999;

  /// Both must outlive it.
  Channels(Host& host, const std::filesystem::path& program) : host_(host), program_(program) {}

  /// A name without an extension gets `.dat`. Output channels 0 and 1 append.
  void connect(int channel, const std::string& name, Host::Access access, syntax::Location where);
  void disconnect(int channel);
  void disconnect_all();
  /// The same, but no output is put in its place.
  void discard_all() {
    if (!inputs_.empty()) inputs_.clear();
    if (!outputs_.empty()) outputs_.clear();
  }

  /// Throws if an output channel is on its way to that file, as only one of the two would be kept.
  void check_not_connected(const std::filesystem::path& path, syntax::Location where) const;

  InputFile& input(int channel, syntax::Location where);
  io::AtomicFile& output(int channel, syntax::Location where);
  /// The input on a negative channel, which is how a program names the file for `recover`.
  InputFile* binary_input();

  [[nodiscard]] std::filesystem::path folder() const { return program_.parent_path(); }
  /// Where `stash` keeps histories: the program's name with `.TIM`.
  [[nodiscard]] std::filesystem::path stash_path(Host::Access access, syntax::Location where) const;

 private:
  Host& host_;
  const std::filesystem::path& program_;
  std::map<int, InputFile> inputs_;
  std::map<int, io::AtomicFile> outputs_;
};

/// The file that `connect` means by a name.
std::filesystem::path with_default_extension(const std::filesystem::path& path);

/// The number, if that is all of `text`.
std::optional<double> plain_number(std::string_view text);

}  // namespace orrery::script
