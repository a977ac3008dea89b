#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace orrery::sbml {

/// Finds which of some named vectors depend on those before them, by Gaussian elimination.
class Basis {
 public:
  using Vector = std::map<std::string, double>;

  /// The vector's coefficients, by the names of the basis. If it is independent it has none, and joins that.
  std::optional<Vector> add(const std::string& name, Vector vector);

 private:
  struct Row {
    Vector reduced;      ///< Its first element is its pivot
    Vector combination;  ///< Of the named vectors, which gives `reduced`
  };

  std::vector<Row> rows_;
};

}  // namespace orrery::sbml
