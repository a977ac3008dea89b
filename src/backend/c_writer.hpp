#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "ir/code.hpp"

/// Writes the IR in what C++ and OpenCL C have in common.
namespace orrery::backend {

/// What a load or a store refers to.
struct Element {
  std::int64_t buffer = 0;
  std::optional<std::int64_t> known_index;
  std::string index;
  std::string plus_lane;  ///< To be written after the index. Empty unless each lane has the next element
};

/// Where the two languages differ.
struct Dialect {
  std::string_view inline_function;  ///< Comes before a function's type
  std::string_view shared_function;  ///< The same for one that is called from many places
  std::string_view maybe_unused;     ///< Comes before a variable's type
  std::string_view zeroed;           ///< Comes after a variable's name
  std::string_view library;          ///< Comes before the name of a function such as `tan`
  std::string_view arguments;        ///< Of a call from one function of a module to another
  std::string_view lane;  ///< Names the only lane that a function runs. Without it, all run in turn
  std::string (*number)(double value) = nullptr;
  std::function<std::string(const Element&)> element;
};

/// Such as "atan2".
std::string c_name(ir::Op op);

/// How often each is applied.
using Operations = std::map<ir::Op, std::size_t>;
Operations operations_of(const ir::Module& module);

/// What code with those operations calls. It needs the type `Int`, `bits`, `from_bits` and the library.
std::string c_helpers(const Operations& operations, Dialect dialect);

/// `head` and a body. `names` are those of the module's functions.
std::string c_function(const ir::Function& function, const std::string& head,
                       std::span<const std::string> names, const Dialect& dialect);

}  // namespace orrery::backend
