// `orrery import`, and `orrery run` on an SBML file. tests/sbml has the translation.

#include <gmock/gmock.h>

#include "process.hpp"

namespace orrery::testing {
namespace {

TEST(Import, WritesTheProgramThatRunWouldTake) {
  Folder folder;
  const auto orrery = [&](std::vector<std::string> arguments) {
    return Process(folder, std::move(arguments)).finish();
  };
  const std::string xml = read_file(ORRERY_SOURCE_DIR "/tests/sbml/models/dosing.xml");
  folder.write("m.xml", xml);
  EXPECT_EQ(orrery({"import", "m.xml", "-o", "m.src"}).status, 0);
  EXPECT_EQ(orrery({"run", "m.src", "--set", "ka=2", "--record", "plasma,loss", "--csv", "a.csv"}).status, 0);
  EXPECT_EQ(orrery({"run", "m.xml", "--set", "ka=2", "--record", "plasma,loss", "--csv", "b.csv"}).status, 0);
  EXPECT_EQ(folder.read("a.csv"), folder.read("b.csv"));
  EXPECT_EQ(orrery({"import", "m.xml", "-o", "m.xml"}).status, 2);
  EXPECT_EQ(orrery({"import", "m.src", "-o", "m.xml"}).status, 1);
  EXPECT_EQ(folder.read("m.xml"), xml);
}

}  // namespace
}  // namespace orrery::testing
