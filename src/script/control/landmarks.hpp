#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "syntax/program.hpp"

namespace orrery::script {

/// The commands that statements refer to. Of several with one name or number, the first counts.
struct Landmarks {
  using Names = std::map<std::string, std::size_t, std::less<>>;

  explicit Landmarks(const syntax::Program& program);

  Names labels;
  Names procedures;
  std::map<double, std::size_t> lines;
  std::vector<std::size_t> data;  ///< In order, with the faulty lines, which may have been meant as `data`
};

}  // namespace orrery::script
