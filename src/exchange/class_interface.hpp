#pragma once

#include <string>
#include <vector>

#include "backend/cpp_text.hpp"
#include "exchange/exportable.hpp"

namespace orrery::exchange {

/// The public part of a block's class, and the names that the class has used.
class ClassInterface {
 public:
  /// `reserved` are names of further members.
  explicit ClassInterface(const syntax::Block& block, const std::vector<std::string>& reserved = {});

  /// Makes it a public member.
  backend::CppVariable add_parameter(const Port& parameter);
  /// In the block's order.
  void add_output(std::size_t size);

  /// From the comment on the class to its public data, which ends with the lines `more_data`.
  [[nodiscard]] std::string opening(const std::string& more_data = {}) const;
  /// That of `step`.
  [[nodiscard]] std::string result_type() const;
  /// For a line of `step`, given the value of each output.
  [[nodiscard]] static std::string return_statement(const std::vector<std::string>& values);

  backend::CppNames names;
  std::string name;
  std::vector<std::string> arguments;  ///< Of `step`, after `dt`

 private:
  const syntax::Block& block_;
  backend::CppNames field_names_;
  std::vector<backend::CppVariable> fields_;  ///< Of `Outputs`
  std::string parameters_;
};

/// One line of it, whatever the text.
std::string comment(std::string_view marker, std::string_view text);

}  // namespace orrery::exchange
