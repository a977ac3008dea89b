// Any program ends, pauses when it is interrupted, or gets a located error, alike on both engines.

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <map>
#include <optional>
#include <thread>

#include "orrery/session.hpp"
#include "target.hpp"

namespace orrery::fuzz {
namespace {

constexpr std::chrono::milliseconds kTimeToRun{100};
constexpr rlim_t kArrayBytes = rlim_t{16} << 20U;
constexpr std::size_t kCompileOneIn = 8;

struct Outcome {
  std::string text;  ///< What was printed, and then any error
  std::map<std::string, std::vector<double>> variables;
};

void prepare_folder() {
  for (const auto& entry : std::filesystem::directory_iterator(Scratch::folder())) remove_all(entry);
  Scratch::write("table.csv", "time,level\n0,1\n1,0.5\n2,0.3\n");
  Scratch::write("grid.asc", "ncols 2 nrows 2 xllcorner 0 yllcorner 0 cellsize 1\n1 2\n-9999 4\n");
}

/// There is no shell and no keyboard, and no file outside the scratch folder.
Options confined(Engine engine) {
  Options options{.engine = engine, .threads = 1};
  options.callbacks.warn = [](std::string_view) {};
  options.callbacks.may_open = [](const std::filesystem::path& file, bool /*for_writing*/) {
    const std::string name = file.filename();
    const bool is_plain = name.find('\0') == std::string::npos && name != "." && name != "..";
    return is_plain && file.parent_path() == Scratch::folder();
  };
  return options;
}

/// As a user would with Ctrl-C. A run that does not obey is found by the fuzzer's timeout.
void run_briefly(Session& session, std::atomic<bool>& is_cut_short) {
  const std::jthread watch([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    if (!std::condition_variable_any().wait_for(lock, done, kTimeToRun,
                                                [&] { return done.stop_requested(); })) {
      is_cut_short = true;
      session.interrupt();
    }
  });
  session.run();
}

/// Nothing if the program does not parse, or is cut short.
std::optional<Outcome> outcome_of(const std::string& text, Engine engine) {
  prepare_folder();
  std::optional<Session> session;
  Outcome outcome;
  std::atomic<bool> is_cut_short = false;
  try {
    session = Session::from_text(text, confined(engine), Scratch::folder() / "fuzz.src");
    run_briefly(*session, is_cut_short);
    if (is_cut_short) return std::nullopt;
    session->close_files();
    // After an error they depend on how far the run had got when it was noticed.
    for (const Variable& variable : session->variables())
      outcome.variables[variable.name].assign(variable.values.begin(), variable.values.end());
  } catch (const Error& error) {
    require(error.line > 0, "an error has a place", error.what());
    outcome.text = error.what();
  }
  // An interruption also ends the search for the cause of a failure.
  if (!session || is_cut_short) return std::nullopt;
  for (const Figure& figure : session->figures())
    require(!figure.text().empty() && !figure.json().empty(), "a figure can be drawn");
  outcome.text.insert(0, session->output());
  return outcome;
}

bool are_alike(double a, double b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

bool reads_clock(const std::string& text) { return text.find("tim") != std::string::npos; }

void check(const std::string& text) {
  const std::optional<Outcome> expected = outcome_of(text, Engine::Interpret);
  if (!expected || reads_clock(text)) return;
  if (std::hash<std::string>()(text) % kCompileOneIn != 0) return;
  std::optional<Outcome> actual = outcome_of(text, Engine::Compile);
  if (!actual) return;
  require(actual->text == expected->text, "the engines print the same",
          expected->text + "\n\n" + actual->text);
  for (const auto& [name, values] : expected->variables)
    require(std::ranges::equal(values, actual->variables[name], are_alike), "the engines compute the same",
            name);
}

}  // namespace
}  // namespace orrery::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // Linux does not enforce this limit, so it leaves the sanitizers alone. Orrery keeps its arrays within it.
  const rlimit memory{orrery::fuzz::kArrayBytes, orrery::fuzz::kArrayBytes};
  setrlimit(RLIMIT_RSS, &memory);
  orrery::fuzz::check(orrery::fuzz::text_of(data, size));
  return 0;
}
