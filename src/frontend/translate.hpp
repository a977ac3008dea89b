#pragma once

#include <span>

#include "frontend/vocabulary.hpp"
#include "frontend/workspace.hpp"

namespace orrery::frontend {

struct TranslationOptions {
  /// Subscripts become run-time values. That is slower, but lets a script change them without a new build.
  bool loose_subscripts = false;
  /// The statements are those of one replica. Otherwise a replicated variable is an array, as the script sees
  /// it.
  bool replicated = false;
  /// They are the body of REPLICATE, which reads subscripts as the script does.
  bool runs_once = false;
  /// `term` is tested at sampling points only.
  bool term_at_samples = false;
  /// Scalars to output besides the segment's own lists.
  std::vector<std::string> histories;
  bool all_histories_if_no_list = false;
  /// The rows that `recover` may need.
  std::size_t samples = 0;

  bool operator==(const TranslationOptions&) const = default;
};

/// The leading elements of one of the script's arrays, which must rise.
struct Abscissas {
  int slot = 0;
  std::size_t count = 0;
  syntax::Location where;
};

/// A model, and what the script needs to know of the statements behind it.
struct Translation {
  Model model;
  std::vector<syntax::Output> outputs;  ///< By model::Output::statement
  int last_line = 0;
  std::vector<Abscissas> tables;
};

/// Resolves the names and shapes of a segment, or of statements that the script runs once.
Translation translate(std::span<const syntax::Statement> statements, syntax::Location where,
                      Workspace& workspace, const TranslationOptions& options = {});

/// A model that assigns each element of `expression` to the symbol `result`, which it declares.
Translation translate(const syntax::Expr& expression, Workspace& workspace, model::Symbol& result);

}  // namespace orrery::frontend
