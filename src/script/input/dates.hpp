#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "syntax/date.hpp"
#include "syntax/program.hpp"

namespace orrery::script {

struct Session;

/// Knows which names hold dates, for axes and for `write TABLE`. A date is a plain number as the script runs,
/// so this follows the assignments in its text, as far as it has come: a date plus a number is a date, and
/// the difference of two dates is not.
class Dates {
 public:
  explicit Dates(const Session& session);

  void restart();
  /// For a column that the present statement has read.
  void set(const std::string& name, syntax::Quantity quantity);
  syntax::Quantity quantity_of(const syntax::Expr& expr);

 private:
  [[nodiscard]] syntax::Quantity infer(const syntax::Expr& expr) const;
  void catch_up();
  void assign(const syntax::Expr& target, const syntax::Expr& value);
  void follow(const std::vector<syntax::Command>& script, std::size_t& next, std::size_t end);
  void follow(const syntax::command::Call& call);
  void follow(const std::vector<syntax::Statement>& body);

  const Session& session_;
  bool names_days_ = false;
  std::map<std::string, syntax::Quantity> quantities_;
  std::size_t next_command_ = 0;
  std::size_t next_line_ = 0;       ///< Of the console
  std::vector<std::string> calls_;  ///< The procedures that it has followed
};

}  // namespace orrery::script
