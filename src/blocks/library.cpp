#include "blocks/library.hpp"

#include <algorithm>

#include "syntax/program.hpp"

namespace orrery::embedded {
extern const std::string_view kLibrary;
}  // namespace orrery::embedded

namespace orrery::blocks {
namespace {

constexpr std::string_view kSourceName = "<library>";

std::vector<const syntax::Block*> blocks_of(const syntax::Program& program) {
  std::vector<const syntax::Block*> blocks;
  for (const syntax::Command& command : program.script) {
    if (const auto* block = command.as<syntax::Block>()) blocks.push_back(block);
  }
  return blocks;
}

}  // namespace

const std::vector<const syntax::Block*>& library_blocks() {
  static const syntax::Program program =
      syntax::parse_program({std::string(kSourceName), std::string(embedded::kLibrary)});
  static const std::vector<const syntax::Block*> blocks = blocks_of(program);
  return blocks;
}

const syntax::Block* find_library_block(std::string_view name) {
  const auto found = std::ranges::find(library_blocks(), name, &syntax::Block::name);
  return found != library_blocks().end() ? *found : nullptr;
}

bool is_in_library(const syntax::Block& block) { return block.where.source->name == kSourceName; }

}  // namespace orrery::blocks
