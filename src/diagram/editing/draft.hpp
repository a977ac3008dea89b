#pragma once

#include <memory>
#include <set>

#include "diagram/catalogue.hpp"
#include "diagram/editing/gestures.hpp"
#include "diagram/editing/text_editor.hpp"

namespace orrery::diagram {

/// A program in the course of a gesture. Each step changes the text, which is then parsed again, so the text
/// is the only model. `commit` ends the life of all references to parts; their marks last.
class Draft : public TextEditor {
 public:
  /// What to make of a part without a mark that has the id of one that is gone.
  enum class Namesakes { AreSame, AreNew };

  Draft(const syntax::Program& program, const std::string& sheet);

  /// Turns to another block or segment.
  void open(const std::string& name);
  void commit(Namesakes namesakes = Namesakes::AreSame);
  /// Makes `finish` write the present sheet's positions, even if it had none.
  void pin() { pinned_.insert(sheet_.name); }
  /// Writes the positions, and tells what has become of the first sheet.
  Outcome finish(const std::vector<Mark>& selection);

  [[nodiscard]] const Catalogue& catalogue() const { return *catalogue_; }
  [[nodiscard]] const Sheet& sheet() const { return sheet_; }
  [[nodiscard]] const Tokens& tokens() const { return *sheet_.tokens; }

  [[nodiscard]] Mark mark(int part) const { return marks_[part]; }
  /// Throws if there is no such part.
  [[nodiscard]] Mark mark(const std::string& id) const;
  /// kNone if the part is gone.
  [[nodiscard]] int index(Mark mark) const;
  [[nodiscard]] const Part& operator[](Mark mark) const;
  /// With its present size.
  [[nodiscard]] Place place(Mark mark) const;
  void put(Mark mark, const Place& place) { places_[mark] = place; }
  /// Leaves it to be placed beside its neighbours.
  void unplace(Mark mark) { places_.erase(mark); }

  /// The stem with the least number that makes it a new word of the program.
  std::string fresh_name(std::string_view stem);
  /// The indentation of the statements of the sheet, or of one of its frames.
  [[nodiscard]] std::string margin(int frame = kNone) const;
  /// As the last statement of the sheet, or of one of its frames.
  void add_statement(const MarkedText& statement, int frame = kNone);

 private:
  void parse();
  void read(const std::string& name);
  void write_layout();

  const syntax::Program& original_;
  std::string first_sheet_;
  syntax::Program program_;
  std::unique_ptr<Catalogue> catalogue_;
  Sheet sheet_;
  std::vector<Mark> marks_;  ///< By part
  Mark last_mark_ = 0;
  std::map<Mark, Place> places_;
  std::map<Mark, std::vector<Output>> first_outputs_;
  std::set<std::string> opened_;
  std::set<std::string> pinned_;
  std::set<std::string, std::less<>> words_;
};

[[noreturn]] inline void refuse(const std::string& reason) { throw syntax::Error({}, reason); }

}  // namespace orrery::diagram
