#include "run.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <cstdlib>

#include "orrery/job.hpp"
#include "orrery/session.hpp"
#include "steering.hpp"

namespace orrery::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::string describe(const Statistics& totals, std::size_t ranks, std::chrono::duration<double> elapsed) {
  std::string text =
      totals.device.empty()
          ? fmt::format("engine        {}\nvector width  {}\nthreads       {}\n",
                        totals.native ? "native code" : "interpreter", totals.vector_width, totals.threads)
          : fmt::format("device        {}\nkernels       {:.4f} s\n", totals.device, totals.device_seconds);
  if (ranks > 1) text += fmt::format("ranks         {}\n", ranks);
  if (totals.busy_lanes < 1) text += fmt::format("busy lanes    {:.0f}%\n", 100 * totals.busy_lanes);
  if (!totals.rule.empty())
    text += fmt::format("rule          {}\nreason        {}\n", totals.rule, totals.reason);
  text += fmt::format("runs          {}\nsteps         {} ({} rejected)\nevents        {}\n", totals.runs,
                      totals.steps, totals.rejected_steps, totals.events);
  return text + fmt::format(
                    "build         {:.4f} s\ncompile       {:.4f} s\nrun           {:.4f} s\n"
                    "total         {:.4f} s",
                    totals.build_seconds, totals.compile_seconds, totals.run_seconds, elapsed.count());
}

/// One use of the command.
class Run {
 public:
  explicit Run(const RunCommand& command)
      : command_(command), draws_(command.draw.value_or(terminal_.is_screen())) {}

  ExitStatus operator()() {
    ExitStatus status = ExitStatus::Fault;
    if (attempt([&] { job_.emplace(); })) {
      status = perform();
      job_->conclude(last_failure_);
      job_->leave();
    }
    // A launcher ends all ranks when one fails, perhaps before the first has said why.
    return is_first_ ? status : ExitStatus::Success;
  }

 private:
  ExitStatus perform() {
    const Clock::time_point start = Clock::now();
    Status status = Status::Finished;
    std::optional<std::string> failure;
    try {
      load();
      status = run_script();
    } catch (const Error& error) {
      failure = error.what();
    }
    failure = job_->conclude(failure);
    if (!is_first_) {
      if (!failure && !command_.variables_file.empty()) attempt([&] { session_->save_variables({}); });
      return ExitStatus::Success;
    }
    // A failed run is drawn too, as that often shows what went wrong. Its message comes last, to be seen.
    bool succeeded = session_ && attempt([&] { draw(); }) && !failure;
    if (!failure) {
      explain(status);
      succeeded = save() && succeeded;
    } else {
      terminal_.tell(*failure);
    }
    if (command_.statistics && session_)
      terminal_.tell(describe(session_->statistics(), job_->size(), Clock::now() - start));
    if (!succeeded) return ExitStatus::Fault;
    return status == Status::Paused ? ExitStatus::Interrupted : ExitStatus::Success;
  }

  template <class Action>
  bool attempt(Action action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      last_failure_ = error.what();
      if (is_first_) terminal_.tell(error.what());
      return false;
    }
  }

  void load() {
    const std::array files = {command_.variables_file, command_.plot_file, command_.report_file};
    for (const std::string& file : files) {
      if (!file.empty() && is_first_) check_writable(file);
    }
    Options options = command_.options;
    options.job = &*job_;
    options.figures = draws_ || !command_.plot_file.empty() || !command_.report_file.empty();
    options.record_unlisted =
        options.columns.empty() && (!options.csv.empty() || !command_.plot_file.empty());
    options.callbacks = terminal_.callbacks(command_.allow_shell);
    if (command_.shows_ir && is_first_) {
      options.callbacks.show_ir = [](std::string_view stage, std::string_view text) {
        fmt::print(stderr, "--- {} ---\n{}", stage, text);
      };
    }
    steering_.attach(options);
    session_ = Session::load(command_.program, std::move(options));
    for (const std::string& file : files) {
      if (!file.empty()) session_->check_spares_program(file);
    }
  }

  Status run_script() {
    // A pause would have to find all ranks at one place, so Ctrl-C ends them instead.
    const auto drive = [&](Status (Session::*start)()) {
      return job_->size() > 1 ? std::invoke(start, *session_) : steering_.drive(*session_, start);
    };
    Status status = drive(&Session::run);
    for (int left = command_.go; left > 0 && status == Status::Stopped; --left) status = drive(&Session::go);
    return status;
  }

  void draw() {
    if (draws_) {
      for (const Figure& figure : session_->figures()) terminal_.draw(figure);
    }
    terminal_.flush();
    const std::size_t omitted = session_->omitted_figures();
    if (omitted > 0) {
      terminal_.tell(
          fmt::format("note: only the first and last plots are kept, leaving out {}; "
                      "'display 2' draws runs together",
                      omitted));
    }
  }

  void explain(Status status) {
    if (status == Status::Stopped && session_->can_go()) {
      terminal_.tell(fmt::format("{}: note: the program ended at this STOP; --go {} continues past it",
                                 session_->position(), command_.go + 1L));
    } else if (status == Status::Paused) {
      terminal_.tell(fmt::format("{}: note: interrupted at t = {:g}; the results go only this far",
                                 session_->position(), session_->get("t")));
    }
  }

  /// One file's failure does not cost the others.
  bool save() {
    bool saved = attempt([&] { session_->close_files(); });
    for (const auto& [file, write] : {std::pair{&command_.variables_file, &Session::save_variables},
                                      std::pair{&command_.report_file, &Session::save_report},
                                      std::pair{&command_.plot_file, &Session::save_plot}}) {
      const auto write_file = std::bind_front(write, &*session_, *file);
      if (!file->empty() && !attempt(write_file)) saved = false;
    }
    return saved;
  }

  const RunCommand& command_;
  Terminal terminal_;
  Steering steering_{terminal_};
  bool draws_;
  bool is_first_ = Job::is_first_rank();
  std::optional<Job> job_;
  std::optional<std::string> last_failure_;
  std::optional<Session> session_;
};

}  // namespace

void RunCommand::operator()() const {
  Run run(*this);
  // Destroying the session would wait for a compile in the background that nobody needs any more.
  std::_Exit(static_cast<int>(run()));
}

}  // namespace orrery::cli
