// libSBML reads as much of a <cn> as looks like a number, and drops the rest without a word.

#include <sbml/xml/XMLInputStream.h>

#include <charconv>
#include <cmath>

#include "document.hpp"

namespace orrery::sbml {
namespace {

std::string trimmed(std::string text) {
  constexpr const char* kBlanks = " \t\r\n";
  text.erase(text.find_last_not_of(kBlanks) + 1);
  return text.erase(0, text.find_first_not_of(kBlanks));
}

std::string_view unsigned_part(std::string_view text) {
  return text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// `parts` are the texts between its <sep/> elements.
bool is_well_formed(const std::string& type, const std::vector<std::string>& parts) {
  const std::optional<double> first = decimal(unsigned_part(parts[0]));
  if (!first || (type == "rational" && !is_digits(unsigned_part(parts[0])))) return false;
  if (parts.size() == 1) return type != "integer" || *first == std::floor(*first);
  return parts.size() == 2 && (type == "rational" || type == "e-notation") &&
         is_digits(unsigned_part(parts[1]));
}

void check_number(const XMLToken& start, XMLInputStream& stream) {
  const Place place{static_cast<int>(start.getLine())};
  if (start.hasAttr("base") && trimmed(start.getAttrValue("base")) != "10")
    throw Refusal{place, "a number in a base other than 10 is not supported"};
  std::vector<std::string> parts(1);
  for (XMLToken token = start; stream.isGood() && !(token.isEnd() && token.getName() == "cn");) {
    token = stream.next();
    if (token.isText()) parts.back() += token.getCharacters();
    if (token.isStart()) parts.emplace_back();
  }
  std::string text;
  for (std::string& part : parts) text += (text.empty() ? "" : "<sep/>") + (part = trimmed(part));
  const std::string type = start.hasAttr("type") ? start.getAttrValue("type") : "real";
  constexpr std::size_t kMostQuoted = 40;
  if (!is_well_formed(type, parts))
    throw Refusal{place, "'" + text.substr(0, kMostQuoted) + "' is not a number of the type '" + type + "'"};
}

}  // namespace

std::optional<double> decimal(std::string_view text) {
  if (!is_digits(text.substr(text.starts_with('.') ? 1 : 0, 1))) return std::nullopt;
  double value = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), value).ptr;
  return end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

void check_numbers(const std::string& xml) {
  XMLInputStream stream(xml.c_str(), false);
  int remarks = 0;  // Open notes and annotations, which may hold anything
  while (stream.isGood()) {
    const XMLToken token = stream.next();
    if (token.getName() == "notes" || token.getName() == "annotation" || token.getName() == "annotation-xml")
      remarks += static_cast<int>(token.isStart()) - static_cast<int>(token.isEnd());
    if (remarks == 0 && token.isStart() && token.getName() == "cn") check_number(token, stream);
  }
}

std::string with_integers_as_reals(std::string xml) {
  for (std::size_t at = xml.find('<'); at != std::string::npos; at = xml.find('<', at + 1)) {
    const std::string_view tag = std::string_view(xml).substr(at, xml.find_first_of("<>", at + 1) - at);
    const std::string_view name = tag.substr(0, tag.find_first_of(" \t\r\n"));
    if (name != "<cn" && !name.ends_with(":cn")) continue;
    for (const auto& [from, to] : {std::pair{"'integer'", "'real'   "}, {"\"integer\"", "'real'   "}}) {
      if (const std::size_t found = tag.find(from); found != std::string::npos)
        std::string_view(to).copy(&xml[at + found], std::string::npos);
    }
  }
  return xml;
}

}  // namespace orrery::sbml
