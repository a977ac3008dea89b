#include "exchange/class_interface.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text.hpp"

namespace orrery::exchange {
namespace {

/// The comment lines right above the block.
std::string description_of(const syntax::Block& block) {
  std::string text;
  for (syntax::Location above = block.where; --above.line > 0 && line_at(above).starts_with("-- ");) {
    text.insert(0, comment("///", line_at(above).substr(3)));
  }
  return text;
}

}  // namespace

std::string comment(std::string_view marker, std::string_view text) {
  std::string line = io::printable_line(text);
  // A backslash at its end would take the next line into the comment.
  std::ranges::replace(line, '\\', '/');
  return fmt::format("{} {}\n", marker, line);
}

ClassInterface::ClassInterface(const syntax::Block& block, const std::vector<std::string>& reserved)
    : block_(block) {
  for (const char* own : {"dt", "step", "reset", "Outputs", "start"}) names.claim(own);
  for (const std::string& own : reserved) names.claim(own);
  name = names.claim(block.name);
  for (const std::string& input : block.inputs) arguments.push_back(names.claim(input));
  field_names_.claim("Outputs");
}

backend::CppVariable ClassInterface::add_parameter(const Port& parameter) {
  backend::CppVariable member{names.claim(parameter.name), parameter.size};
  std::vector<std::string> numbers;
  std::ranges::transform(parameter.values, std::back_inserter(numbers), backend::cpp_number);
  parameters_ += fmt::format("  {} {} = {};\n", member.type(), member.name,
                             member.size > 0 ? fmt::format("{{{}}}", fmt::join(numbers, ", ")) : numbers[0]);
  return member;
}

void ClassInterface::add_output(std::size_t size) {
  fields_.push_back({field_names_.claim(block_.outputs[fields_.size()]), size});
}

std::string ClassInterface::opening(const std::string& more_data) const {
  std::string text = fmt::format("{}class {} {{\n public:\n", description_of(block_), name);
  if (fields_.size() > 1) {
    text += "  struct Outputs {\n";
    for (const backend::CppVariable& field : fields_)
      text += fmt::format("    {} {};\n", field.type(), field.name);
    text += "  };\n\n";
  }
  const std::string data = parameters_ + more_data;
  return data.empty() ? text : text + data + '\n';
}

std::string ClassInterface::result_type() const {
  return fields_.size() == 1 ? fields_[0].type() : "Outputs";
}

std::string ClassInterface::return_statement(const std::vector<std::string>& values) {
  return values.size() == 1 ? fmt::format("return {};\n", values[0])
                            : fmt::format("return {{{}}};\n", fmt::join(values, ", "));
}

}  // namespace orrery::exchange
