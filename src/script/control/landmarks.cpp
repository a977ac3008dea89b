#include "script/control/landmarks.hpp"

namespace orrery::script {

Landmarks::Landmarks(const syntax::Program& program) {
  namespace command = syntax::command;
  for (std::size_t i = 0; i < program.script.size(); ++i) {
    const syntax::Command& found = program.script[i];
    if (const auto* label = found.as<command::Label>()) labels.try_emplace(label->name, i);
    if (const auto* procedure = found.as<command::Procedure>()) procedures.try_emplace(procedure->name, i);
    if (found.as<command::Data>() != nullptr || found.as<syntax::Invalid>() != nullptr) data.push_back(i);
  }
  for (const syntax::NumberedLine& line : program.lines) lines.try_emplace(line.number, line.command);
}

}  // namespace orrery::script
