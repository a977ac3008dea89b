#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <thread>

#include "../support/folder.hpp"
#include "io/atomic_file.hpp"
#include "io/csv_writer.hpp"
#include "io/process.hpp"
#include "io/text.hpp"

namespace orrery::io {
namespace {

namespace fs = std::filesystem;
using testing::Folder;
using ::testing::HasSubstr;

auto fails_with(const std::string& text) { return ::testing::ThrowsMessage<syntax::Error>(HasSubstr(text)); }

TEST(AtomicFile, ReplacesItsTargetOnlyOnCommit) {
  const Folder folder;
  folder.write("out", "old");
  const std::string large(200000, 'x');
  AtomicFile file(folder / "out");
  file.write("a");
  file.write(large);
  file.write("z");
  EXPECT_EQ(folder.read("out"), "old");
  file.commit();
  EXPECT_EQ(folder.read("out"), "a" + large + "z");
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(AtomicFile, LeavesNothingIfAbandoned) {
  const Folder folder;
  AtomicFile(folder / "out").write(std::string(200000, 'x'));
  check_writable(folder / "other");
  EXPECT_EQ(folder.file_count(), 0);
}

TEST(AtomicFile, KeepsTheEarlierFileWhenKilled) {
  const Folder folder;
  folder.write("out", "old");
  const auto write_and_die = [&] {
    AtomicFile file(folder / "out");
    file.write(std::string(200000, 'x'));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(write_and_die(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(folder.read("out"), "old");
}

TEST(AtomicFile, KeepsLinksAndPermissions) {
  const Folder folder;
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  folder.write("real", "old");
  fs::permissions(folder / "real", owner_only);
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(folder.read("real"), "new");
  EXPECT_EQ(fs::status(folder / "real").permissions(), owner_only);
}

TEST(AtomicFile, CreatesWhatALinkLeadsTo) {
  const Folder folder;
  fs::create_symlink("real", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(folder.read("real"), "new");
}

TEST(AtomicFile, KeepsTheEarlierFileInAnUnwritableFolder) {
  const Folder folder;
  folder.write("out", "old");
  fs::permissions(folder / "out", fs::perms{0666});
  fs::permissions(folder.path(), fs::perms{0555});
  const uid_t user = geteuid();
  constexpr uid_t kNobody = 65534;
  ASSERT_EQ(seteuid(user == 0 ? kNobody : user), 0);
  EXPECT_THAT([&] { write_file(folder / "out", "new"); }, fails_with("Permission denied"));
  ASSERT_EQ(seteuid(user), 0);
  fs::permissions(folder.path(), fs::perms::owner_all);
  EXPECT_EQ(folder.read("out"), "old");
}

TEST(AtomicFile, CommitsNothingAfterAFailedWrite) {
  AtomicFile file("/dev/full");
  EXPECT_THAT([&] { file.write(std::string(200000, 'x')); }, fails_with("No space left"));
  EXPECT_THAT([&] { file.commit(); }, fails_with("No space left"));
}

TEST(AtomicFile, WritesThroughAPipe) {
  const Folder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const int reader = open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  write_file(folder / "pipe", "hello");
  std::array<char, 16> received{};
  EXPECT_EQ(read(reader, received.data(), received.size()), 5);
  EXPECT_STREQ(received.data(), "hello");
  close(reader);
}

TEST(AtomicFile, SaysWhyItCannotWrite) {
  const Folder folder;
  EXPECT_THAT([&] { write_file(folder / "missing/out", "x"); }, fails_with("create the folder"));
  EXPECT_THAT([&] { write_file(folder.path(), "x"); }, fails_with("not a folder"));
  EXPECT_THAT([] { write_file("/dev/full", "x"); }, fails_with("No space left"));
}

TEST(AtomicFile, KeepsTheOwnerAndKnowsStickyFolders) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  const Folder folder;
  folder.write("out", "old");
  ASSERT_EQ(chown((folder / "out").c_str(), 1234, 4321), 0);
  write_file(folder / "out", "new");
  struct stat file {};
  ASSERT_EQ(stat((folder / "out").c_str(), &file), 0);
  EXPECT_EQ(std::pair(file.st_uid, file.st_gid), std::pair(1234U, 4321U));

  fs::permissions(folder.path(), fs::perms::all | fs::perms::sticky_bit);
  fs::permissions(folder / "out", fs::perms::all);
  ASSERT_EQ(seteuid(2345), 0);
  EXPECT_THAT([&] { check_writable(folder / "out"); }, fails_with("sticky"));
  ASSERT_EQ(seteuid(0), 0);
}

TEST(AtomicFile, KnowsAFileUnderAnotherName) {
  const Folder folder;
  fs::create_symlink("new", folder / "link");
  EXPECT_TRUE(would_replace(folder / "link", folder / "./new"));
  folder.write("new", "");
  EXPECT_TRUE(would_replace(folder / "link", folder / "new"));
  EXPECT_FALSE(would_replace(folder / "other", folder / "new"));
  EXPECT_FALSE(would_replace("/dev/null", "/dev/null"));
}

TEST(Output, WaitsForANonBlockingPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(fcntl(ends[1], F_SETFL, O_NONBLOCK), 0);
  std::size_t received = 0;
  std::thread reader([&] {
    std::array<char, 100> chunk{};
    for (ssize_t count = 0; (count = read(ends[0], chunk.data(), chunk.size())) > 0;) received += count;
  });
  EXPECT_EQ(write_all(ends[1], std::string(1'000'000, 'x')), 0);
  close(ends[1]);
  reader.join();
  close(ends[0]);
  EXPECT_EQ(received, 1'000'000U);
}

TEST(Process, RunsWhereChildrenAreIgnored) {
  const auto handler = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(filter_through({"cat"}, "text", "coreutils"), "text");
  EXPECT_THAT([] { filter_through({"false"}, "", "coreutils"); }, fails_with("false failed"));
  std::signal(SIGCHLD, handler);
}

TEST(CsvWriter, WritesShortestNumbersAndHarmlessLabels) {
  const Folder folder;
  CsvWriter csv(folder / "out.csv");
  csv.header(std::vector<std::string>{"t", "A[1,2]", "-x", "=\"a\""});
  csv.rows(std::array{0.1, 0.1 + 0.2, std::nan(""), -1e-300}, 4, std::array<std::size_t, 4>{0, 1, 2, 3});
  csv.header(std::vector<std::string>{"t"});
  csv.rows(std::array{2.0}, 1, std::array<std::size_t, 1>{0});
  csv.commit();
  EXPECT_EQ(folder.read("out.csv"),
            "t,\"A[1,2]\",'-x,\"'=\"\"a\"\"\"\n0.1,0.30000000000000004,,-1e-300\n\nt\n2\n");
}

TEST(Text, BecomesValidAndHarmless) {
  EXPECT_EQ(printable("é→😀\tx\n"), "é→😀\tx\n");
  EXPECT_EQ(printable("caf\xE9 \x1b[0m\r"), "café [0m");
  EXPECT_EQ(printable_line("a\nb"), "a b");
  EXPECT_EQ(length("é→😀x"), 4);
}

TEST(Text, IsReadInEachEncoding) {
  using namespace std::string_literals;
  EXPECT_EQ(to_utf8("é→😀"), "é→😀");
  EXPECT_EQ(to_utf8("\xB0\xE9\xFF"), "°éÿ");
  const std::string rows(1000, '1');
  EXPECT_EQ(to_utf8("é" + rows), "é" + rows);
  EXPECT_EQ(to_utf8(rows + "\xE9" + rows), rows + "é" + rows);
  EXPECT_EQ(to_utf8("\xFF\xFE\xE9\0\x92\x21\x3D\xD8\0\xDE"s), "é→😀");
  EXPECT_EQ(to_utf8("\xFE\xFF\0\xE9\x21\x92\xD8\x3D\xDE\0"s), "é→😀");
  EXPECT_EQ(to_utf8("\xFF\xFE\x3D\xD8"), std::nullopt);  // Half of a surrogate pair
}

TEST(Text, IsCutBetweenCharacters) {
  const std::string start = "é" + std::string(37, 'x') + "→";
  EXPECT_EQ(quoted_start(start + "yz"), '`' + start + '`');
}

TEST(Process, FiltersMoreThanAPipeHolds) {
  EXPECT_EQ(filter_through({"tr", "a", "b"}, std::string(1000000, 'a'), "coreutils"),
            std::string(1000000, 'b'));
}

TEST(Process, ReportsFailure) {
  EXPECT_THAT([] { filter_through({"orrery-no-such-tool"}, "", "tool"); }, fails_with("apt install tool"));
  EXPECT_THAT([] { filter_through({"false"}, "", "coreutils"); }, fails_with("false failed"));
}

}  // namespace
}  // namespace orrery::io
