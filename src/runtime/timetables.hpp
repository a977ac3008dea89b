#pragma once

#include <map>
#include <set>
#include <vector>

#include "integrators/arena.hpp"
#include "runtime/chosen_rows.hpp"

namespace orrery::runtime {

/// What the `at` sections of a segment have chosen. It is kept for as long as the values that it was chosen
/// by stay the same, and serves every kernel of the segment.
class Timetables {
 public:
  /// The script's variables by which the rows of `model` are chosen.
  static std::vector<model::Symbol*> inputs_of(const model::Model& model, const model::Store& store);

  /// Whether choosing again would give the same rows.
  [[nodiscard]] bool is_current() const;
  /// Returns the slots of arrays that are presumed to have owners, but in which two replicas assign the same
  /// element. If there are any, the model must be built again.
  std::set<int> choose(const model::Model& model, const model::Store& store);
  void forget() { *this = {}; }
  [[nodiscard]] bool has_chosen() const { return has_chosen_; }

  [[nodiscard]] const ChosenRows& rows_of(const model::Timetable& timetable) const {
    return chosen_.at(timetable.row);
  }
  /// The replica that assigns each element of an array, or 0.
  [[nodiscard]] const ir::Memory& owners_of(int array) const { return owners_.at(array); }
  /// Lets a kernel read the times and rows.
  void lend(integrators::Arena& arena) const;

 private:
  struct Input {
    const model::Symbol* symbol;
    ir::Memory values;
  };

  /// False if another replica has one of the elements.
  bool claim_elements(const model::Equation& equation, const model::Model& model, const model::Store& store);

  bool has_chosen_ = false;
  std::vector<Input> inputs_;
  std::map<int, ChosenRows> chosen_;  ///< By the variable of the row
  std::map<int, ir::Memory> owners_;
};

}  // namespace orrery::runtime
