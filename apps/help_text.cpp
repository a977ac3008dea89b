#include "help_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <sstream>
#include <utility>

#include "orrery/help.hpp"

namespace orrery::cli {
namespace {

/// `lead` starts the first line, and the others are indented as far.
std::string wrapped(const std::string& lead, std::string text, std::size_t width) {
  std::erase(text, '`');
  std::istringstream words(text);
  std::string done;
  std::string line = lead;
  for (std::string word; words >> word;) {
    if (line.size() > lead.size() && line.size() + word.size() + 1 > width) {
      done += std::exchange(line, std::string(lead.size(), ' ')) + '\n';
    }
    line += (line.size() > lead.size() ? " " : "") + word;
  }
  return done + line + '\n';
}

std::string lower(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

void add_names(std::string& list, const HelpEntry& entry) {
  for (const std::string& name : entry.names) {
    if (name != "NAME" && (' ' + list).find(' ' + name + ' ') == std::string::npos) list += name + ' ';
  }
}

}  // namespace

std::string help_overview(std::size_t width) {
  std::string text = "Type any statement of a script, an expression to see its value, or a command:\n\n";
  for (const HelpEntry& entry : help_entries()) {
    if (entry.kind == "Command")
      text += wrapped(fmt::format("  {:<20}", entry.forms.front()), entry.text, width);
  }
  text += "\n'help WORD' explains any of these:\n\n";
  for (const std::string kind : {"Statement", "Function", "Variable", "Block"}) {
    std::string names;
    for (const HelpEntry& entry : help_entries()) {
      if (entry.kind == kind) add_names(names, entry);
    }
    text += wrapped(fmt::format("  {:<12}", kind + 's'), names, width);
  }
  return text;
}

std::string help_on(std::string_view word, std::size_t width) {
  const std::string sought = lower(std::string(word));
  std::string text;
  std::string related;
  for (const HelpEntry& entry : help_entries()) {
    if (std::ranges::count(entry.names, word) > 0) {
      for (const std::string& form : entry.forms) text += form + '\n';
      text += wrapped("    ", entry.text, width);
    } else {
      std::string all = entry.topic + ' ' + entry.text;
      for (const std::string& form : entry.forms) all += ' ' + form;
      if (lower(all).find(sought) != std::string::npos) add_names(related, entry);
    }
  }
  if (!text.empty()) return text;
  if (related.empty()) return fmt::format("There is no help on '{}'; 'help' lists every word.\n", word);
  return fmt::format("'{}' is mentioned under:\n", word) + wrapped("    ", related, width);
}

}  // namespace orrery::cli
