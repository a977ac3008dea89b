#pragma once

#include <vector>

#include "frontend/workspace.hpp"
#include "model/model.hpp"

namespace orrery::frontend {

/// What a workspace has defined, and in which shape, but no values. A translation holds wherever these are
/// the same, as when a script starts again.
class Declarations {
 public:
  /// The length of a `history` may change with each run, so it counts only if a given `model` reads it.
  explicit Declarations(const Workspace& workspace, const model::Model* model = nullptr);
  [[nodiscard]] bool match(const Workspace& workspace) const;

 private:
  struct Array {
    const model::Symbol* symbol;
    int owner = 0;  ///< The first slot that has the same storage
    bool replicated = false;
    int next_declared = 0;
    std::size_t stored = 0;
    std::size_t offset = 0;
    std::vector<std::size_t> shape;
  };
  struct Entry {
    const model::Symbol* symbol;
    model::Symbol::Kind kind;
    bool state;
  };

  [[nodiscard]] bool arrays_match() const;

  std::size_t symbols_;
  std::vector<Entry> entries_;
  std::vector<Array> arrays_;
  Definitions definitions_;
  std::size_t replicas_;
  model::Generator generator_;
};

}  // namespace orrery::frontend
