#include "orrery/devices.hpp"

#include <gmock/gmock.h>

#include "../support/device.hpp"
#include "orrery/session.hpp"

namespace orrery::testing {
namespace {

std::vector<double> values_of(const Session& session, const std::string& name) {
  const std::span<const double> values = session.variable(name).values;
  return {values.begin(), values.end()};
}

TEST(Devices, CanBeChosenFromTheList) {
  const std::vector<Device> all = devices();
  const auto pocl = std::ranges::find(all, "Portable Computing Language", &Device::platform);
  ASSERT_NE(pocl, all.end());
  Session session = Session::from_text(
      "irule 2 | TMAX = 1 | DT = 0.125\nREPLICATE 3 | end\ndrun\nDYNAMIC\nd/dt x = replica\n",
      {.device = pocl->choice});
  session.run();
  EXPECT_THAT(values_of(session, "x"), ::testing::ElementsAre(1, 2, 3));
  EXPECT_THAT(session.statistics().device, ::testing::HasSubstr(pocl->name));
}

/// It has more states than stay in registers, and runs of several chunks and batches.
TEST(Devices, GoOnAfterPausesAsIfThereWereNone) {
  std::string program =
      "irule 2 | TMAX = 1 | DT = 0.005 | NN = 101 | ARRAY means[300]\nREPLICATE 20000 | s0 = ran() | end\n"
      "drun | drun | reset | drun\nDYNAMIC\nd/dt s0 = white() - s0\n";
  for (int i = 1; i < 35; ++i)
    program += "d/dt s" + std::to_string(i) + " = s" + std::to_string(i - 1) + '\n';
  program += "term s0 - 2\nOUT\nm = mean(s1)\nstore means = m\n";
  Session expected = Session::from_text(program);
  expected.run();

  std::optional<Session> session;
  Options options{.device = test_device()};
  options.callbacks.progress = [&](double /*time*/, double /*share*/) { session->interrupt(); };
  session = Session::from_text(program, options);
  int pauses = 0;
  for (Status status = session->run(); status == Status::Paused; status = session->go()) ++pauses;
  EXPECT_GT(pauses, 2);
  for (const char* name : {"s0", "s34", "means"})
    EXPECT_TRUE(values_of(*session, name) == values_of(expected, name)) << name;
}

}  // namespace
}  // namespace orrery::testing
