#pragma once

#include <string_view>

namespace orrery::io {

/// What a cell of a table looks like, whatever its column holds.
enum class CellKind { Empty, Missing, Number, Date, Text };

CellKind kind_of(std::string_view cell);

inline bool is_value(CellKind kind) { return kind == CellKind::Number || kind == CellKind::Date; }
inline bool is_gap(CellKind kind) { return kind == CellKind::Empty || kind == CellKind::Missing; }

/// Whether it is empty, or a word such as `NA` that stands for no value. A spreadsheet's `#DIV/0!` is not.
bool is_missing_cell(std::string_view cell);

/// Whether leaving out one character makes it a number.
bool is_nearly_number(std::string_view cell);

}  // namespace orrery::io
