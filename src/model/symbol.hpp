#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/memory.hpp"
#include "syntax/source.hpp"

namespace orrery::model {

inline constexpr int kNoSlot = -1;

/// What a symbol holds besides its number.
struct Contents {
  enum class Kind : std::uint8_t { Undefined, Scalar, Array };

  Kind kind = Kind::Undefined;
  bool state = false;           ///< Declared by STATE
  bool replicated = false;      ///< An Array whose first subscript is the replica
  int next_declared = kNoSlot;  ///< CLEARN's companion array
  /// Subvectors and equivalent arrays are views of one storage. Elements are in row-major order.
  std::shared_ptr<ir::Memory> storage;
  std::size_t offset = 0;
  std::vector<std::size_t> shape;
};

/// A named number or array. One of a Store has a slot there, and an address that lasts as long as the Store.
class Symbol : public Contents {
  double own_value_ = 0;

 public:
  /// Without a `place`, it holds its number itself.
  explicit Symbol(std::string name = {}, int slot = kNoSlot, double* place = nullptr)
      : value(place != nullptr ? *place : own_value_), slot(slot), name(std::move(name)) {}
  /// The copy belongs to no Store.
  Symbol(const Symbol& other)
      : Contents(other), own_value_(other.value), value(own_value_), name(other.name) {}
  Symbol& operator=(const Symbol&) = delete;

  [[nodiscard]] bool defined() const { return kind != Kind::Undefined; }
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::span<double> elements() const { return {storage->data() + offset, size()}; }
  /// A replicated subvector has the rest of its array between its copies, so `elements` does not apply to it.
  [[nodiscard]] bool has_gaps() const { return replicated && size() != storage->size(); }
  /// Where in the storage an element is, with or without gaps.
  [[nodiscard]] std::size_t place_of(std::size_t element) const;

  void set(double number) {
    kind = Kind::Scalar;
    value = number;
  }
  /// Takes the other's number and contents, and shares its storage.
  void assign(const Symbol& other) {
    static_cast<Contents&>(*this) = other;
    value = other.value;
  }
  void undefine() {
    value = 0;
    kind = Kind::Undefined;
    state = replicated = false;
    next_declared = kNoSlot;
    storage = nullptr;
    shape.clear();
  }

  double& value;
  const int slot = kNoSlot;
  std::string name;
};

/// For a statement of the script that needs an array's elements side by side.
syntax::Error gaps_error(const Symbol& array, syntax::Location where);

}  // namespace orrery::model
