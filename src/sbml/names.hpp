#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "sbml/description.hpp"

namespace orrery::sbml {

/// What an id that cannot be a name gets added. No id has a `$`, so this clashes with nothing.
inline constexpr std::string_view kRenamed = "$id";

/// The id itself, unless it would mean something else in a program.
std::string name_for(const Element& element, std::string_view mark = kRenamed);

/// The variables' names in the program.
class Names {
 public:
  explicit Names(const Description& model);

  [[nodiscard]] const std::string& of(const std::string& id, Place place) const;
  /// A name for something without an id: `wanted`, or that with a number.
  std::string unique(std::string wanted);

 private:
  std::unordered_map<std::string, std::string> by_id_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> numbers_;  ///< The last that was tried after each wanted name
};

}  // namespace orrery::sbml
