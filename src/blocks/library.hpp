#pragma once

#include <string_view>
#include <vector>

#include "syntax/segment.hpp"

namespace orrery::blocks {

/// The blocks of library/, in order. Their text is parsed at the first call.
const std::vector<const syntax::Block*>& library_blocks();

/// Null if the library has none of that name.
const syntax::Block* find_library_block(std::string_view name);

bool is_in_library(const syntax::Block& block);

}  // namespace orrery::blocks
