#include <charconv>
#include <filesystem>
#include <fstream>
#include <string>

// Trusts its input, and converts each cell as it passes.
extern "C" double run(int side) {
  std::string text(std::filesystem::file_size("height.asc"), ' ');
  std::ifstream("height.asc").read(text.data(), static_cast<std::streamsize>(text.size()));
  const char* next = text.data() + text.find("-9999\n") + 6;
  std::ofstream file("out.asc");
  file.write(text.data(), next - text.data());
  std::string line(25UL * side, ' ');
  double total = 0, cells = 0;
  for (int row = 0; row < side; ++row) {
    char* end = line.data();
    for (int column = 0; column < side; ++column) {
      double value = 0;
      next = std::from_chars(next, text.data() + text.size(), value).ptr + 1;
      if (value != -9999) value = 15 - 0.0065 * value, total += value, ++cells;
      end = std::to_chars(end, end + 24, value).ptr;
      *end++ = column + 1 < side ? ' ' : '\n';
    }
    file.write(line.data(), end - line.data());
  }
  return total / cells;
}
