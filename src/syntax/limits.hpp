#pragma once

#include <cstddef>

/// Later stages recurse over the tree, so the parser bounds its depth as well as its size.
namespace orrery::syntax::limits {

inline constexpr std::size_t kProgramBytes = std::size_t{16} << 20U;  ///< With everything it includes
inline constexpr std::size_t kTokens = 4'000'000;
inline constexpr std::size_t kStatements = 1'000'000;
inline constexpr std::size_t kIncludes = 10'000;
inline constexpr std::size_t kNameLength = 255;
inline constexpr int kIncludeDepth = 16;
inline constexpr int kNesting = 200;            ///< Brackets, signs, powers, and sections within sections
inline constexpr int kExpressionHeight = 5000;  ///< A sum is as high as it has terms
inline constexpr int kFaultyLines = 1000;       ///< Notes kept where a program never goes

}  // namespace orrery::syntax::limits
