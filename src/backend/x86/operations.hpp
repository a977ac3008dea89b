#pragma once

#include "backend/x86/registers.hpp"

namespace orrery::backend::x86 {

/// Writes a node of the kind Apply. Vectors of 8 need AVX-512, and all else only AVX2.
void write_operation(const Node& node, const VectorCode& code, Registers& registers, Assembler& out);

}  // namespace orrery::backend::x86
