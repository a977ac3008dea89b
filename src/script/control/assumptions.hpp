#pragma once

#include <functional>
#include <vector>

#include "script/expressions/variable.hpp"

namespace orrery::script {

/// What names meant when a statement was resolved. Its tree is good for as long as they mean the same.
class Assumptions {
 public:
  /// `typed` holds the INTEGER and COMPLEX variables.
  void add(const Variable& variable, const Scope& typed);
  void add(std::function<bool()> test) { others_.push_back(std::move(test)); }

  [[nodiscard]] bool hold(const Scope& typed) const {
    for (const auto& [symbol, was_defined] : numbers_) {
      const bool is_alike =
          symbol->kind == model::Symbol::Kind::Scalar || (!was_defined && !symbol->defined());
      if (!is_alike || (!typed.empty() && typed.contains(symbol->name))) return false;
    }
    for (const auto& test : others_) {
      if (!test()) return false;
    }
    return true;
  }

 private:
  /// A real scalar, which is by far the commonest case. What resolved before it had a value does so after.
  struct Number {
    const model::Symbol* symbol;
    bool was_defined;
  };

  std::vector<Number> numbers_;
  std::vector<std::function<bool()>> others_;
};

}  // namespace orrery::script
