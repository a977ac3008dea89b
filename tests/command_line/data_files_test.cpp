// Which values go to which files.

#include <gmock/gmock.h>

#include "process.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class DataFiles : public ::testing::Test {
 protected:
  DataFiles() {
    folder.write("in.csv", "day,u\n2024-03-01,1\n2024-03-02,NA\n");
    folder.write("model.src",
                 "TABLE 'in.csv' | ARRAY A[2, 2] | start = 0 | t = start | TMAX = 1 | NN = 2\n"
                 "drun | top = max(history(z)) | write TABLE 'out.csv' = u\n"
                 "DYNAMIC\nd/dt x = 1\ny = 2*x | z = 3*x\ndispt x\n");
  }

  Outcome run(std::vector<std::string> options) {
    options.insert(options.begin(), {"run", "model.src"});
    return Process(folder, options).finish();
  }

  Folder folder;
};

TEST_F(DataFiles, RecordsTheChosenValuesInOrder) {
  const Outcome plain = run({"--csv", "/dev/stdout", "--set", "start=1970-01-03"});
  EXPECT_THAT(plain.output, StartsWith("t,x\n2,0\n"));
  EXPECT_EQ(plain.errors, "model.src:1:1: note: in 'in.csv', 1 cell is missing: 1 of 'u'\n");
  EXPECT_THAT(run({"--csv", "/dev/stdout", "--record", "z,A[1,2], y", "--record", "x"}).output,
              StartsWith("t,z,\"A[1, 2]\",y,x\n0,0,0,0,0\n"));
  EXPECT_THAT(run({"--record", "tpo"}).errors, HasSubstr("cannot record 'tpo'"));
  EXPECT_THAT(run({"--record", "A"}).errors, HasSubstr("name elements"));
  EXPECT_EQ(run({"--record", "x,,y"}).status, 2);
}

TEST_F(DataFiles, RefusesResultsThatWouldReplaceOtherFiles) {
  for (const char* option : {"--csv", "--vars", "--report"}) {
    EXPECT_THAT(run({option, "./in.csv"}).errors, HasSubstr("a file that the program reads"));
    EXPECT_THAT(run({option, "out.csv"}).errors, HasSubstr("a file that the program writes too"));
  }
  EXPECT_THAT(run({"--csv", "same", "--vars", "./same"}).errors, HasSubstr("name the same file"));
  EXPECT_EQ(folder.file_count(), 2);
  EXPECT_EQ(run({"--csv", "/dev/stdout", "--vars", "/dev/stdout"}).status, 0);
}

}  // namespace
}  // namespace orrery::testing
