#include <fmt/core.h>

#include <algorithm>

#include "syntax/grammar.hpp"
#include "syntax/limits.hpp"

namespace orrery::syntax {
namespace {

struct Pairing {
  std::string_view opener;
  std::string_view closer;
};

constexpr Pairing kIf{"if", "proceed"};
constexpr Pairing kFor{"for", "next"};
constexpr Pairing kWhile{"while", "end while"};
constexpr Pairing kRepeat{"repeat", "until"};
constexpr Pairing kProcedure{"PROCEDURE", "end"};

class Linker {
 public:
  explicit Linker(std::vector<Command>& script) : script_(script) {}

  void link() {
    for (; index_ < script_.size(); ++index_) {
      std::visit([this](const auto& node) { visit(node); }, script_[index_].node);
    }
    while (!open_.empty()) abandon_innermost();
  }

 private:
  struct Open {
    Pairing pairing;
    std::size_t first;
    std::size_t latest;               ///< Its `else`, once it has one
    std::optional<std::size_t> loop;  ///< What an `exit` in it leaves
  };

  void visit(const auto& /*other*/) {}
  void visit(const command::If& /*node*/) { open(kIf); }
  void visit(const command::For& /*node*/) { open(kFor); }
  void visit(const command::While& /*node*/) { open(kWhile); }
  void visit(const command::Repeat& /*node*/) { open(kRepeat); }
  void visit(const command::Procedure& /*node*/) { open(kProcedure); }
  void visit(const command::Study& node) { open({node.word(), "end"}); }
  void visit(const command::Proceed& /*node*/) { close(kIf); }
  void visit(const command::Next& /*node*/) { close(kFor); }
  void visit(const command::EndWhile& /*node*/) { close(kWhile); }
  void visit(const command::Until& /*node*/) { close(kRepeat); }
  void visit(const command::End& /*node*/) { close(kProcedure); }

  void visit(const command::Else& /*node*/) {
    if (!unwind_to(kIf) || open_.back().latest != open_.back().first) {
      reject(index_, "this `else` belongs to no `if`",
             "each `if` has at most one `else`, before its `proceed`");
      return;
    }
    script_[open_.back().first].partner = open_.back().latest = index_;
  }

  void visit(const command::Exit& /*node*/) {
    const std::optional<std::size_t> loop = innermost_loop();
    if (!loop) {
      reject(index_, "this `exit` is in no loop or procedure", "use STOP to end the program");
    } else {
      script_[index_].partner = *loop;
    }
  }

  [[nodiscard]] std::optional<std::size_t> innermost_loop() const {
    return open_.empty() ? std::nullopt : open_.back().loop;
  }

  void open(Pairing pairing) {
    open_.push_back({pairing, index_, index_, pairing.opener == kIf.opener ? innermost_loop() : index_});
  }

  void close(Pairing pairing) {
    if (!unwind_to(pairing)) {
      reject(index_, fmt::format("this `{}` belongs to no `{}`", pairing.closer, pairing.opener),
             fmt::format("remove it, or add the `{}`", pairing.opener));
      return;
    }
    script_[open_.back().latest].partner = index_;
    script_[index_].partner = open_.back().first;
    open_.pop_back();
  }

  /// Gives up on what is open inside the innermost structure that `pairing` closes, if there is one.
  bool unwind_to(Pairing pairing) {
    const auto matches = [&](const Open& open) { return open.pairing.closer == pairing.closer; };
    if (std::none_of(open_.rbegin(), open_.rend(), matches)) return false;
    while (!matches(open_.back())) abandon_innermost();
    return true;
  }

  void abandon_innermost() {
    const auto [pairing, first, latest, loop] = open_.back();
    open_.pop_back();
    reject(first, fmt::format("this `{}` has no `{}`", pairing.opener, pairing.closer),
           fmt::format("put `{}` after its last statement", pairing.closer));
    script_[latest].node = script_[first].node;
  }

  void reject(std::size_t index, std::string message, std::string hint) {
    const Error error(script_[index].where, std::move(message), std::move(hint));
    if (++faults_ > limits::kFaultyLines) throw Error(error);
    script_[index].node = Invalid{error};
  }

  std::vector<Command>& script_;
  std::vector<Open> open_;
  std::size_t index_ = 0;
  int faults_ = 0;
};

}  // namespace

void link_structures(std::vector<Command>& script) { Linker(script).link(); }

}  // namespace orrery::syntax
