#pragma once

#include <functional>
#include <map>
#include <string>

#include "model/store.hpp"
#include "syntax/segment.hpp"

namespace orrery::frontend {

struct Definitions {
  template <class Node>
  using ByName = std::map<std::string, const Node*, std::less<>>;

  ByName<syntax::Function> functions;
  ByName<syntax::Submodel> submodels;
  ByName<syntax::Block> blocks;

  bool operator==(const Definitions&) const = default;
};

/// Everything that a program has defined so far.
class Workspace : public model::Store, public Definitions {
 public:
  /// Undefines everything, as the `clear` statement does.
  void clear() {
    Store::clear();
    functions.clear();
    submodels.clear();
    blocks.clear();
  }
};

}  // namespace orrery::frontend
