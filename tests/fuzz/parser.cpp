// Any text is a program or gets a located error, and an expression prints as text that reads back alike.

#include <algorithm>

#include "syntax/limits.hpp"
#include "syntax/program.hpp"
#include "target.hpp"

namespace orrery::fuzz {
namespace {

void check_printing(const syntax::Expr& expr) {
  const syntax::Source printed{"printed", to_string(expr)};
  // Printing puts signs in brackets, which may then nest too deep.
  if (std::ranges::count(printed.text, '(') > syntax::limits::kNesting / 4) return;
  require(to_string(syntax::parse_expression(printed)) == printed.text, "printing is stable", printed.text);
}

void parse(const std::string& text) {
  // Every `include` reads the program itself, which is the worst that it can do.
  const auto itself = [&](const auto& /*path*/, syntax::Location) {
    return Scratch::write("self.src", text);
  };
  try {
    const syntax::Program program = syntax::parse_program({"fuzz.src", text}, itself);
    for (const syntax::Command& command : program.script) {
      require(command.partner < program.script.size(), "a partner is a command");
      if (const auto* assignment = command.as<syntax::command::Assign>()) check_printing(assignment->value);
    }
  } catch (const syntax::Error& error) {
    require(error.line > 0 && error.file != "printed", "an error has a place in the program", error.what());
  }
}

}  // namespace
}  // namespace orrery::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  orrery::fuzz::parse(orrery::fuzz::text_of(data, size));
  return 0;
}
