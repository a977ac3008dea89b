#include "io/table.hpp"

#include <gmock/gmock.h>

#include <random>

#include "../support/folder.hpp"
#include "io/data_file.hpp"
#include "io/grid.hpp"
#include "io/matrix.hpp"
#include "syntax/missing.hpp"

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

std::vector<Column> columns_of(const std::string& bytes) { return read_table(file_of(bytes)).columns; }

/// With -1 for each missing value.
std::vector<double> values_of(Column column) {
  std::ranges::replace_if(column.values, syntax::is_missing, -1);
  return column.values;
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
           "Time,flow\n-,m^3/second\n0,1.5\n2,-1234.25\n",
           "Time (s)   flow [l/s]\n0 1.5\n2 -1234.25\n",
           "# Time flow\n  0   1.5\n  2  -1234.25\n",
           "Time,flow\n0,\"1,5\"\n2,\"-1234,25\"\n",
       }) {
    SCOPED_TRACE(text);
    const std::vector<Column> columns = columns_of(text);
    ASSERT_EQ(columns.size(), 2U);
    EXPECT_EQ(name_from_header(columns[0].header), "Time");
    EXPECT_EQ(name_from_header(columns[1].header), "flow");
    EXPECT_THAT(columns[0].values, ElementsAre(0, 2));
    EXPECT_THAT(columns[1].values, ElementsAre(1.5, -1234.25));
  }
}

TEST(Table, TakesNoNamesFromTitlesThatBlanksHaveSplit) {
  for (const Column& column : columns_of("water level  flow\n1 2\n3 4\n")) EXPECT_EQ(column.header, "");
}

TEST(Table, ReadsOneColumnAndUtf16AndText) {
  EXPECT_THAT(columns_of("level\n1,5\n2\n")[0].values, ElementsAre(1.5, 2));
  EXPECT_THAT(columns_of("\xFF\xFEx\0\n\0"
                         "7\0"s)[0]
                  .values,
              ElementsAre(7));
  const std::vector<Column> columns = columns_of("day,x\nfirst of May,1.125\n2nd,2\n");
  EXPECT_THAT(columns[0].values, ElementsAre());
  EXPECT_THAT(columns[1].values, ElementsAre(1.125, 2));
}

TEST(Table, ReadsLatin1InHeadersAndNumbers) {
  const Column column = columns_of(
      "T [\xB0"
      "C];p\n1\xA0"
      "234,5;2\n")[0];
  EXPECT_EQ(column.header, "T [°C]");
  EXPECT_THAT(column.values, ElementsAre(1234.5));
}

TEST(Table, KeepsHeadersThatHoldDigits) {
  for (const std::string header : {"O2", "2nd", "10 m wind", "Tank 3\nx1", "share\n[1]"})
    EXPECT_THAT(columns_of(header + "\n1\n2\n")[0].values, ElementsAre(1, 2)) << header;
}

TEST(Table, TakesEmptyColumnsAndRowNumbers) {
  EXPECT_EQ(columns_of("a,b\n1,\n2,\n").size(), 2U);
  EXPECT_EQ(columns_of(",a\n0,1.5\n1,2\n")[0].header, "row");
}

TEST(Table, LocatesBadCells) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\n1,2\n3,l0\n5,6\n", ":3:3: error: `l0` in column 2 is not a number"},
           {"a,b\n1,x\n3,4\n5,6\n", ":2:3: error: `x`"},
           {"a,b\n1,2\n3,4\n5,6,7\n", ":4:5: error: this row has more cells"},
           {"a;b\n1;1.234\n", ":2:3: error: `1.234` is ambiguous"},
           {"a\tb\n1\t1,234\n", ":2:3: error: `1,234` is ambiguous"},
           {"a;b\n1,5;2.5\n", ":2:5: error: `2.5` does not fit"},
           {"1.o5\n2\n3\n", ":1:1: error: `1.o5` in column 1 is not a number"},
           {"l.5\n2\n3\n", ":1:1: error: `l.5`"},
           {"\u20131.5\n2\n3\n", ":1:1: error:"},
           {"level\nl0\n20\n30\n", ":2:1: error: `l0`"},
           {"level\n10 cm\n20\n30\n", ":2:1: error: `10 cm`"},
           {"day,x\nMon,1O\nTue,20\n", ":2:5: error: `1O`"},
           {"a,b\n1,2\n#DIV/0!,4\n", ":3:1: error: `#DIV/0!`"},
           {"a\n#DIV/0!\n4\n5\n", ":2:1: error: `#DIV/0!`"},
           {"a,b\n1O,NA\n2,3\n4,5\n", ":2:1: error: `1O`"},
           {"a,b\nfoo,NA\n2,3\n4,5\n", ":2:1: error: `foo`"},
           {"day,x\nMon,NA\nTue,BLQ\nWed,5\nThu,6\n", ":3:5: error: `BLQ`"},
           {"a b c\n1 2 3\n4 5\n6 7 8\n", ":3:4: error: this row has only 2"},
           {"day,x\nMon,1\nSource: us\n", ":3:11: error: this row has only 1"},
           {"a,b\n1,2\n#remark\n3,4\n", "a comment starts with `# `"},
           {"a,b\n", "no row of numbers"},
           {"PK\3\4\0"s, "not a text file"},
       }) {
    EXPECT_THAT([&] { columns_of(text); }, ThrowsMessage<syntax::Error>(HasSubstr(message)));
  }
}

TEST(Table, KeepsEachRowWhereverTheGapsAre) {
  const std::vector<std::string> markers = {"", "NA", "NaN", ".", "#N/A", "\"\"", "null"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 600; ++trial) {
    const char separator = ",;\t"[random() % 3];
    const std::size_t width = 1 + random() % 3;
    // Without a key, a row of empty cells is no row.
    const std::size_t key = random() % 3;
    const std::string& marker = markers[key == 0 ? 1 + random() % 4 : random() % markers.size()];
    std::string text = random() % 2 == 0 ? "A title\n" : "";
    if (key > 0) text += std::string("key") + separator;
    for (std::size_t k = 0; k < width; ++k) text += "level" + std::string(1, "abc"[k]) + separator;
    std::vector<std::vector<double>> expected(width);
    for (std::size_t row = 0, rows = 2 + random() % 6; row < rows; ++row) {
      text.back() = '\n';
      if (key > 0) text += (key == 1 ? "site" : "2024-01-1") + std::to_string(row) + separator;
      for (std::vector<double>& column : expected) {
        column.push_back(
            random() % 2 == 0 && (row + 1 < rows || key == 2) ? -1.0 : static_cast<double>(random() % 100));
        text += (column.back() < 0 ? marker : std::to_string(static_cast<int>(column.back()))) + separator;
      }
    }
    text.back() = '\n';
    SCOPED_TRACE(text);
    const std::vector<Column> columns = columns_of(text);
    ASSERT_EQ(columns.size(), width + (key > 0 ? 1 : 0));
    for (std::size_t k = 0; k < width; ++k) {
      const Column& column = columns[columns.size() - width + k];
      ASSERT_EQ(column.header, "level" + std::string(1, "abc"[k]));
      ASSERT_EQ(values_of(column), expected[k]);
    }
  }
}

TEST(Table, KeepsTheGapsOfALoneColumn) {
  for (const char* text :
       {"x\nNA\n1\nNA\n2\n", "x\n\n1\n\n2\n3\n\n", "x\n\"\"\n1\n\"\"\n2\n", "NA\n1\n.\n2\n"}) {
    std::vector<double> values = values_of(columns_of(text)[0]);
    values.resize(4);
    EXPECT_THAT(values, ElementsAre(-1, 1, -1, 2)) << text;
  }
  EXPECT_THAT(values_of(columns_of("x\nNA\nNA\n")[0]), ElementsAre(-1, -1));
  EXPECT_THAT(values_of(columns_of("x\n1\n\n2\n\n3\n")[0]), ElementsAre(1, -1, 2, -1, 3));
  const Table spaced = read_table(file_of("x\n\n1\n\n2\n\n3\n"));
  EXPECT_THAT(spaced.columns[0].values, ElementsAre(1, 2, 3));
  EXPECT_THAT(spaced.guesses, ElementsAre(HasSubstr("spacing")));
}

TEST(Table, DropsNoRowOfWordsInSilence) {
  for (const char* text :
       {"subj,c1,c2\nA,BLQ,BLQ\nB,1,5\nC,2,4\n", "county,cases\nAdams,Suppressed\nBrown,12\n"})
    EXPECT_THAT([&] { columns_of(text); }, ThrowsMessage<syntax::Error>(HasSubstr("is not a number")))
        << text;
  EXPECT_THAT(read_table(file_of("first,second\nBLQ,BLQ\n1,5\n")).guesses,
              ElementsAre("line 2 is taken as units, not as data"));
  EXPECT_THAT(read_table(file_of("time,conc\npredose,BLQ\n1,5\n")).guesses,
              ElementsAre(HasSubstr("line 2 is taken as the header")));
  for (const char* text :
       {"site,level\n-,m\nA,1\n", "site,level\n,m\nA,1\n", "Study,Ems\n\nsite,level\nA,1\n"})
    EXPECT_EQ(columns_of(text)[1].header, "level") << text;
}

TEST(Table, ReadsWhatRWrites) {
  const std::vector<Column> columns = columns_of("\"dose\" \"level\"\n\"1\" 10 0.5\n\"2\" 20 NA\n");
  ASSERT_EQ(columns.size(), 3U);
  EXPECT_EQ(columns[1].header, "dose");
  EXPECT_THAT(columns[1].values, ElementsAre(10, 20));
}

TEST(Table, KnowsLabelsOfNumbersAndTextByTheirRepetition) {
  const Table table =
      read_table(file_of("age,0,5,10+\n0,1,2,3\n5,4,5,6\n10+,7,8,9\n"), Labels::TextOrNumbers);
  EXPECT_THAT(matrix_of(table, std::nullopt).values, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
}

TEST(Table, TakesNoWeekForAMonth) {
  EXPECT_TRUE(columns_of("year_week,x\n2020-01,5\n")[0].fault);
  EXPECT_FALSE(columns_of("week_ending,x\n2020-01-05,5\n")[0].fault);
  EXPECT_FALSE(columns_of("month,x\n2020-01,5\n")[0].fault);
}

TEST(Table, TakesYearsForAHeader) {
  for (const char* text :
       {"country,2019,2020\nA,5,6\nB,8,9\n", "Source,WHO\n\nid,2019,2020\n1,5,6\n2,8,\n"}) {
    const std::vector<Column> columns = columns_of(text);
    EXPECT_EQ(name_from_header(columns[1].header), "column_2019") << text;
    EXPECT_THAT(columns[1].values, ElementsAre(5, 8)) << text;
  }
  EXPECT_THAT(columns_of("A,2019,2020\nB,2001,2011\n")[1].values, ElementsAre(2019, 2001));
}

TEST(Table, FindsValuesBelowALongGap) {
  std::string text = "a,dose,remark\n";
  for (int row = 0; row < 1500; ++row) text += "1,,\n";
  const std::vector<Column> columns = columns_of(text + "2,7,late\n");
  EXPECT_EQ(columns[1].missing, 1500U);
  EXPECT_EQ(columns[1].values.back(), 7);
  EXPECT_TRUE(columns[2].is_text());
}

TEST(Table, TakesOnlyAHashAndABlankForAComment) {
  EXPECT_THAT(columns_of("part,mass\n#a,1\n\"#b\",2\n# c,9\n\"# d\",3\n#,4\n")[1].values,
              ElementsAre(1, 2, 3, 4));
}

TEST(Table, LetsAnotherCellSettleAMark) {
  EXPECT_THAT(columns_of("a,b\n\"1,200\",0.02\n")[0].values, ElementsAre(1200));
  EXPECT_THAT(columns_of("a;b\n1.005;0,02\n")[0].values, ElementsAre(1005));
  EXPECT_THAT(columns_of("id,n,depth,remark\n-,-,m,\n1,2,3,deep\n")[2].values, ElementsAre(3));
}

TEST(Table, ReadsDatesAndTimes) {
  constexpr double kLeapDay = 54 * 365 + 13 + 31 + 28;  // 2024-02-29
  for (const char* date :
       {"2024-02-29", "2024/2/29", "29.02.2024", "29/02/2024", "2/29/24", "29-Feb-24", "29FEB2024",
        "February 29, 2024", "Thu, 29 Feb 2024", "2024-02-29T01:00+01:00", "2/29/2024 12:00 AM"}) {
    const Column column = columns_of("on;x\n" + std::string(date) + ";1\n")[0];
    EXPECT_THAT(column.values, ElementsAre(kLeapDay)) << date;
    EXPECT_EQ(column.quantity, syntax::Quantity::Date) << date;
  }
  EXPECT_THAT(columns_of("on\n2024-02-29 18:00:00\n")[0].values, ElementsAre(kLeapDay + 0.75));
  EXPECT_THAT(columns_of("at,x\n6:00,1\n6:00 PM,1\n")[0].values, ElementsAre(0.25, 0.75));
  EXPECT_THAT(columns_of("on,x\n01/03/2024,1\n29/02/2024,1\n")[0].values,
              ElementsAre(kLeapDay + 1, kLeapDay));
  EXPECT_THAT(columns_of("on,x\n03/01/2024,1\n02/29/2024,1\n")[0].values,
              ElementsAre(kLeapDay + 1, kLeapDay));
}

TEST(Table, SaysWhyDatesCannotBeRead) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"on,x\n01/01/2024,1\n01/02/2024,1\n", ":3:1: error: `01/02/2024` in column 1 is ambiguous"},
           {"on,x\n13/01/2024,1\n01/13/2024,1\n", "in another order"},
           {"on,x\n2023-02-28,1\n2023-02-29,1\n", "`2023-02-29` in column 1 is not a date"},
           {"on,x\n2023-02-3O,\n2023-03-01,1\n2023-03-02,1\n", "`2023-02-3O`"},
           {"on,x\n2023-02-28,1\n45000,1\n2023-02-28,1\n", "`45000`"},
       }) {
    const std::optional<syntax::Error> fault = columns_of(text)[0].fault;
    EXPECT_THAT(fault ? fault->what() : "", HasSubstr(message)) << text;
  }
}

TEST(Table, GivesAMatrixWithoutItsLabels) {
  for (const char* text :
       {"8,2\n3,6\n", "a,b\n8,2\n3,6\n", "age,0,20\n0,8,2\n20,3,6\n", ",0,20\n0,8,2\n20,3,6\n",
        ",a,b\na,8,2\nb,3,6\n", "age,young,old\n0,8,2\n20,3,6\n", "age,0,20\nx,8,2\ny,3,6\n",
        "Contacts\nage,0,20\n0,8,2\n20,3,6\n", "\"a\" \"b\"\n\"1\" 8 2\n\"2\" 3 6\n", "0 20\n0 8 2\n20 3 6\n",
        "x,8,2\ny,3,6\n"}) {
    const Matrix matrix = matrix_of(read_table(file_of(text), Labels::TextOrNumbers), Shape());
    EXPECT_THAT(matrix.values, ElementsAre(8, 2, 3, 6)) << text;
    EXPECT_EQ(matrix.columns, 2U) << text;
  }
  EXPECT_EQ(matrix_of(read_table(file_of("1,2,3\n4,5,6\n"), Labels::TextOrNumbers), Shape()).columns, 3U);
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

TEST(Grid, KnowsNoDataInAnySpelling) {
  const auto cells_with_data = [](const std::string& no_data, const std::string& cell) {
    return read_grid(file_of("ncols 2 nrows 1 xllcorner 0 yllcorner 0 dx 1 dy 1 NODATA_value " + no_data +
                             " 1 " + cell))
        .values.size();
  };
  EXPECT_EQ(cells_with_data("-3.4028235e+38", "-3.40282346638529e+38"), 1U);
  EXPECT_EQ(cells_with_data("-3.40282346638529e+38", "-3.40282e+38"), 1U);
  EXPECT_EQ(cells_with_data("-9999.9", "-9999.900390625"), 1U);
  EXPECT_EQ(cells_with_data("-inf", "-inf"), 1U);
  EXPECT_EQ(cells_with_data("-9999", "-9999.0001"), 2U);
  EXPECT_EQ(cells_with_data("2147483647", "2147483646"), 2U);
}

TEST(Grid, GivesAPointToWhatOverflowsAnInteger) {
  const testing::Folder folder;
  AtomicFile file(folder / "out.asc");
  write_grid(file, read_grid(file_of(kHeader + "1 1 1 1 0 0")).map,
             std::vector<double>{2147483647, 2147483649, -3e9, 1.5e20});
  file.commit();
  EXPECT_THAT(folder.read("out.asc"), HasSubstr("2147483647 2147483649.0 -3.0e+09\n1.5e+20"));
}

TEST(Grid, LocatesFaults) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {kHeader + "1 2 3\n4 5\n", "only 5 cells"},
           {kHeader + "1 2 3\n4 5 6 7\n", ":8:7: error: the header promises"},
           {kHeader + "1 2 3\n4 x 6\n", ":8:3: error: `x` is not a number"},
           {kHeader + "0 0 0 0 0 0", "no cell"},
           {kHeader + "1 2 3\n4 inf 6\n", "`inf` is not a number"},
           {"ncols 1 nrows 1 xllcorner 0 yllcorner 0 dx 1 dy 2 5", "not square"},
           {"1 2 3", "gives no ncols"},
           {"ncols 1e18", "whole number"},
       }) {
    EXPECT_THAT([&] { read_grid(file_of(text)); }, ThrowsMessage<syntax::Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace orrery::io
