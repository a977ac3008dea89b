#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "io/table.hpp"
#include "orrery/options.hpp"
#include "ranks/ranks.hpp"
#include "script/host.hpp"

namespace orrery::api {

/// Passes a script's requests to the callbacks, and keeps what it prints. Of several ranks, only the first
/// deals with the world, and it tells the others what it hears.
class CallbackHost : public script::Host {
 public:
  CallbackHost(const Callbacks& callbacks, ranks::Ranks& ranks) : callbacks_(callbacks), ranks_(ranks) {}

  void print(std::string_view text) override;
  void warn(syntax::Location where, const std::string& message) override;
  void remark(syntax::Location where, const std::string& message) override;
  const io::Table* table(const std::string& file) override;
  std::optional<std::string> read_line(std::string_view prompt) override;
  void progress(double time, double fraction_done) override;
  void heartbeat() override;
  void status(const std::string& line) override;
  std::filesystem::path resolve(const std::filesystem::path& path, Access access,
                                syntax::Location where) override;
  std::optional<int> shell(const std::string& line, const std::filesystem::path& folder) override;

  [[nodiscard]] std::string output() const;
  void clear();

  std::map<std::string, io::Table> tables;  ///< By the file that each stands in for

 private:
  const Callbacks& callbacks_;
  ranks::Ranks& ranks_;
  std::string output_;
  std::size_t gap_ = 0;  ///< Where in the output lines were left out
  std::size_t omitted_lines_ = 0;
};

}  // namespace orrery::api
