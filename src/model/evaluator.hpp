#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "model/store.hpp"

namespace orrery::model {

/// Works out a model's expressions from the present values in a Store, and remembers which it has read.
class Evaluator {
 public:
  Evaluator(const Model& model, const Store& store) : model_(model), store_(store) {}

  /// Throws unless it depends on the script's shared variables alone. `what` names it.
  double operator()(const Expr& expr, const std::string& what, syntax::Location where);
  /// Throws if it is out of range.
  double operator()(const Setting& setting);

  /// Whether everything that it has worked out since `forget` would come out the same again.
  [[nodiscard]] bool is_current() const {
    return std::ranges::all_of(inputs_, [](const Input& input) {
      return std::bit_cast<ir::Int>(input.read()) == std::bit_cast<ir::Int>(input.value);
    });
  }
  void forget() { inputs_.clear(); }
  /// Remembers what `other` has read instead.
  void adopt(Evaluator other) { inputs_ = std::move(other.inputs_); }

 private:
  struct Input {
    const Symbol* symbol;
    std::int64_t element;
    double value = 0;

    [[nodiscard]] double read() const {
      return symbol->kind == Symbol::Kind::Array ? (*symbol->storage)[element] : symbol->value;
    }
  };

  const Model& model_;
  const Store& store_;
  std::vector<Input> inputs_;
};

}  // namespace orrery::model
