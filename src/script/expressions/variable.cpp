#include "script/expressions/variable.hpp"

#include <utility>

namespace orrery::script {

Variable Variable::local(std::string name, Type type, std::vector<std::size_t> shape,
                         syntax::Location where) {
  const auto symbol = std::make_shared<model::Symbol>();
  symbol->name = std::move(name);
  symbol->kind = shape.empty() ? model::Symbol::Kind::Scalar : model::Symbol::Kind::Array;
  symbol->shape = std::move(shape);
  if (type == Type::Complex) {
    symbol->storage = frontend::Workspace::allocate(2 * static_cast<double>(symbol->size()), where);
  }
  return {symbol.get(), type, symbol};
}

std::span<std::complex<double>> Variable::complex_elements() const {
  return {reinterpret_cast<std::complex<double>*>(symbol->storage->data()), symbol->size()};
}

std::string declaration_of(const model::Symbol& array) {
  std::string text = array.name;
  char separator = '[';
  for (const std::size_t extent : array.shape) text += std::exchange(separator, ',') + std::to_string(extent);
  return text + ']';
}

}  // namespace orrery::script
