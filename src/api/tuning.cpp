#include "api/tuning.hpp"

#include <set>
#include <span>
#include <string_view>

namespace orrery::api {
namespace {

namespace command = syntax::command;
using Script = std::span<const syntax::Command>;

/// Whether the commands from `first` to `last` may reach a `minimize` or a `fit`. `seen` has the procedures
/// looked at.
bool may_tune(Script script, std::size_t first, std::size_t last, std::set<std::string_view>& seen) {
  for (const syntax::Command& command : script.subspan(first, last - first + 1)) {
    const auto* study = command.as<command::Study>();
    if (study != nullptr && study->kind != command::Study::Kind::Influence) return true;
    const auto* call = command.as<command::Call>();
    if (call == nullptr || !seen.insert(call->name).second) continue;
    for (std::size_t i = 0; i < script.size(); ++i) {
      const auto* procedure = script[i].as<command::Procedure>();
      if (procedure != nullptr && procedure->name == call->name &&
          may_tune(script, i, script[i].partner, seen))
        return true;
    }
  }
  return false;
}

template <class... Nodes>
bool is_any(const syntax::Command& command) {
  return (... || (command.as<Nodes>() != nullptr));
}

}  // namespace

std::size_t end_of_tuning(const syntax::Program& program) {
  const Script script = program.script;
  std::size_t end = 0;
  for (std::size_t first = 0; first < script.size();) {
    const syntax::Command& opener = script[first];
    const bool has_body =
        is_any<command::For, command::While, command::Repeat, command::Study, command::Procedure>(opener);
    const std::size_t last = has_body ? opener.partner : first;
    std::set<std::string_view> seen;
    if (!is_any<command::Procedure>(opener) && may_tune(script, first, last, seen)) end = last + 1;
    first = last + 1;
  }
  return end;
}

}  // namespace orrery::api
