#include "import.hpp"

#include "orrery/results.hpp"
#include "orrery/sbml.hpp"

namespace orrery::cli {

void ImportCommand::operator()() const {
  write_file(file.empty() ? "/dev/stdout" : file, import_sbml(model));
}

}  // namespace orrery::cli
