// The manual must have an entry for every word that the language knows.

#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <set>
#include <sstream>

#include "blocks/library.hpp"
#include "frontend/translator.hpp"
#include "integrators/tableau.hpp"
#include "script/expressions/resolver.hpp"

namespace orrery::script {
namespace {

/// The first word of each form in the first column of the tables that have this heading.
std::set<std::string> entries(const std::string& heading) {
  const std::regex form(R"(`([\w/]+)[^`]*`)");
  std::set<std::string> names;
  std::ifstream page(ORRERY_SOURCE_DIR "/docs/language.md");
  bool inside = false;
  for (std::string line; std::getline(page, line);) {
    inside = line.starts_with("| " + heading + " |") || (inside && line.starts_with('|'));
    if (!inside) continue;
    const std::string cell = line.substr(0, line.find(" | "));
    for (std::sregex_iterator match(cell.begin(), cell.end(), form), end; match != end; ++match) {
      names.insert(match->str(1));
    }
  }
  return names;
}

TEST(Reference, HasEveryStatement) {
  const std::set<std::string> documented = entries("Statement");
  for (const syntax::Keyword& keyword : syntax::keywords()) {
    EXPECT_TRUE(documented.contains(std::string(keyword.word))) << keyword.word;
  }
}

TEST(Reference, HasEveryFunction) {
  const std::set<std::string> documented = entries("Function");
  for (const auto& names : {function_names(frontend::Workspace()), frontend::special_function_names()}) {
    for (const std::string& name : names) EXPECT_TRUE(documented.contains(name)) << name;
  }
}

TEST(Reference, HasEveryRule) {
  const std::set<std::string> documented = entries("Rule");
  for (const std::string_view name : integrators::rule_names())
    EXPECT_TRUE(documented.contains(std::string(name))) << name;
}

TEST(Reference, HasEveryLibraryBlock) {
  const std::string page =
      (std::ostringstream() << std::ifstream(ORRERY_SOURCE_DIR "/docs/library.md").rdbuf()).str();
  for (const syntax::Block* block : blocks::library_blocks())
    EXPECT_NE(page.find(block->name + '('), std::string::npos) << block->name;
}

TEST(Reference, HasEverySystemVariable) {
  const std::set<std::string> documented = entries("Variable");
  const frontend::Workspace fresh;
  for (const model::Symbol& symbol : fresh.symbols()) {
    EXPECT_TRUE(documented.contains(symbol.name)) << symbol.name;
  }
}

}  // namespace
}  // namespace orrery::script
