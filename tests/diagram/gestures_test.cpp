// The very text that each gesture leaves.

#include <gmock/gmock.h>

#include "drawn.hpp"

namespace orrery::diagram {
namespace {

using namespace gesture;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string after(std::string text, const std::vector<Gesture>& gestures, const std::string& sheet = "M") {
  for (const Gesture& gesture : gestures) text = Drawn(text, sheet).after(gesture).text;
  return without_layout(text);
}

std::string block(const std::string& body) { return "BLOCK M(u; y)\n" + body + "\n  end\n"; }

TEST(Gestures, AParameterIsAllThatChanges) {
  const auto text = [](const std::string& gain, const std::string& start) {
    return "BLOCK M(u;y)\r\n\ty  =\tIntegral( " + gain + " *u ,_\r\n   " + start + " )  -- lag\r\n end\r\n";
  };
  EXPECT_EQ(Drawn(text("2.50", "0"), "M").after(Set{{"y", 1}, "1E3"}).text, text("2.50", "1E3"));
  EXPECT_EQ(after(text("2.50", "0"), {Set{{"y$1", kNone}, "a+b"}}), text("(a+b)", "0"));
}

TEST(Gestures, SettingsKeepTheirMeaning) {
  EXPECT_EQ(after(block("  y = u/4"), {Set{{"y", kNone}, "-3"}}), block("  y = -3*u"));
  EXPECT_EQ(after(block("  y = 1 - 2*u"), {Set{{"y$1", kNone}, "-3"}}), block("  y = 1 - (-3)*u"));
  EXPECT_EQ(after(block("  y = u - 1"), {Set{{"y", 1}, "a - b"}}), block("  y = u - (a - b)"));
  EXPECT_EQ(after(block("  y = -u + 1"), {Set{{"y", kNone}, "+-+"}}), block("  y = u - 1 + ?"));
  EXPECT_EQ(after("k = 1\n" + block("  y = u^2"), {Set{{"y", kNone}, "k*u^w + t"}}),
            "k = 1\n" + block("  y = k*u^?w + t"));
}

TEST(Gestures, ABranchGivesANestedSignalAName) {
  EXPECT_EQ(after(block("  y = Delay(2*(u + 1), 0) -- late\n  z = 3*?"), {Connect{{"y$2", 0}, {"z", 0}}}),
            block("  sum1 = u + 1\n  y = Delay(2*sum1, 0) -- late\n  z = 3*sum1"));
}

TEST(Gestures, DeletingKeepsCommentsAndNeighbours) {
  EXPECT_EQ(after(block("  a = 2*u | b = a^2 | y = a + b\n  c = 3*a -- why"), {Delete{{"a", "c"}}}),
            block("  b = ?a^2 | y = ? + b\n  -- why"));
  EXPECT_EQ(after(block("  y = 2*u"), {Delete{{"y"}}}), block("  y = ?"));
}

TEST(Gestures, RenamingReachesEveryUseAndNothingElse) {
  EXPECT_EQ(after(block("  -- y is y\n  if u then y = 1 else y = 2\n  z = y^2 + y") + "y = 1\n",
                  {Rename{{"y", 0}, "w"}}),
            "BLOCK M(u; w)\n  -- y is y\n  if u then w = 1 else w = 2\n  z = w^2 + w\n  end\ny = 1\n");
}

TEST(Gestures, PortsChangeEveryCall) {
  const std::string text = block("  y = 2*u") + "DYNAMIC\nz = 1 + M(t)\n";
  const std::string wider = after(text, {Add{"Input"}, Add{"Output"}});
  EXPECT_EQ(wider,
            "BLOCK M(u, u1; y, y1)\n  y = 2*u\n  y1 = ?\n  end\nDYNAMIC\nm1, out1 = M(t, ?)\nz = 1 + m1\n");
  EXPECT_EQ(after(wider, {Delete{{"u", "out:y"}}}),
            "BLOCK M(u1; y1)\n  y = 2*?\n  y1 = ?\n  end\nDYNAMIC\nout1 = M(?)\nz = 1 + ?\n");
}

TEST(Gestures, APartJoinsTheFrameThatItIsMovedInto) {
  const std::string text =
      block("  every 1\n    end\n  y = 2*u -- held\n  -- layout: frame:1 0 200 200 200, y 0 0");
  const std::string inside = Drawn(text, "M").after(Move{{{"y", {{50, 250}}}}}).text;
  EXPECT_EQ(without_layout(inside), block("  every 1\n    y = 2*u -- held\n    end"));
  EXPECT_EQ(after(inside, {Move{{{"y", {{50, 0}}}}}}), without_layout(text));
  EXPECT_EQ(after(inside, {Delete{{"frame:1"}}}), block("  y = 2*u -- held"));
}

TEST(Gestures, GroupingMakesABlock) {
  EXPECT_EQ(after("k = 1\n-- About M\n" + block("  e = u - y\n  y = Integral(k*e, 0) -- plant"),
                  {Group{{"y", "y$1"}, "Plant"}}),
            "k = 1\nBLOCK Plant(e; y)\n  y = Integral(k*e, 0) -- plant\n  end\n\n-- About M\n" +
                block("  e = u - y\n  y = Plant(e)"));
}

TEST(Gestures, ACopyHasNewNamesAndOpenEnds) {
  const std::string text = block("  a = 2*u\n  y = a + u");
  const Outcome copied = Drawn(text, "M").after(Copy{{"a", "y"}});
  EXPECT_EQ(copied.text, text);
  EXPECT_EQ(after(text, {Paste{copied.clipboard}}),
            block("  a = 2*u\n  y = a + u\n  a1 = 2*?\n  y1 = a1 + ?"));
}

TEST(Gestures, AListBecomesAnArray) {
  const std::string model = block("  y = TransferFunction(u, 1, den1)");
  const std::string text =
      after(block("  y = TransferFunction(u, 1, 1)") + "drun\n", {Set{{"y", 2}, "[1 2]"}});
  EXPECT_EQ(text, model + "ARRAY den1[2] | den1[1] = 1 | den1[2] = 2\ndrun\n");
  EXPECT_EQ(Drawn(text, "M")["y"].inputs[2].text, "[1, 2]");
  EXPECT_EQ(after(text, {Set{{"y", 2}, "[3; max(a, b)]"}}),
            model + "ARRAY den1[2, 1] | den1[1, 1] = 3 | den1[2, 1] = max(a, b)\ndrun\n");
}

TEST(Gestures, AListIsShownOnlyIfTheRunUsesIt) {
  const std::string model = block("  y = TransferFunction(u, 1, den)");
  const std::string array = "k = 1\nARRAY den[2] | den[1] = 1 | den[2] = k\n";
  EXPECT_EQ(Drawn(model + array + "j = k*den[1] | write k", "M")["y"].inputs[2].text, "[1, k]");
  for (const char* change :
       {"den[den[1]] = 4", "Vector den = 2*den", "for k = 1 to 3 | drun | next", "read k"})
    EXPECT_EQ(Drawn(model + array + change, "M")["y"].inputs[2].text, "den") << change;
  EXPECT_EQ(after(model + array + "j = 2\ndrun\n", {Set{{"y", 2}, "[j]"}}),
            model + "k = 1\nj = 2\nARRAY den[1] | den[1] = j\ndrun\n");
  EXPECT_THAT(
      [&] {
        after(model + array + "for j = 1 to 3 | drun | next\n", {Set{{"y", 2}, "[1, j]"}});
      },
      ThrowsMessage<syntax::Error>(HasSubstr("worked out once")));
}

TEST(Gestures, AListTravelsWithItsPart) {
  const auto model = [](const char* element) {
    return block("  y = TransferFunction(u, 1, den1)") + "ARRAY den1[1] | den1[1] = " + element + "\ndrun\n";
  };
  const Paste paste{Drawn(model("7"), "M").after(Copy{{"y"}}).clipboard};
  for (const char* element : {"7", "2"}) {
    const Drawn pasted(after(model(element), {paste}), "M");
    EXPECT_EQ(pasted["y"].inputs[2].text, std::string("[") + element + "]");
    EXPECT_EQ(pasted["y1"].inputs[2].text, "[7]");
  }
}

TEST(Gestures, SubscriptsOutlastTheirWire) {
  const std::string open = after(block("  a = 2*u\n  y = a[3] - a{1}"), {Delete{{}, {{"y", 0}}}});
  EXPECT_EQ(open, block("  a = 2*u\n  y = ?a[3] - ?a{1}"));
  EXPECT_EQ(after(open, {Connect{{"u", 0}, {"y", 0}}}), block("  a = 2*u\n  y = u[3] - u{1}"));
}

TEST(Gestures, RenamingReachesThoseWhoReadFromOutside) {
  const auto text = [](const std::string& name) {
    return block("  " + name + " = 2*u\n  y = " + name + "^2") + "DYNAMIC\nY = M(1) | L = Lag(1, 1)\nz = Y." +
           name + " + L.a\n";
  };
  EXPECT_EQ(after(text("a"), {Rename{{"a", 0}, "b"}}), text("b"));
}

TEST(Gestures, AFrameCoversOnlyItsMembers) {
  const Drawn drawn(
      block(
          "  every 1\n    a = 2*u\n    end\n  y = 3*a\n  -- layout: frame:1 0 0 400 200, a 40 60, y 200 60"),
      "M");
  EXPECT_TRUE(drawn["frame:1"].place.box.contains(drawn["a"].place.box.centre()));
  EXPECT_FALSE(drawn["frame:1"].place.box.overlaps(drawn["y"].place.box));
}

TEST(Gestures, RefuseWhatWouldSpoilTheProgram) {
  const Drawn drawn(block("  y = Delay(k*u, 0)") + "DYNAMIC\nz = M(1)\n", "M");
  const std::vector<std::pair<Gesture, const char*>> refusals = {
      {Set{{"y", 1}, "1 | k = 2"}, "one expression"},
      {Set{{"y", 1}, "1 -- note"}, "one expression"},
      {Set{{"y", 1}, "1\nend"}, "one expression"},
      {Set{{"y", 1}, "1) + (2"}, "closes nothing"},
      {Set{{"y", 1}, "[1, 2; 3]"}, "equally long"},
      {Set{{"y", 7}, "1"}, "no such input"},
      {Rename{{"y", 0}, "k"}, "in use"},
      {Rename{{"y", 0}, "t"}, "has a meaning"},
      {Rename{{"y", 0}, "a b"}, "a name starts"},
      {Group{{"y"}, "PID"}, "already"},
      {Delete{{"out:y"}}, "needs an output"},
      {Delete{{"nothing"}}, "no part"},
      {Paste{"a = 1\nend\nBLOCK N(; a)\na = 1"}, "only equations"},
      {Paste{"include 'other'"}, "included in the text"},
  };
  for (const auto& refusal : refusals)
    EXPECT_THAT([&] { return drawn.after(refusal.first); },
                ThrowsMessage<syntax::Error>(HasSubstr(refusal.second)));
  EXPECT_THAT([&] { perform(Add{"Sum"}, drawn.program, "DYNAMIC"); },
              ThrowsMessage<syntax::Error>(HasSubstr("order")));
  EXPECT_THAT([&] { perform(Tidy{}, drawn.program, "PID"); },
              ThrowsMessage<syntax::Error>(HasSubstr("library")));
}

}  // namespace
}  // namespace orrery::diagram
