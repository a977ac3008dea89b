#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/memory.hpp"
#include "model/random.hpp"
#include "model/rule.hpp"
#include "syntax/segment.hpp"

namespace orrery::model {

/// A named number or array that the script and the segments share. Its address lasts as long as the
/// Workspace.
struct Symbol {
  enum class Kind { Undefined, Scalar, Array };

  std::string name;
  Kind kind = Kind::Undefined;
  double value = 0;
  bool state = false;       ///< Declared by STATE
  bool replicated = false;  ///< An Array whose first subscript is the replica

  /// Subvectors and equivalent arrays are views of one storage. Elements are in row-major order.
  std::shared_ptr<ir::Memory> storage;
  std::size_t offset = 0;
  std::vector<std::size_t> shape;
  const Symbol* next_declared = nullptr;  ///< CLEARN's companion array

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
};

/// For a statement of the script that needs an array's elements side by side.
syntax::Error gaps_error(const Symbol& array, syntax::Location where);

/// Everything that a program has defined so far.
class Workspace {
 public:
  /// Defines PI and the system variables (t, TMAX, DT, NN, ...), which read as 0 until set.
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// The symbol of that name, Undefined if it is new.
  Symbol& symbol(std::string_view name);
  /// The defined symbol of that name, or null.
  [[nodiscard]] Symbol* find(std::string_view name) const;
  [[nodiscard]] const std::deque<Symbol>& symbols() const { return symbols_; }
  /// The error for an undefined name, with a suggestion.
  [[nodiscard]] syntax::Error undefined(std::string_view name, syntax::Location where) const;

  /// Zeroed storage. Throws past the limit on memory.
  static std::shared_ptr<ir::Memory> allocate(double elements, syntax::Location where);
  /// Makes `array` a view of `storage`. Throws if it is defined already.
  void declare(Symbol& array, std::vector<std::size_t> shape, std::shared_ptr<ir::Memory> storage,
               std::size_t offset, syntax::Location where);
  /// Undefines everything, as the `clear` statement does.
  void clear();
  /// Gives the replicas new random streams, which follow from the script's.
  void restart_streams();
  /// What is defined, and in which shape, but no values. A model holds wherever this is the same.
  [[nodiscard]] std::string outline() const;

  /// Whether `name` is a system variable. Those are Undefined until set, yet read as their `value`.
  static bool is_system(std::string_view name);

  std::map<std::string, const syntax::Function*, std::less<>> functions;
  std::map<std::string, const syntax::Submodel*, std::less<>> submodels;
  std::map<std::string, const syntax::Block*, std::less<>> blocks;
  Rule rule = Rule::Unset;
  Random random;
  std::size_t replicas = 0;
  /// The replicas' random streams start from `stream_seed` when they are first drawn from.
  Random stream_seed;
  Symbol streams;
  /// Raised by whoever redefines an array, function, submodel or block, so that models are built afresh.
  std::uint64_t generation = 0;

 private:
  std::deque<Symbol> symbols_;
  std::unordered_map<std::string_view, Symbol*> by_name_;
  Symbol* last_declared_ = nullptr;
};

/// `x` truncated to a whole number, unless it is within rounding of one.
double whole(double x);

}  // namespace orrery::model
