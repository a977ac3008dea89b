#include "frontend/expansion.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace orrery::frontend {
namespace {

constexpr std::size_t kMostOperations = 4'000'000;
constexpr int kGreatestHeight = 10'000;

}  // namespace

Extent extent_of(const syntax::Expr& expr) {
  Extent whole{1, 1};
  for (const syntax::Expr& operand : expr.operands) {
    const Extent part = extent_of(operand);
    whole = {whole.operations + part.operations, std::max(whole.height, part.height + 1)};
  }
  return whole;
}

bool Expansion::is_exhausted() const { return operations_ > kMostOperations; }

void Expansion::add(Extent extent, syntax::Location where) {
  operations_ += extent.operations;
  if (is_exhausted()) {
    throw syntax::Error(where, fmt::format("calls expand past the limit of {} operations", kMostOperations),
                        "use arrays for what is repeated");
  }
  if (extent.height > kGreatestHeight) {
    throw syntax::Error(where,
                        fmt::format("once expanded, this chains more than {} operations", kGreatestHeight),
                        "split it into several statements");
  }
}

}  // namespace orrery::frontend
