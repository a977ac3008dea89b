#include "sbml/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "io/text.hpp"
#include "model/store.hpp"
#include "syntax/limits.hpp"

namespace orrery::sbml {
namespace {

bool is_id(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto belongs = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, belongs);
}

/// A `_` at the end of a line would join the next one to it.
bool is_usable(std::string_view name) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"PI", "not", "and", "or", "replica", "delta_t", "eof"});
  return !model::Store::is_system(name) && std::ranges::count(kWords, name) == 0 && !name.ends_with('_');
}

}  // namespace

std::string name_for(const Element& element, std::string_view mark) {
  if (!is_id(element.id)) throw Refusal{element.place, io::quoted_start(element.id) + " is not a valid id"};
  if (element.id.size() + kRenamed.size() > syntax::limits::kNameLength)
    throw Refusal{element.place, fmt::format("the id {} is too long", io::quoted_start(element.id))};
  return is_usable(element.id) ? element.id : element.id + std::string(mark);
}

Names::Names(const Description& model) {
  const auto declare = [&](const auto& elements) {
    for (const Element& element : elements) {
      if (!by_id_.try_emplace(element.id, name_for(element)).second)
        throw Refusal{element.place, fmt::format("the id '{}' is used twice", element.id)};
      taken_.insert(element.id);
    }
  };
  declare(model.parameters);
  declare(model.compartments);
  declare(model.species);
  declare(model.stoichiometries);
  declare(model.reactions);
}

const std::string& Names::of(const std::string& id, Place place) const {
  const auto found = by_id_.find(id);
  if (found != by_id_.end()) return found->second;
  throw Refusal{place, fmt::format("'{}' is not defined", io::printable_line(id)),
                syntax::suggest(id, {taken_.begin(), taken_.end()})};
}

std::string Names::unique(std::string wanted) {
  constexpr std::size_t kRoomForNumber = 10;
  if (const std::size_t mark = wanted.find(kRenamed); mark != std::string::npos)
    wanted.erase(mark, kRenamed.size());
  wanted.resize(std::min(wanted.size(), syntax::limits::kNameLength - kRoomForNumber));
  std::string name = wanted;
  while (!is_usable(name) || !taken_.insert(name).second)
    name = fmt::format("{}_{}", wanted, 1 + ++numbers_[wanted]);
  return name;
}

}  // namespace orrery::sbml
