#include "backend/cpp_code.hpp"

#include <fmt/format.h>

#include <vector>

#include "backend/c_writer.hpp"
#include "backend/cpp_text.hpp"

namespace orrery::backend {
namespace {

constexpr std::string_view kPrelude = R"(using Int = std::uint64_t;
using std::copysign, std::fabs, std::floor, std::fma, std::sqrt;
inline Int bits(double a) { Int b; std::memcpy(&b, &a, sizeof b); return b; }
inline double from_bits(Int a) { double b; std::memcpy(&b, &a, sizeof b); return b; }
)";

}  // namespace

std::string cpp_functions(const ir::Module& module, std::span<const std::size_t> offsets) {
  const auto element = [&](const Element& place) {
    const std::size_t offset = offsets[place.buffer];
    return place.known_index ? fmt::format("m[{}u{}]", offset + *place.known_index, place.plus_lane)
                             : fmt::format("m[{} + {}{}]", offset, place.index, place.plus_lane);
  };
  const Dialect dialect{.inline_function = "inline",
                        .shared_function = "inline",
                        .maybe_unused = "[[maybe_unused]] ",
                        .zeroed = "{}",
                        .library = "std::",
                        .arguments = "m",
                        .number = cpp_number,
                        .element = element};
  std::string text = std::string(kPrelude) + c_helpers(operations_of(module), dialect);
  CppNames taken;
  std::vector<std::string> names;
  for (const ir::Function& function : module.functions)
    text += fmt::format("inline void {}(double* m);\n", names.emplace_back(taken.claim(function.name)));
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string head = fmt::format("inline void {}([[maybe_unused]] double* m)", names[i]);
    text += '\n' + c_function(module.functions[i], head, names, dialect);
  }
  return text;
}

}  // namespace orrery::backend
