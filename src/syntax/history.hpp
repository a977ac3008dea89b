#pragma once

#include <string>
#include <string_view>

/// `history(x)` is parsed as the name of an array, so it may stand wherever an array may.
namespace orrery::syntax {

inline std::string history_name(const std::string& of) { return "history(" + of + ')'; }
inline bool is_history_name(std::string_view name) { return name.starts_with("history("); }
/// That of a history, or of what a study has found, such as `se(x)`. Those are no variables of the program.
inline bool is_derived_name(std::string_view name) { return name.ends_with(')'); }

/// `x` for `history(x)` or `history(x[2])`, and empty for other names.
inline std::string_view subject_of_history(std::string_view name) {
  if (!is_history_name(name)) return {};
  name.remove_prefix(name.find('(') + 1);
  return name.substr(0, name.find_first_of("[)"));
}

}  // namespace orrery::syntax
