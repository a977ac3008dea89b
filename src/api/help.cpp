// Help has no text of its own. It is read from the manual's tables and the library's comments.

#include "orrery/help.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <string_view>

namespace orrery {

namespace embedded {
extern const std::string_view kReferencePages;
extern const std::string_view kLibraryPage;
extern const std::string_view kLibrary;
}  // namespace embedded

namespace {

constexpr std::array<std::string_view, 4> kKinds = {"Statement", "Function", "Variable", "Command"};

/// Replaces each `[text](address)` by its text.
std::string without_links(std::string text) {
  for (std::size_t middle = 0; (middle = text.find("](", middle)) != std::string::npos;) {
    const std::size_t end = text.find(')', middle);
    const std::size_t start = text.rfind('[', middle);
    if (end == std::string::npos || start == std::string::npos) break;
    text.erase(middle, end + 1 - middle).erase(start, 1);
  }
  return text;
}

void add_form(HelpEntry& entry, const std::string& form) {
  entry.forms.push_back(form);
  entry.names.push_back(form.substr(0, form.find_first_of(" ([")));
}

/// `row` is "| `form`, `form` | text |".
HelpEntry entry_of(const std::string& row, const std::string& kind, const std::string& topic) {
  const std::size_t divide = row.find(" | ");
  HelpEntry entry{kind, topic, {}, {}, without_links(row.substr(divide + 3, row.size() - divide - 5))};
  std::istringstream cell(row.substr(0, divide));
  for (std::string outside, form; std::getline(cell, outside, '`') && std::getline(cell, form, '`');) {
    add_form(entry, form);
  }
  return entry;
}

void read_tables(std::string_view pages, std::vector<HelpEntry>& entries) {
  std::istringstream lines{std::string(pages)};
  std::string topic;
  std::string kind;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("##")) topic = line.substr(line.find(' ') + 1);
    if (!line.starts_with('|')) {
      kind.clear();
    } else if (kind.empty()) {
      kind = line.substr(2, line.find(" |") - 2);
    } else if (line.starts_with("| `") && std::ranges::count(kKinds, kind) > 0) {
      entries.push_back(entry_of(line, kind, topic));
    }
  }
}

/// The heading of the table in which the library's page lists a block.
std::string topic_of_block(const std::string& name) {
  const std::string_view page = embedded::kLibraryPage;
  const std::size_t row = page.find("| `" + name + '(');
  const std::size_t heading =
      page.rfind("\n## ", row != std::string_view::npos ? row : page.find('`' + name));
  if (heading == std::string_view::npos) return "Library blocks";
  return std::string(page.substr(heading + 4, page.find('\n', heading + 1) - heading - 4));
}

/// `definition` is "Name(inputs; outputs)", which is called as "outputs = Name(inputs)".
HelpEntry block_entry(const std::string& definition, const std::string& comment) {
  const std::string name = definition.substr(0, definition.find('('));
  const std::size_t divide = definition.find(';');
  const std::string outputs = definition.substr(divide + 2, definition.find(')') - divide - 2);
  return {
      "Block", topic_of_block(name), {name}, {outputs + " = " + definition.substr(0, divide) + ')'}, comment};
}

/// A block's help is the comment just above it.
void read_blocks(std::string_view listing, std::vector<HelpEntry>& entries) {
  std::istringstream lines{std::string(listing)};
  std::string comment;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("BLOCK ")) entries.push_back(block_entry(line.substr(6), comment));
    comment = line.starts_with("-- ") ? comment + line.substr(comment.empty() ? 3 : 2) : "";
  }
}

}  // namespace

const std::vector<HelpEntry>& help_entries() {
  static const std::vector<HelpEntry> entries = [] {
    std::vector<HelpEntry> found;
    read_tables(embedded::kReferencePages, found);
    read_blocks(embedded::kLibrary, found);
    return found;
  }();
  return entries;
}

}  // namespace orrery
