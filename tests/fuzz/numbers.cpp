// Any `.dat` file yields entries to `input #` until it ends, or gets a located error.

#include "script/channels.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace orrery;  // NOLINT(google-build-using-namespace)
  static const syntax::Source program{"fuzz.src", "input #3, x"};
  const syntax::Location where{&program, 1, 1};
  try {
    script::InputFile file(fuzz::Scratch::write("numbers.dat", fuzz::text_of(data, size)), where);
    for (std::size_t count = 1; const auto entry = file.entry(where); ++count) {
      fuzz::require(!entry->empty() && count <= size, "each entry takes some text");
      script::plain_number(*entry);
    }
    fuzz::require(file.at_end(where), "entries end with the file");
  } catch (const syntax::Error& error) {
    fuzz::require(error.line > 0, "an error has a place", error.what());
  }
  return 0;
}
