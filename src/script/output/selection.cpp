#include "script/output/selection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/store.hpp"
#include "script/plots/curves.hpp"
#include "syntax/lexer.hpp"

namespace orrery::script {

std::vector<runtime::OutputList> Selection::applied_to(std::span<const runtime::OutputList> lists) const {
  std::vector<runtime::OutputList> result(lists.begin(), lists.end());
  runtime::OutputList recorded;
  if (!result.empty() && result.back().statement == nullptr) {
    recorded = std::move(result.back());
    result.pop_back();
  }
  runtime::OutputList shown;
  for (const std::string& name : chosen) {
    const std::vector<runtime::Column> columns = columns_of(recorded, name);
    if (columns.empty() && is_strict) {
      throw syntax::Error({}, fmt::format("cannot record '{}': the run has no such number", name),
                          "of an array, name elements such as x[1]");
    }
    append(shown, columns);
  }
  if (chosen.empty()) {
    shown = recorded;
    for (const std::string& name : unseen) {
      const std::vector<runtime::Column> columns = columns_of(recorded, name);
      if (columns.empty() || (shows_unlisted && result.empty() && name != "PI")) continue;
      std::erase_if(shown.columns,
                    [&](const runtime::Column& column) { return column.item == columns[0].item; });
    }
  }
  if (!shown.columns.empty()) result.push_back(std::move(shown));
  return result;
}

std::vector<std::string> checked_choice(const std::vector<std::string>& names,
                                        const syntax::Program& program) {
  std::vector<std::string> words;
  for (const auto& source : program.sources) {
    if (names.empty()) break;
    syntax::Lexer lexer;
    for (const syntax::Token& token : lexer.scan(*source)) {
      if (token.kind == syntax::Token::Kind::Name) words.emplace_back(token.text);
    }
  }
  std::vector<std::string> chosen;
  for (const std::string& name : names) {
    const syntax::Source source{"record", name};
    const syntax::Expr item = syntax::parse_expression(source);
    if (item.kind != syntax::Expr::Kind::Name && item.kind != syntax::Expr::Kind::Element)
      throw syntax::Error({}, fmt::format("cannot record '{}'", name),
                          "name a number, or an element such as x[1]");
    const std::string outermost = item.name.substr(0, item.name.find('.'));
    if (std::ranges::count(words, outermost) == 0 && !model::Store::is_system(item.name)) {
      throw syntax::Error({}, fmt::format("cannot record '{}': the program has no such name", item.name),
                          syntax::suggest(item.name, words));
    }
    const std::string label = to_string(item);
    if (label != "t" && std::ranges::count(chosen, label) == 0) chosen.push_back(label);
  }
  if (chosen.empty() && !names.empty()) throw syntax::Error({}, "there is nothing to record besides t");
  return chosen;
}

}  // namespace orrery::script
