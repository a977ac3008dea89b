// To within the tolerance, a result does not depend on how its model is scaled, worded or run.

#include <gmock/gmock.h>

#include <cmath>

#include "random_hybrid_models.hpp"
#include "random_programs.hpp"

namespace orrery::testing {
namespace {

using Form = Wording::Form;

constexpr unsigned kModels = 40;
/// A hundred times the default tolerance. The states' units are of order 1.
constexpr double kAllowed = 1e-4;

MATCHER_P(IsWithin, share, "") {
  const auto [found, exact] = arg;
  return std::abs(found - exact) <= share * std::max(1.0, std::abs(exact));
}

std::vector<double> results(const std::string& program, const Options& options = {}) {
  Session session = Session::from_text(program, options);
  session.run();
  return {session.get("r0"), session.get("r1"), session.get("r2"), session.get("r3")};
}

/// A wording for each law, and one that mixes them.
std::vector<std::pair<std::string, Wording>> wordings(unsigned seed) {
  std::mt19937 random(seed);
  const auto unit = [&] { return std::pow(10.0, static_cast<double>(random() % 25) - 12); };
  const auto spelling = [&] { return static_cast<unsigned>(random() | 1); };
  const std::string rule = std::array{"irule rk5", "irule rk8", "irule stiff"}[random() % 3];
  return {
      {"plain", {}},
      {"rescaled", {.units = {unit(), unit(), unit(), unit()}, .time_unit = unit()}},
      {"shifted", {.time_unit = 60, .start = 1.7e9}},
      {"longer", {.stops_early = true}},
      {"sampled", {.observes = true, .settings = fmt::format("NN = {}", 2 + random() % 400)}},
      {"split", {.runs = 2 + static_cast<int>(random() % 9)}},
      {"respelt", {.spelling = spelling()}},
      {"block", {.spelling = spelling(), .form = Form::Block}},
      {"vector", {.form = Form::Vector}},
      {"replica", {.form = Form::Replicated}},
      {"rule", {.settings = rule}},
      {"mixed",
       {.units = {unit(), unit(), unit(), unit()},
        .time_unit = unit(),
        .spelling = spelling(),
        .observes = true,
        .settings = rule,
        .runs = 3}},
  };
}

/// Whether an error of the size of the tolerance at the start grows past a tenth of what is allowed.
bool is_ill_conditioned(HybridModel& model, const std::vector<double>& exact) {
  std::string program = model.write({.settings = "ERMAX = 1e-10"});
  program.insert(program.find("for part"), "y0 = y0 + 1e-6 | y1 = y1 + 1e-6 | y2 = y2 - 1e-6\n");
  return !::testing::Matches(::testing::Pointwise(IsWithin(0.1 * kAllowed), exact))(results(program));
}

void expect_laws(unsigned seed) {
  HybridModel model(seed);
  std::vector<double> exact;
  const std::string reference = model.write({.settings = "ERMAX = 1e-10"});
  EXPECT_NO_THROW(exact = results(reference)) << "number " << seed << ", reference:\n" << reference;
  if (exact.empty()) return;
  for (const auto& [law, wording] : wordings(seed)) {
    const std::string program = model.write(wording);
    SCOPED_TRACE(fmt::format("number {}, {}:\n{}", seed, law, program));
    std::vector<double> found = exact;
    EXPECT_NO_THROW(found = results(program));
    const auto is_close = ::testing::Pointwise(IsWithin(kAllowed), exact);
    if (!::testing::Matches(is_close)(found) && !is_ill_conditioned(model, exact)) {
      EXPECT_THAT(found, is_close);
    }
  }
}

TEST(Laws, HoldForRandomModels) {
  for (const unsigned seed : chosen_seeds(kModels)) expect_laws(seed);
}

TEST(Laws, DrawingARunChangesNoBitOfIt) {
  // A fixed step chatters on a slide, and then the events of a `when` there may pile up.
  const auto outcome = [](const std::string& program, const Options& options) {
    try {
      return std::pair(results(program, options), std::string());
    } catch (const Error& error) {
      return std::pair(std::vector<double>(), error.message);
    }
  };
  for (const unsigned seed : chosen_seeds(kModels)) {
    const char* rule = std::array{"", "irule stiff", "irule 3 | DT = 0.002", "irule rk5"}[seed % 4];
    const std::string program = HybridModel(seed).write({.observes = true, .settings = rule, .runs = 2}) +
                                "dispt x0, y1*x2, shown, peak, sampled\n";
    EXPECT_EQ(outcome(program, {}), outcome(program, {.figures = false})) << program;
  }
}

// A slide along a state at its limit, two stiff onsets after a decay, two releases within rounding,
// and a pulse from a divisor that overflows.
TEST(Laws, HoldInRareCorners) {
  for (const unsigned seed : {328, 979, 2758, 406, 3336, 4408}) expect_laws(seed);
}

}  // namespace
}  // namespace orrery::testing
