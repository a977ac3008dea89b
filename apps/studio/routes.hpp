#pragma once

#include <map>
#include <string>

#include "errands.hpp"
#include "workbench.hpp"

namespace orrery::studio {

struct Call {
  std::string route;  ///< Such as "GET file"
  std::map<std::string, std::string> query;
  const std::string& body;
};

struct Reply {
  std::string body;
  std::string type = "text/plain";
  std::string version;  ///< Of a file
};

/// What the page may ask of the server. studio/src/server.ts is the other side.
class Routes {
 public:
  Routes(Folder& folder, std::string first_file, std::string first_device)
      : folder_(folder),
        first_file_(std::move(first_file)),
        first_device_(std::move(first_device)),
        workbench_(folder),
        exporter_(folder) {}

  /// Any thread may call it. Throws Refusal, or another exception for a malformed call.
  Reply answer(const Call& call);

 private:
  [[nodiscard]] Reply introduction() const;
  [[nodiscard]] Reply read(const Call& call) const;
  [[nodiscard]] Reply versions(const Call& call) const;
  Reply detail(const Call& call);
  [[nodiscard]] Reply diagram(const Call& call) const;
  Reply act(const Call& call);
  Reply export_samples(const Call& call);

  Folder& folder_;
  std::string first_file_;
  std::string first_device_;
  Workbench workbench_;
  Exporter exporter_;
};

}  // namespace orrery::studio
