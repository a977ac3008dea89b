#pragma once

#include <map>
#include <memory>

#include "api/host.hpp"
#include "api/imports.hpp"
#include "api/samples.hpp"
#include "orrery/session.hpp"
#include "plot/figure.hpp"
#include "script/interpreter.hpp"

namespace orrery {

namespace api {

/// The script, and all that it produces.
struct Experiment {
  Experiment(const syntax::Source& source, const Options& options);
  void restart(const Options& options);

  std::shared_ptr<ranks::Ranks> ranks;
  CallbackHost host;
  Samples samples;
  plot::Document document;
  script::Interpreter interpreter;
  bool is_stepping = false;        ///< The script has begun, so a step need not ask
  bool has_other_options = false;  ///< Than the interpreter's, besides the parameters' values
  /// Copies of replicated subvectors, as they were last asked for.
  std::map<std::string, std::vector<double>> without_gaps;
};

}  // namespace api

struct Session::State {
  State(syntax::Source program, Options chosen);

  syntax::Source source;
  api::RenamedIds renamed;
  Options options;
  std::unique_ptr<api::Experiment> experiment;
  bool tracing = false;
  bool fresh = true;  ///< Whether `run` may use the experiment as it is
};

}  // namespace orrery
