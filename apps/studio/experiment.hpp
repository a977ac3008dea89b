#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "sources.hpp"

namespace orrery::studio {

enum class Phase {
  Unread,  ///< The program has an error, and the session is an earlier one's
  Idle,
  Running,
  Asking,
  Paused,
  Failed,
  Stopped,
  Done,
};

/// What the page shows of an experiment, besides its record and what its session knows.
struct Situation {
  /// Keeps the end of a long text.
  void print(std::string_view text);

  Phase phase = Phase::Idle;
  double time = 0;
  double share = 0;           ///< Of the simulation run
  bool is_scattered = false;  ///< Its copies were at different times when it halted
  std::string activity;       ///< How a study is getting on
  std::string prompt;         ///< While Asking
  std::optional<Error> error;
  bool is_withheld = false;  ///< The error is a preview's attempt to write a file
  bool is_faithful = true;   ///< Each act of the record that it began with was repeated at its instant
  std::string transcript;
};

/// A run of a program, with all that the user does to it. It keeps the record of that, and can repeat one.
/// It is for one thread, except for `interrupt` and `set_speed`.
class Experiment {
 public:
  struct Owner {
    /// Called every few milliseconds of work. The experiment may be read meanwhile.
    std::function<void()> heartbeat;
    /// Waits for the answer to `input`. Without one, the question is put off.
    std::function<std::optional<std::string>()> ask;
  };

  /// Every sample goes to `csv`, unless that is empty.
  Experiment(const Folder& folder, Owner owner, std::filesystem::path csv = {});

  // These three work until the script halts or is interrupted. Its errors go into the situation.
  void start(Record record);
  /// Only while it `is_busy`.
  void advance();
  /// Ends any repeat that is under way.
  void perform(Act::Kind kind, const std::string& line = {});

  void interrupt();
  void set_speed(double speed);
  /// Stops the script, and puts the CSV file in place.
  void conclude();

  [[nodiscard]] bool is_busy() const { return situation_.phase == Phase::Running || is_repeating(); }
  [[nodiscard]] bool is_repeating() const { return !agenda_.empty(); }
  [[nodiscard]] Instant now() const;
  /// Its acts are those so far, and its sources just what the program includes.
  [[nodiscard]] const Record& record() const { return record_; }
  [[nodiscard]] const Situation& situation() const { return situation_; }
  [[nodiscard]] const Session& session() const { return session_; }

 private:
  void load(Sources& included);
  Callbacks callbacks();
  std::optional<std::string> ask(std::string_view prompt);
  void note_values();
  bool may_open(const std::filesystem::path& file, bool for_writing);

  /// Runs the script or a line, and notes how that ended.
  void drive(const std::function<Status()>& action, bool is_line);
  void note_halt(Status status);
  void fail(const Error& error);

  void note(Act::Kind kind, const std::string& line);
  void obey(Act::Kind kind, const std::string& line);
  void stop();

  /// Takes the next act off the agenda.
  Act take_due();
  /// Interrupts at the instant of the next act, and shortens the kernel's calls on the way there.
  void approach_due();
  void apply_speed();

  const Folder& folder_;
  const Owner owner_;
  const std::filesystem::path csv_;

  std::mutex mutex_;  ///< For the speed, and for replacing the session
  Session session_;
  double speed_ = 0;
  bool hurries_ = false;

  Record record_;
  Situation situation_;
  std::set<std::string> written_;
  bool may_write_ = false;
  bool is_at_stop_ = false;               ///< A STOP statement is what has halted the script
  bool was_asking_ = false;               ///< A question was put off
  std::vector<Phase> after_lines_;        ///< What to return to after each line that has yet to finish
  std::optional<std::size_t> last_line_;  ///< Among the acts
  std::uint64_t run_of_share_ = 0;

  std::deque<Act> agenda_;  ///< What a repeat has yet to do
  bool has_arrived_ = false;
  std::uint64_t earlier_steps_ = 0;  ///< At the last heartbeat
};

}  // namespace orrery::studio
