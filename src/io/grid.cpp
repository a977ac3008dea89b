#include "io/grid.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <map>

#include "io/data_file.hpp"
#include "io/number.hpp"
#include "io/reserve.hpp"
#include "io/text.hpp"

namespace orrery::io {
namespace {

using syntax::Error;

constexpr double kUsualNoData = -9999;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr auto kKeys =
    std::to_array<std::string_view>({"ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter",
                                     "cellsize", "dx", "dy", "nodata_value"});

std::string lower_case(std::string_view word) {
  std::string lowered(word.substr(0, 20));
  std::ranges::transform(lowered, lowered.begin(), [](unsigned char c) { return std::tolower(c); });
  return lowered;
}

bool is_integer_text(std::string_view word) { return word.find_first_of(".,eE") == std::string_view::npos; }

/// The nearest float32. Programs round the largest one to as few as six digits, up or down.
float single_precision(double value) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  if (std::abs(std::abs(value) / kLargest - 1) < 2e-6) return value < 0 ? -kLargest : kLargest;
  return std::abs(value) < kLargest ? static_cast<float>(value) : NAN;
}

/// GDAL reads a grid without any point as 32-bit integers.
char* write_cell(char* text, double value) {
  char* const end = write_number(text, value);
  if (std::abs(value) < 0x1p31 || std::find(text, end, '.') != end) return end;
  char* const exponent = std::find(text, end, 'e');
  std::copy_backward(exponent, end, end + 2);
  std::ranges::copy(std::string_view(".0"), exponent);
  return end + 2;
}

class GridReader {
 public:
  explicit GridReader(const syntax::Source& source) : source_(source), rest_(source.text) { advance(); }

  Grid read() {
    while (std::ranges::count(kKeys, lower_case(word_)) > 0) {
      const std::string key = lower_case(word_);
      if (header_.contains(key)) throw error(word_, fmt::format("the header has {} twice", key));
      advance();
      header_[key] = {word_, number()};
      advance();
    }
    Grid grid{read_map()};
    read_cells(grid);
    return grid;
  }

 private:
  struct Entry {
    std::string_view word;
    double value = 0;

    /// Header and cells of a float32 grid may spell one number with different digits. Integers are exact.
    [[nodiscard]] bool is_same_as(const Entry& cell) const {
      if (cell.value == value) return true;
      if (std::abs(value) < 0x1p24 && value == std::floor(value)) return false;
      return single_precision(cell.value) == single_precision(value) &&
             !(std::abs(value) < 0x1p53 && is_integer_text(word) && is_integer_text(cell.word));
    }
  };

  [[nodiscard]] Error error(std::string_view word, std::string message, std::string hint = {}) const {
    return {locate(source_, word), std::move(message), std::move(hint)};
  }

  void advance() {
    const auto is_space = [](char c) { return c == ' ' || c == '\n' || c == '\t'; };
    const auto* const first = std::ranges::find_if_not(rest_, is_space);
    word_ = {first, std::find_if(first, rest_.end(), is_space)};
    rest_ = {word_.end(), rest_.end()};
  }

  /// The format never groups thousands, so a comma is a decimal one.
  [[nodiscard]] double number() const {
    if (double value = 0; read_plain_number(word_, '.', value) == word_.end()) return value;
    if (const std::optional<Numeral> numeral = read_numeral(word_)) return numeral->value;
    const std::string name =
        lower_case(word_.substr(word_.starts_with('-') || word_.starts_with('+') ? 1 : 0));
    if (name == "nan") return kNaN;
    if (name == "inf" || name == "infinity") return word_.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
    throw error(word_, quoted_start(word_) + " is not a number");
  }

  [[nodiscard]] const Entry& entry(const std::string& key) const {
    const auto found = header_.find(key);
    if (found != header_.end() && std::isfinite(found->second.value)) return found->second;
    throw error(word_, fmt::format("the grid's header gives no {}", key),
                "an ESRI ASCII grid starts with ncols, nrows, xllcorner, yllcorner and cellsize");
  }

  [[nodiscard]] std::size_t count(const std::string& key) const {
    const auto [word, value] = entry(key);
    if (value >= 1 && value == std::floor(value) && value <= kDataFileBytes)
      return static_cast<std::size_t>(value);
    throw error(word, fmt::format("{} must be a whole number from 1 to {}", key, kDataFileBytes));
  }

  [[nodiscard]] double edge(const std::string& axis, double cell_size) const {
    const std::string centre = axis + "llcenter";
    return header_.contains(centre) ? entry(centre).value - cell_size / 2 : entry(axis + "llcorner").value;
  }

  [[nodiscard]] double cell_size() const {
    const bool has_sides = header_.contains("dx") || header_.contains("dy");
    const auto [word, size] = entry(has_sides ? "dx" : "cellsize");
    if (size <= 0) throw error(word, "cellsize must be positive");
    if (!has_sides || entry("dy").value == size) return size;
    throw error(word,
                fmt::format("dx is {} and dy is {}, so the cells are not square", size, entry("dy").value),
                "resample the grid to square cells, as with gdalwarp -tr");
  }

  [[nodiscard]] Map read_map() const {
    Map map{.columns = count("ncols"), .rows = count("nrows"), .cell_size = cell_size()};
    map.west = edge("x", map.cell_size);
    map.south = edge("y", map.cell_size);
    return map;
  }

  void read_cells(Grid& grid) {
    const auto given = header_.find("nodata_value");
    const Entry no_data = given != header_.end() ? given->second : Entry{{}, kUsualNoData};
    Map& map = grid.map;
    const std::size_t cells = map.rows * map.columns;
    const auto miscount = [&](std::string_view word, std::string_view amount) {
      return error(word, fmt::format("the header promises {} rows of {} cells, but the grid has {}", map.rows,
                                     map.columns, amount));
    };
    reserve(grid.values, std::min(cells, source_.text.size() / 2));
    std::string_view last = word_;
    for (; !word_.empty(); advance()) {
      if (map.valid.size() == cells) throw miscount(word_, "more");
      const double value = number();
      map.valid.push_back(!no_data.is_same_as({word_, value}) && !std::isnan(value));
      if (map.valid.back() && std::isinf(value)) throw error(word_, quoted_start(word_) + " is not a number");
      if (map.valid.back()) grid.values.push_back(value);
      last = word_;
    }
    if (map.valid.size() < cells) throw miscount(last, fmt::format("only {} cells", map.valid.size()));
    if (grid.values.empty()) throw error(last, "no cell of this grid has data");
    map.valid_cells = grid.values.size();
  }

  const syntax::Source& source_;
  std::string_view rest_;
  std::string_view word_;
  std::map<std::string, Entry> header_;
};

}  // namespace

std::vector<double> Map::spread(std::span<const double> values) const {
  std::vector<double> cells;
  reserve(cells, valid.size());
  auto value = values.begin();
  for (const bool has_data : valid) cells.push_back(has_data ? *value++ : kNaN);
  return cells;
}

std::string Map::difference(const Map& other) const {
  if (other.rows != rows || other.columns != columns) {
    return fmt::format("it has {} rows of {} cells, not {} of {}", other.rows, other.columns, rows, columns);
  }
  // Programs round a header's coordinates in different ways.
  const double slack = cell_size / 100;
  if (std::abs(other.cell_size - cell_size) * static_cast<double>(std::max(rows, columns)) > slack) {
    return fmt::format("its cell size is {}, not {}", other.cell_size, cell_size);
  }
  if (std::hypot(other.west - west, other.south - south) > slack) {
    return fmt::format("its corner is at ({}, {}), not ({}, {})", other.west, other.south, west, south);
  }
  const auto cell = static_cast<std::size_t>(std::ranges::mismatch(valid, other.valid).in1 - valid.begin());
  if (cell == valid.size()) return {};
  return fmt::format("it has {}data in row {}, column {}", valid[cell] ? "no " : "", cell / columns + 1,
                     cell % columns + 1);
}

Grid read_grid(const syntax::Source& source) { return GridReader(source).read(); }

void write_grid(AtomicFile& file, const Map& map, std::span<const double> values) {
  double no_data = kUsualNoData;
  while (std::isfinite(no_data) && std::ranges::count(values, no_data) > 0) no_data = 10 * no_data - 9;
  file.write(fmt::format("ncols {}\nnrows {}\nxllcorner {}\nyllcorner {}\ncellsize {}\nNODATA_value {}\n",
                         map.columns, map.rows, map.west, map.south, map.cell_size, no_data));
  std::string line(map.columns * kNumberRoom, ' ');
  auto has_data = map.valid.begin();
  auto value = values.begin();
  for (std::size_t row = 0; row < map.rows; ++row) {
    char* end = line.data();
    for (std::size_t column = 0; column < map.columns; ++column) {
      const double cell = *has_data++ ? *value++ : kNaN;
      end = write_cell(end, std::isfinite(cell) ? cell : no_data);
      *end++ = column + 1 < map.columns ? ' ' : '\n';
    }
    file.write({line.data(), end});
  }
}

}  // namespace orrery::io
