#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ensemble/share.hpp"
#include "script/expressions/export.hpp"

namespace orrery::script {

/// The values of an array expression, or of a replicated one. A plain array is read in place.
class Sample {
 public:
  /// One rank's values, for the statistics of ensemble/pooling.hpp.
  struct Portion {
    ensemble::Share share;
    std::span<double> values;
    std::shared_ptr<ir::Memory> storage;

    /// Makes the values its own, so that they may be reordered.
    void detach();
  };

  Sample(const syntax::Expr& expr, Session& session, const Scope& scope);

  /// All of them, on every rank. They are valid while `storage` is.
  std::span<const double> values(ir::Memory& storage) const;
  [[nodiscard]] ir::Memory copy() const;

  /// Makes `portion` throw, with a pointer to `history`, if that statistic would get a single number.
  void summarise_by(const syntax::Expr& call) { statistic_ = &call; }

  /// Whether each rank can compute its replicas' values without the others'.
  [[nodiscard]] bool is_spread() const { return !replicated_.empty(); }
  /// This rank's values if the sample is spread and `may_spread`, and otherwise all.
  [[nodiscard]] Portion portion(bool may_spread = true) const;

 private:
  bool reads_array(const syntax::Expr& expr, const Scope& scope);
  bool find_replicated(const syntax::Expr& expr, const Scope& scope);

  Session& session_;
  syntax::Location where_;
  bool reads_array_ = false;
  const syntax::Expr* statistic_ = nullptr;
  const model::Symbol* array_ = nullptr;
  std::optional<Export> computed_;
  std::vector<model::Symbol*> replicated_;
  std::shared_ptr<ranks::Ranks> alone_ = std::make_shared<ranks::Ranks>();
};

}  // namespace orrery::script
