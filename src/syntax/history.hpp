#pragma once

#include <string>
#include <string_view>

/// `history(x)` is parsed as the name of an array, so it may stand wherever an array may.
namespace orrery::syntax {

inline std::string history_name(const std::string& of) { return "history(" + of + ')'; }
inline bool is_history_name(std::string_view name) { return name.starts_with("history("); }

}  // namespace orrery::syntax
