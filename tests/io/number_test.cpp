#include "io/number.hpp"

#include <gtest/gtest.h>

#include <charconv>
#include <cmath>
#include <random>

#include "io/data_file.hpp"

namespace orrery::io {
namespace {

TEST(Number, IsWrittenAsTheStandardLibraryWritesIt) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 200000; ++i) {
    const std::string digits = std::to_string(random() >> random() % 64);
    const double value = std::stod((i % 2 == 0 ? "-" : "") + digits + "e" + std::to_string(i % 41 - 24));
    std::array<char, kNumberRoom> expected{};
    std::to_chars(expected.begin(), expected.end(), value);
    std::string text;
    append_number(text, value);
    ASSERT_EQ(text, expected.data());
  }
}

TEST(Number, IsReadTheSameOnTheQuickWay) {
  constexpr std::string_view kAlphabet = "0011299..,,--+e ";
  std::mt19937 random(1);
  int plain = 0;
  for (int i = 0; i < 100000; ++i) {
    std::string text;
    for (auto length = 1 + random() % 7; length > 0; --length) text += kAlphabet[random() % kAlphabet.size()];
    const char mark = i % 2 == 0 ? '.' : ',';
    double value = 0;
    if (read_plain_number(text, mark, value) != text.data() + text.size()) continue;
    ++plain;
    const Numeral numeral = read_numeral(text).value_or(Numeral{NAN});
    ASSERT_EQ(value, numeral.value) << text;
    ASSERT_TRUE(numeral.mark == 0 || numeral.mark == mark) << text;
  }
  EXPECT_GT(plain, 10000);
}

}  // namespace
}  // namespace orrery::io
