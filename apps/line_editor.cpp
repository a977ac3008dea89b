#include "line_editor.hpp"

#include <histedit.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <utility>

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kHistoryLength = 1000;
constexpr std::size_t kListedCompletions = 60;

/// Empty if the user has no place for one.
fs::path history_file() {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state != nullptr && *state != 0) return fs::path(state) / "orrery/history";
  return home != nullptr ? fs::path(home) / ".local/state/orrery/history" : fs::path();
}

LineEditor::Line read_plain() {
  LineEditor::Line line;
  if (!std::getline(std::cin, line.text)) line.kind = LineEditor::Line::Kind::End;
  return line;
}

}  // namespace

struct LineEditor::State {
  static State& of(EditLine* editor) {
    State* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return *state;
  }

  static char* show_prompt(EditLine* editor) { return of(editor).prompt.data(); }

  static unsigned char complete(EditLine* editor, int /*key*/) {
    const LineInfo& line = *el_line(editor);
    std::string_view start(line.buffer, line.cursor);
    std::vector<std::string> words = of(editor).completer(start);
    std::erase_if(words, [&](const std::string& word) { return !word.starts_with(start); });
    std::ranges::sort(words);
    words.erase(std::ranges::unique(words).begin(), words.end());
    if (words.empty()) return CC_REFRESH_BEEP;

    const std::string common(words.front().cbegin(),
                             std::ranges::mismatch(std::as_const(words).front(), words.back()).in1);
    if (common.size() > start.size()) el_insertstr(editor, common.c_str() + start.size());
    if (common.size() > start.size() || words.size() == 1) return CC_REFRESH;
    std::string list = "\n";
    for (std::size_t i = 0; i < std::min(words.size(), kListedCompletions); ++i) list += words[i] + "  ";
    std::puts((list + (words.size() > kListedCompletions ? "..." : "")).c_str());
    return CC_REDISPLAY;
  }

  Completer completer;
  std::string prompt;
  fs::path file = history_file();
  HistEvent event{};
  std::unique_ptr<::History, decltype(&history_end)> lines{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("orrery", stdin, stdout, stderr), el_end};
};

LineEditor::LineEditor(Completer completer) {
  if (isatty(STDIN_FILENO) == 0) return;
  std::setlocale(LC_CTYPE, "");
  state_ = std::make_unique<State>(std::move(completer));
  history(state_->lines.get(), &state_->event, H_SETSIZE, kHistoryLength);
  history(state_->lines.get(), &state_->event, H_SETUNIQUE, 1);
  history(state_->lines.get(), &state_->event, H_LOAD, state_->file.c_str());

  EditLine* editor = state_->editor.get();
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_PROMPT, State::show_prompt);
  el_set(editor, EL_HIST, history, state_->lines.get());
  el_set(editor, EL_ADDFN, "complete", "Complete a word", State::complete);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Line LineEditor::read(std::string_view prompt) {
  if (!state_) return read_plain();
  state_->prompt = prompt;
  // Ctrl-C is to break off the reading, and no more.
  struct sigaction cancel {};
  struct sigaction previous {};
  cancel.sa_handler = [](int) {};
  sigaction(SIGINT, &cancel, &previous);
  // libedit shows the prompt before it takes the keyboard, and would lose a Ctrl-D typed in between.
  el_set(state_->editor.get(), EL_PREP_TERM, 1);
  int length = 0;
  const char* text = el_gets(state_->editor.get(), &length);
  const bool cancelled = length < 0 && errno == EINTR;
  sigaction(SIGINT, &previous, nullptr);

  if (text != nullptr) return {.text = std::string(text, std::string_view(text).find_last_not_of('\n') + 1)};
  std::puts("");
  return {.kind = cancelled ? Line::Kind::Cancelled : Line::Kind::End};
}

void LineEditor::remember(const std::string& line) {
  if (!state_ || line.empty()) return;
  history(state_->lines.get(), &state_->event, H_ENTER, line.c_str());
  std::error_code ignored;  // The console works without a history file
  fs::create_directories(state_->file.parent_path(), ignored);
  history(state_->lines.get(), &state_->event, H_SAVE, state_->file.c_str());
}

}  // namespace orrery::cli
