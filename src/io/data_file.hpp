#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "syntax/source.hpp"

/// What the readers of tables and grids share.
namespace orrery::io {

inline constexpr std::size_t kDataFileBytes = std::size_t{1} << 30U;

/// A text file in UTF-8, with plain line ends and no byte-order mark. `where` is the place that asked.
syntax::Source read_data_file(const std::filesystem::path& path, syntax::Location where);

/// Finds the places of views into a source's text. They must come in the text's order.
class Locator {
 public:
  explicit Locator(const syntax::Source& source) : place_{&source, 1, 1}, reached_(source.text.data()) {}
  syntax::Location operator()(std::string_view part);

 private:
  syntax::Location place_;
  const char* reached_;
};

inline syntax::Location locate(const syntax::Source& source, std::string_view part) {
  return Locator(source)(part);
}

/// A finite number as some country's spreadsheet writes it.
struct Numeral {
  double value = 0;
  char mark = 0;              ///< The decimal point or comma that its spelling shows, if any
  bool is_ambiguous = false;  ///< As in 1,234. Then `mark` was taken as decimal, but may group thousands
};

std::optional<Numeral> read_numeral(std::string_view text);

/// The first cell with a comma, if every comma in `text` could be part of a number, as in `1,234.5` or `2,5`.
std::optional<std::string_view> doubtful_comma(std::string_view text);

/// What a spreadsheet means by an entry that is also arithmetic: "a negative number", "a date", or nothing.
std::string_view other_meaning(std::string_view entry);

/// The quick way through the usual case: the end of the ungrouped number, with this decimal mark, that `text`
/// starts with. Null leaves it to `read_numeral`.
const char* read_plain_number(std::string_view text, char mark, double& value);

}  // namespace orrery::io
