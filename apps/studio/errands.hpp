#pragma once

#include <mutex>
#include <set>

#include "folder.hpp"
#include "orrery/session.hpp"
#include "record.hpp"

/// Work on a record that has a session of its own, and so leaves the workbench's run alone.
namespace orrery::studio {

/// Lets `use` look at the record's program once its script has set the variables that blocks read.
std::string with_variables(const Record& record, const Folder& folder,
                           const std::function<std::string(const Session&)>& use);

/// Writes CSV files of every sample. Any thread may use it.
class Exporter {
 public:
  enum class Outcome { Exact, Approximate, Cancelled };

  explicit Exporter(const Folder& folder) : folder_(folder) {}

  /// Repeats the record. The file appears only if that comes to its end; a failure throws.
  Outcome write(const std::string& request, Record record, const std::string& file);
  /// It may come before the `write` of that request.
  void cancel(const std::string& request);

 private:
  bool is_cancelled(const std::string& request);

  const Folder& folder_;
  std::mutex mutex_;
  std::set<std::string> cancelled_;
};

}  // namespace orrery::studio
