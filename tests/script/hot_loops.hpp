#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <map>

#include "fixture.hpp"
#include "script/session.hpp"

namespace orrery::script {

/// Compares what the engines make of a program.
class HotLoops : public Script {
 protected:
  void heartbeat() override {
    if (--beats_to_pause == 0) interpreter->interrupt();
  }

  std::string outcome(const std::string& text, engines::Engine engine) {
    options.settings.engine = engine;
    interpreter.emplace(syntax::parse_program({folder / "p.src", text}), *this, options);
    return outcome();
  }

  /// Runs the script. Gives its output, its error with the place, and the bits of every variable.
  std::string outcome() {
    printed.clear();
    std::string result;
    try {
      interpreter->run();
    } catch (const syntax::Error& error) {
      result = fmt::format("{} (statement in line {})\n", error.what(), interpreter->position().line);
    }
    result += printed;
    const auto add = [&](double x) { result += std::isnan(x) ? " nan" : fmt::format(" {}", x); };
    std::map<std::string, const model::Symbol*> defined;
    for (const model::Symbol& symbol : interpreter->workspace().symbols()) {
      if (symbol.defined()) defined[symbol.name] = &symbol;
    }
    for (const auto& [name, symbol] : defined) {
      result += '\n' + name;
      add(symbol->value);
      if (symbol->storage) std::ranges::for_each(symbol->elements(), add);
    }
    return result + fmt::format("\nstream {}", interpreter->workspace().random.state);
  }

  std::string compare(const std::string& text) {
    const std::string expected = outcome(text, engines::Engine::Interpret);
    EXPECT_FALSE(interpreter->totals().native);
    EXPECT_EQ(outcome(text, engines::Engine::Auto), expected) << text;
    EXPECT_EQ(outcome(text, engines::Engine::Compile), expected) << text;
    return expected;
  }

  std::string compare_native(const std::string& text) {
    std::string result = compare(text);
    EXPECT_TRUE(interpreter->totals().native) << text;
    return result;
  }

  /// Counting each version of a loop.
  std::size_t compiled_loops() {
    std::size_t count = 0;
    for (const auto& [opener, versions] : interpreter->session().loops) count += versions.size();
    return count;
  }

  static int wanted_programs(int usual) {
    const char* const wanted = std::getenv("ORRERY_RANDOM_PROGRAMS");
    return wanted != nullptr ? std::stoi(wanted) : usual;
  }

  int beats_to_pause = 0;
};

}  // namespace orrery::script
