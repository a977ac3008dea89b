// Stands in for libFuzzer in an ordinary build: runs a target on each file that is named.

#include <iterator>
#include <span>
#include <vector>

#include "target.hpp"

int main(int count, char** arguments) {
  orrery::fuzz::require(count > 1, "there are files to replay");
  for (const char* name : std::span(arguments + 1, count - 1)) {
    std::cerr << name << '\n';
    std::ifstream file(name, std::ios::binary);
    orrery::fuzz::require(file.good(), "the file can be read");
    const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
}
