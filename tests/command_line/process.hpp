#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "../support/folder.hpp"

namespace orrery::testing {

struct Outcome {
  int status = 0;  ///< Negative for a signal
  std::string output;
  std::string errors;
};

/// The `orrery` executable, running in a folder.
class Process {
 public:
  enum class Output {
    Pipe,
    Terminal,  ///< A pseudo-terminal of 80 by 24, which takes standard error too
    Session,   ///< Likewise, but it also has the keyboard
  };

  Process(const Folder& folder, std::vector<std::string> arguments, Output output = Output::Pipe,
          const std::string& input = {}, const std::vector<std::string>& launcher = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Reads until `text` has appeared since the last `type`. False if the output ends first.
  bool await(std::string_view text);
  void type(std::string_view keys);
  void signal(int number) const;
  void close_output();
  Outcome finish();

 private:
  bool read_more();

  Folder streams_;
  pid_t child_ = 0;
  int reader_ = -1;
  std::string output_;
  std::size_t seen_ = 0;
};

#ifdef ORRERY_MPIEXEC
/// For real ranks on this machine, which talk through shared memory.
std::vector<std::string> mpi_launcher(int ranks);
#endif

}  // namespace orrery::testing
