#include "io/table.hpp"

#include <gmock/gmock.h>

#include "../support/folder.hpp"
#include "io/data_file.hpp"
#include "io/grid.hpp"

namespace orrery::io {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

syntax::Source file_of(const std::string& bytes) {
  const testing::Folder folder;
  folder.write("data", bytes);
  return read_data_file(folder / "data", {});
}

TEST(Table, ReadsEveryExportAlike) {
  for (const std::string text : {
           "Time,flow\n0,1.5\n2,-1234.25\n",
           "\xEF\xBB\xBF\"Time (s)\",\"flow [m^3/s]\"\r\n\"0\",\"1.5\"\r\n\"2\",\"-1,234.25\"",
           "Time;flow\r0;1,5\r2;-1.234,25\r",
           "sep=;\nTime;flow;\n0;1,5;\n;;\n2;\u22121\u00A0234,25;\n",
           "Tank 3\t\nRate\t100\n\nTime\tflow\n(s)\t(l/s)\n0\t1,5\n\n2\t-1234,25\n\n",
           "\"A title, over\ntwo lines\",\n# a remark\nTime , flow\n 0 , +1.5\n2, -1.23425E+03\n",
           "Time,flow\ns,l/s\n0,1.5\n2,-1234.25\n",
           "Time (s)   flow [l/s]\n0 1.5\n2 -1234.25\n",
           "# Time flow\n  0   1.5\n  2  -1234.25\n",
           "Time,flow\n0,\"1,5\"\n2,\"-1234,25\"\n",
       }) {
    SCOPED_TRACE(text);
    const std::vector<Column> columns = read_table(file_of(text));
    ASSERT_EQ(columns.size(), 2U);
    EXPECT_EQ(name_from_header(columns[0].header), "Time");
    EXPECT_EQ(name_from_header(columns[1].header), "flow");
    EXPECT_THAT(columns[0].values, ElementsAre(0, 2));
    EXPECT_THAT(columns[1].values, ElementsAre(1.5, -1234.25));
  }
}

TEST(Table, TakesNoNamesFromTitlesThatBlanksHaveSplit) {
  for (const Column& column : read_table(file_of("water level  flow\n1 2\n3 4\n")))
    EXPECT_EQ(column.header, "");
}

TEST(Table, ReadsOneColumnAndUtf16AndText) {
  EXPECT_THAT(read_table(file_of("level\n1,5\n2\n"))[0].values, ElementsAre(1.5, 2));
  EXPECT_THAT(read_table(file_of("\xFF\xFEx\0\n\0"
                                 "7\0"s))[0]
                  .values,
              ElementsAre(7));
  const std::vector<Column> columns = read_table(file_of("day,x\n1 May 2020,1.125\n2 May 2020,2\n"));
  EXPECT_THAT(columns[0].values, ElementsAre());
  EXPECT_THAT(columns[1].values, ElementsAre(1.125, 2));
}

TEST(Table, ReadsLatin1InHeadersAndNumbers) {
  const Column column =
      read_table(file_of("T [\xB0"
                         "C];p\n1\xA0"
                         "234,5;2\n"))[0];
  EXPECT_EQ(column.header, "T [°C]");
  EXPECT_THAT(column.values, ElementsAre(1234.5));
}

TEST(Table, KeepsHeadersThatHoldDigits) {
  for (const std::string header : {"O2", "2nd", "10 m wind", "Tank 3\nx1", "share\n[1]"})
    EXPECT_THAT(read_table(file_of(header + "\n1\n2\n"))[0].values, ElementsAre(1, 2)) << header;
}

TEST(Table, TakesEmptyColumnsAndRowNumbers) {
  EXPECT_EQ(read_table(file_of("a,b\n1,\n2,\n")).size(), 2U);
  EXPECT_EQ(read_table(file_of(",a\n0,1.5\n1,2\n"))[0].header, "row");
}

TEST(Table, LocatesBadCells) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\n1,2\n3,l0\n5,6\n", ":3:3: error: `l0` in column 2 is not a number"},
           {"a,b\n1,x\n3,4\n5,6\n", ":2:3: error: `x`"},
           {"a,b\n1,2\n3,\n5,6\n", ":3:2: error: the cell in column 2 is empty"},
           {"a,b\n1,2\n3,nan\n", ":3:3: error: `nan`"},
           {"a,b\n1,2\n3,4\n5,6,7\n", ":4:5: error: this row has more cells"},
           {"a;b\n1;1.234\n", ":2:3: error: `1.234` is ambiguous"},
           {"a\tb\n1\t1,234\n", ":2:3: error: `1,234` is ambiguous"},
           {"a;b\n1,5;2.5\n", ":2:5: error: `2.5` does not fit"},
           {"a,b\n1,2\n#N/A,4\n", ":3:1: error: `#N/A`"},
           {"a,b\nNA,NA\n1,2\n", ":2:1: error: `NA`"},
           {"1.o5\n2\n3\n", ":1:1: error: `1.o5` in column 1 is not a number"},
           {"l.5\n2\n3\n", ":1:1: error: `l.5`"},
           {"\u20131.5\n2\n3\n", ":1:1: error:"},
           {"level\nl0\n20\n30\n", ":2:1: error: `l0`"},
           {"level\n10 cm\n20\n30\n", ":2:1: error: `10 cm`"},
           {"day,x\nMon,1O\nTue,20\n", ":2:5: error: `1O`"},
           {"a,b\n", "no row of numbers"},
           {"PK\3\4\0"s, "not a text file"},
       }) {
    EXPECT_THAT([&] { read_table(file_of(text)); }, ThrowsMessage<syntax::Error>(HasSubstr(message)));
  }
}

TEST(Table, MakesNamesOfHeaders) {
  EXPECT_EQ(name_from_header("Flow rate (kg/(m s))"), "Flow_rate");
  EXPECT_EQ(name_from_header("H\u00F6he %"), "H_he");
  EXPECT_EQ(name_from_header("2nd"), "column_2nd");
}

const std::string kHeader = "NCOLS 3\nNROWS 2\nXLLCENTER 10,5\nYLLCENTER 20.5\nCELLSIZE 1\nNODATA_VALUE 0\n";

TEST(Grid, KeepsValidCellsAndWritesThemBack) {
  const Grid grid = read_grid(file_of(kHeader + "1 0 2,5\r\n0 4 5\r\n"));
  EXPECT_THAT(grid.values, ElementsAre(1, 2.5, 4, 5));
  const testing::Folder folder;
  AtomicFile file(folder / "out.asc");
  write_grid(file, grid.map, std::vector<double>{0, -9999, HUGE_VAL, 0.1});
  file.commit();
  EXPECT_EQ(folder.read("out.asc"),
            "ncols 3\nnrows 2\nxllcorner 10\nyllcorner 20\ncellsize 1\nNODATA_value -99999\n"
            "0 -99999 -9999\n-99999 -99999 0.1\n");
  EXPECT_EQ(grid.map.difference(read_grid(file_of(kHeader + "1 0 1 1 1 1")).map),
            "it has data in row 2, column 1");
}

TEST(Grid, LocatesFaults) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {kHeader + "1 2 3\n4 5\n", "only 5 cells"},
           {kHeader + "1 2 3\n4 5 6 7\n", ":8:7: error: the header promises"},
           {kHeader + "1 2 3\n4 x 6\n", ":8:3: error: `x` is not a number"},
           {kHeader + "0 0 0 0 0 0", "no cell"},
           {"1 2 3", "gives no ncols"},
           {"ncols 1e18", "whole number"},
       }) {
    EXPECT_THAT([&] { read_grid(file_of(text)); }, ThrowsMessage<syntax::Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace orrery::io
