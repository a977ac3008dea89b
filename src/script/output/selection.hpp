#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/observer.hpp"
#include "syntax/program.hpp"

namespace orrery::script {

/// Which of a run's recorded values are drawn and saved.
struct Selection {
  /// The lists without what was recorded for `history` alone, and with the `chosen` values in their order.
  /// Throws if one of those is lacking and `is_strict`.
  [[nodiscard]] std::vector<runtime::OutputList> applied_to(std::span<const runtime::OutputList> lists) const;

  std::vector<std::string> unseen;  ///< Recorded for `history` alone
  bool shows_unlisted = false;      ///< A segment without a list shows all its values, unseen or not
  std::vector<std::string> chosen;  ///< Unless it is empty, these alone are saved
  bool is_strict = false;
};

/// The names, spelt as runs label them. Throws at one that the program does not have.
std::vector<std::string> checked_choice(const std::vector<std::string>& names,
                                        const syntax::Program& program);

}  // namespace orrery::script
