#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/observer.hpp"
#include "script/channels.hpp"
#include "script/host.hpp"
#include "script/output/last_run.hpp"
#include "script/output/selection.hpp"
#include "script/plots/graphics.hpp"
#include "script/runs/pace.hpp"

namespace orrery::script {

/// Routes a run's rows to figures, listings, the stash file and the history sink.
class Recorder : public runtime::Observer {
 public:
  /// What one `drun` statement decides.
  struct Caller {
    syntax::Location where;
    bool stash = true;
    std::function<int(const syntax::Expr&)> channel;  ///< Evaluates the number in `type #n`
    /// Unless it is 0, runs of the same occasion go to the same curves and history.
    std::uint64_t occasion = 0;
  };

  /// `epoch` is raised when the array of a `history` changes its size.
  Recorder(Host& host, Channels& channels, Graphics& graphics, const std::atomic<bool>& interrupted,
           Pace& pace, LastRun& last_run, std::uint64_t& epoch)
      : host_(host),
        channels_(channels),
        graphics_(graphics),
        interrupted_(interrupted),
        pace_(pace),
        last_run_(last_run),
        epoch_(epoch) {}

  /// Forgets all runs. `history` may be null.
  void restart(HistorySink* history) {
    history_ = history;
    paused_ = broken_off_ = false;
    routed_for_ = 0;
    stash_.reset();
  }
  /// Brackets each run. The stash file is replaced only by a run that reaches its end.
  void prepare(const Caller& caller) { caller_ = &caller; }
  void finish(bool paused) {
    paused_ = paused;
    if (!paused && stash_) commit_stash();
    if (last_run_.is_wanted() && last_run_.publish()) ++epoch_;
  }
  /// The next run starts new curves and a new history, even if the model carries on.
  void break_off() { broken_off_ = true; }

  void begin(const runtime::RunStart& run) override;
  void rows(std::span<const double> values) override;
  [[nodiscard]] bool is_drawing() const override { return graphics_.draws_histories(); }
  void peaks(std::size_t position, std::span<const runtime::Peak> peaks) override {
    graphics_.note(position, peaks);
  }
  void show(const model::Symbol& array, std::size_t columns) override { graphics_.show(array, columns); }
  std::vector<double> recover(std::size_t columns, std::size_t rows, syntax::Location where) override;
  void warn(syntax::Location where, const std::string& message) override { host_.warn(where, message); }
  bool proceed(double time, double fraction_done) override;
  [[nodiscard]] bool is_interrupted() const override { return interrupted_.load(std::memory_order_relaxed); }
  [[nodiscard]] double stretch() const override { return pace_.stretch(); }

  Selection selection;

 private:
  using Positions = std::vector<std::size_t>;

  struct Listing {
    Positions positions;
    io::AtomicFile* file = nullptr;  ///< Null for the host's output
    bool bare = false;
  };

  void route(runtime::RunStart run, bool resumed);
  void commit_stash();
  void begin_listing(const runtime::OutputList& list, bool continued, bool resumed);
  void begin_history(const runtime::RunStart& run);
  void list(const Listing& listing, std::span<const double> values);
  void send(const Listing& listing, std::string_view text);
  std::span<const double> select(const double* row, const Positions& positions);

  Host& host_;
  Channels& channels_;
  Graphics& graphics_;
  HistorySink* history_ = nullptr;
  const std::atomic<bool>& interrupted_;
  Pace& pace_;
  LastRun& last_run_;
  std::uint64_t& epoch_;

  const Caller* caller_ = nullptr;
  bool paused_ = false;
  bool broken_off_ = false;
  std::uint64_t routed_for_ = 0;  ///< An occasion
  std::size_t width_ = 1;
  double span_ = 0;
  std::vector<Listing> listings_;
  Positions recorded_;
  Positions stashed_;
  std::optional<io::AtomicFile> stash_;
  std::vector<double> selected_;
};

}  // namespace orrery::script
