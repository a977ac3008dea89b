#include "experiment.hpp"

#include <algorithm>
#include <limits>
#include <thread>
#include <utility>

namespace orrery::studio {
namespace {

using Kind = Act::Kind;

constexpr std::size_t kTranscript = 50000;  // Bytes

bool is_same(const Instant& a, const Instant& b) { return a.run == b.run && a.time == b.time; }

}  // namespace

void Situation::print(std::string_view text) {
  transcript += text;
  if (transcript.size() < 2 * kTranscript) return;
  const std::size_t cut = transcript.size() - kTranscript;
  transcript.replace(0, std::min(transcript.find('\n', cut), cut + 200), "(earlier output is left out)");
}

Experiment::Experiment(const Folder& folder, Owner owner, std::filesystem::path csv)
    : folder_(folder), owner_(std::move(owner)), csv_(std::move(csv)), session_(Session::from_text("")) {}

void Experiment::start(Record record) {
  const bool is_loaded = situation_.phase != Phase::Unread && !record.is_idle && !record_.name.empty() &&
                         record.name == record_.name && record.text == record_.text &&
                         record.device == record_.device;
  Sources included = std::move(record_.sources);
  record_ = std::move(record);
  agenda_.assign(record_.acts.begin(), record_.acts.end());
  record_.acts.clear();
  record_.data.clear();
  written_.clear();
  situation_ = {};
  after_lines_.clear();
  last_line_.reset();
  may_write_ = !record_.is_preview;
  is_at_stop_ = was_asking_ = has_arrived_ = false;
  run_of_share_ = earlier_steps_ = 0;
  try {
    if (!is_loaded || !would_include(record_, folder_, included)) load(included);
  } catch (const Error& error) {
    fail(error);
  } catch (const std::exception& fault) {
    fail(Error(std::string("error: ") + fault.what()));
  }
  record_.sources = std::move(included);
  if (situation_.error) {
    situation_.phase = Phase::Unread;
    agenda_.clear();
  }
  apply_speed();
  if (situation_.error || record_.is_idle) return;

  // The page may still have sliders for what an edit has just removed.
  const std::vector<Constant> constants = session_.constants();
  std::erase_if(record_.parameters, [&](const auto& set) {
    return std::ranges::count(constants, set.first, &Constant::name) == 0;
  });
  session_.set_parameters(record_.parameters);
  session_.set_curves(record_.curves);
  drive([&] { return session_.run(); }, false);
}

void Experiment::load(Sources& included) {
  Session session = read_program(
      record_, folder_,
      {.device = record_.device, .csv = csv_, .record_unlisted = true, .callbacks = callbacks()}, included);
  const std::scoped_lock lock(mutex_);
  // The old one may wait for a compile that is under way.
  std::thread([old = std::exchange(session_, std::move(session))] {}).detach();
}

void Experiment::advance() {
  if (is_repeating()) {
    const Act& due = agenda_.front();
    const bool is_there = due.breaks_in && due.at.is_exact && is_same(now(), due.at);
    if (has_arrived_ || is_there || situation_.phase != Phase::Running) {
      const Act act = take_due();
      return obey(act.kind, act.line);
    }
  }
  drive([&] { return session_.go(); }, false);
}

void Experiment::perform(Kind kind, const std::string& line) {
  if (situation_.phase == Phase::Unread) return;
  situation_.is_faithful = situation_.is_faithful && agenda_.empty();
  agenda_.clear();
  apply_speed();
  may_write_ = may_write_ || kind == Kind::Enter || kind == Kind::Go;
  record_.is_preview = !may_write_;
  obey(kind, line);
}

void Experiment::conclude() {
  if (situation_.phase != Phase::Done) stop();
  session_.close_files();
}

void Experiment::interrupt() {
  const std::scoped_lock lock(mutex_);
  session_.interrupt();
}

void Experiment::set_speed(double speed) {
  const std::scoped_lock lock(mutex_);
  speed_ = speed;
  session_.set_speed(hurries_ ? 0 : speed_);
}

Instant Experiment::now() const {
  const Statistics totals = session_.statistics();
  return {.run = totals.runs,
          .steps = totals.steps,
          .share = totals.runs == run_of_share_ ? situation_.share : 0,
          .time = situation_.time,
          .is_exact = session_.paused_run() == PausedRun::AtOneTime};
}

Callbacks Experiment::callbacks() {
  return {.print = [this](std::string_view text) { situation_.print(text); },
          .warn = [this](std::string_view text) { situation_.print(std::string(text) + '\n'); },
          .progress =
              [this](double time, double share) {
                situation_.time = time;
                situation_.share = share;
                run_of_share_ = session_.statistics().runs;
              },
          .heartbeat =
              [this] {
                note_values();
                if (is_repeating()) approach_due();
                owner_.heartbeat();
              },
          .status = [this](std::string_view line) { situation_.activity = line; },
          .read_line = std::bind_front(&Experiment::ask, this),
          .may_open = std::bind_front(&Experiment::may_open, this)};
}

bool Experiment::may_open(const std::filesystem::path& file, bool for_writing) {
  situation_.is_withheld = for_writing && !may_write_;
  const std::string name = file.lexically_normal();
  if (for_writing) written_.insert(name);
  if (written_.contains(name) || record_.sources.contains(name)) {
    record_.data.erase(name);
  } else {
    record_.data.try_emplace(name, folder_.stamp(name));
  }
  return !situation_.is_withheld;
}

std::optional<std::string> Experiment::ask(std::string_view prompt) {
  std::optional<std::string> answer;
  situation_.phase = Phase::Asking;
  situation_.prompt = prompt;
  if (!is_repeating()) {
    answer = owner_.ask();
  } else if (agenda_.front().kind == Kind::Answer) {
    answer = take_due().line;
  } else {
    has_arrived_ = true;
  }
  if (answer) {
    note(Kind::Answer, *answer);
    situation_.print(std::string(prompt) + *answer + '\n');
  }
  was_asking_ = !answer;
  situation_.phase = Phase::Running;
  return answer;
}

void Experiment::note_values() {
  if (last_line_) record_.acts[*last_line_].values = session_.assigned();
}

void Experiment::drive(const std::function<Status()>& action, bool is_line) {
  const Phase before = std::exchange(situation_.phase, Phase::Running);
  if (is_line) after_lines_.push_back(before);
  const Instant start = now();
  was_asking_ = false;
  Status status = Status::Finished;
  std::optional<Error> failure;
  try {
    status = action();
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& fault) {
    failure = Error(std::string("error: ") + fault.what());
  }
  note_values();
  if (was_asking_) return;
  // A line that runs nothing leaves the ending as it was.
  if (const Instant end = now(); !is_line || end.run != start.run || end.steps != start.steps) {
    situation_.is_scattered = session_.paused_run() == PausedRun::Scattered;
    if (!situation_.is_scattered) situation_.time = session_.get("t");
  }
  if (failure && after_lines_.empty()) return fail(*failure);
  if (failure) {
    situation_.print(std::string(failure->what()) + '\n');
    if (is_line) record_.acts[*last_line_].has_failed = true;
  }
  if (status != Status::Paused) note_halt(status);
}

void Experiment::note_halt(Status status) {
  if (!after_lines_.empty()) {
    const Phase before = after_lines_.back();
    after_lines_.pop_back();
    situation_.phase = before == Phase::Idle || session_.can_go() ? before : Phase::Done;
    return;
  }
  is_at_stop_ = status == Status::Stopped;
  situation_.phase = session_.can_go() ? Phase::Paused : Phase::Done;
  try {
    // The acts to come may add samples.
    if (situation_.phase == Phase::Done && csv_.empty()) session_.close_files();
  } catch (const Error& error) {
    fail(error);
  }
}

void Experiment::fail(const Error& error) {
  situation_.error = error;
  situation_.phase = Phase::Failed;
}

void Experiment::note(Kind kind, const std::string& line) {
  record_.acts.push_back({.kind = kind,
                          .line = line,
                          .at = now(),
                          .breaks_in = situation_.phase == Phase::Running && !was_asking_,
                          .is_deferred = session_.paused_run() == PausedRun::Scattered});
}

void Experiment::obey(Kind kind, const std::string& line) {
  if (kind == Kind::Watch || kind == Kind::Answer) return;
  // A repeat, which may write files from the start, never halts for that.
  if (kind != Kind::Go || !situation_.is_withheld) note(kind, line);
  switch (kind) {
    case Kind::Pause:
      if (situation_.phase == Phase::Running) situation_.phase = Phase::Paused;
      break;
    case Kind::Go:
      situation_.error.reset();
      situation_.is_withheld = is_at_stop_ = false;
      situation_.phase = session_.can_go() ? Phase::Running : Phase::Done;
      break;
    case Kind::Stop: stop(); break;
    default:
      if (kind == Kind::Enter) situation_.print("> " + line + '\n');
      last_line_ = record_.acts.size() - 1;
      const bool steers = kind == Kind::Steer || session_.paused_run() != PausedRun::None;
      drive([&] { return steers ? session_.steer(line) : session_.execute(line); }, true);
  }
}

void Experiment::stop() {
  if (situation_.phase == Phase::Done) return;
  situation_.phase = Phase::Stopped;
  after_lines_.clear();
  last_line_.reset();
  try {
    // A file that is cut short must not replace a whole one.
    if (!is_at_stop_) session_.discard_files();
    if (csv_.empty()) session_.close_files();
    // Copies at different times are no state of the model.
    if (session_.paused_run() == PausedRun::Scattered) session_.execute("reset");
  } catch (const Error& error) {
    fail(error);
  }
}

Act Experiment::take_due() {
  Act act = std::move(agenda_.front());
  agenda_.pop_front();
  has_arrived_ = false;
  const bool is_timed = act.breaks_in && act.kind != Kind::Watch;
  if (is_timed && !(act.at.is_exact && is_same(now(), act.at))) situation_.is_faithful = false;
  apply_speed();
  return act;
}

void Experiment::approach_due() {
  // A call of the kernel is at most twice as long as the last, and the next is planned already.
  constexpr std::uint64_t kCallsAhead = 16;
  const Act& due = agenda_.front();
  if (!due.breaks_in) return;
  const Instant present = now();
  has_arrived_ = present.run > due.at.run || (present.run == due.at.run && present.share >= due.at.share);
  if (has_arrived_) return session_.interrupt();
  const std::uint64_t stride =
      present.steps - std::min(present.steps, std::exchange(earlier_steps_, present.steps));
  const bool is_near =
      present.run == due.at.run && present.steps + kCallsAhead * (stride + 1) >= due.at.steps;
  if (due.at.is_exact) session_.set_progress_span(is_near ? 0 : std::numeric_limits<double>::max());
}

void Experiment::apply_speed() {
  const bool is_exact = is_repeating() && agenda_.front().breaks_in && agenda_.front().at.is_exact;
  session_.set_progress_span(is_exact ? 0 : std::numeric_limits<double>::infinity());
  const std::scoped_lock lock(mutex_);
  hurries_ = is_repeating();
  session_.set_speed(hurries_ ? 0 : speed_);
}

}  // namespace orrery::studio
