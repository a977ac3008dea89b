#include "orrery/blocks.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "api/errors.hpp"
#include "api/state.hpp"
#include "api/tuning.hpp"
#include "blocks/library.hpp"
#include "diagram/pictures.hpp"
#include "diagram/protocol.hpp"
#include "exchange/cpp_class.hpp"
#include "exchange/fmu.hpp"
#include "exchange/temporary_folder.hpp"
#include "frontend/open_ports.hpp"
#include "script/interpreter.hpp"

namespace orrery {
namespace {

/// The files that the script writes go to a temporary folder, from which it can read them back.
class SilentHost : public script::Host {
 public:
  void print(std::string_view /*text*/) override {}
  void warn(syntax::Location /*where*/, const std::string& /*message*/) override {}
  std::filesystem::path resolve(const std::filesystem::path& path, Access access,
                                syntax::Location /*where*/) override {
    const std::filesystem::path name = path.lexically_normal();
    if (access == Access::Write && !stand_ins_.contains(name)) {
      if (!folder_) folder_.emplace();
      stand_ins_.emplace(name,
                         folder_->path / (std::to_string(stand_ins_.size()) + name.extension().string()));
    }
    const auto stand_in = stand_ins_.find(name);
    return stand_in != stand_ins_.end() ? stand_in->second : path;
  }

  std::optional<int> shell(const std::string& /*line*/, const std::filesystem::path& /*folder*/) override {
    return skips_shell ? std::optional(0) : std::nullopt;
  }

  void forget_files() {
    stand_ins_.clear();
    folder_.reset();
  }

  bool skips_shell = false;  ///< Rather than refuse it, since what follows a `drun` is mostly for its results

 private:
  std::optional<exchange::TemporaryFolder> folder_;
  std::map<std::filesystem::path, std::filesystem::path> stand_ins_;
};

/// Those that take an array, or the size of one, are exported within a block that supplies it.
bool takes_numbers(const syntax::Block& block) {
  return std::ranges::none_of(block.inputs, [](const std::string& input) {
    return input == "den" || input == "A" || input == "count";
  });
}

/// Defines those that the script has yet to reach, and returns the names of all.
std::vector<std::string> define_all_blocks(script::Interpreter& interpreter) {
  std::vector<std::string> names;
  for (const syntax::Command& command : interpreter.program().script) {
    const auto* block = command.as<syntax::Block>();
    if (block == nullptr) continue;
    interpreter.workspace().blocks.try_emplace(block->name, block);
    names.push_back(block->name);
  }
  return names;
}

/// Does that for as long as it lives.
class AllBlocks {
 public:
  explicit AllBlocks(script::Interpreter& interpreter)
      : workspace_(interpreter.workspace()), before_(workspace_.blocks) {
    define_all_blocks(interpreter);
  }
  AllBlocks(const AllBlocks&) = delete;
  AllBlocks& operator=(const AllBlocks&) = delete;
  ~AllBlocks() { workspace_.blocks = std::move(before_); }

 private:
  frontend::Workspace& workspace_;
  decltype(frontend::Workspace::blocks) before_;
};

/// The program's definition, or else the library's.
const syntax::Block& find_block(const std::string& name, script::Interpreter& interpreter) {
  std::vector<std::string> known;
  for (const auto& [own, block] : interpreter.workspace().blocks) {
    if (own == name) return *block;
    known.push_back(own);
  }
  for (const syntax::Block* block : blocks::library_blocks()) {
    if (block->name == name) return *block;
    known.push_back(block->name);
  }
  api::fail("there is no block '" + name + "'", syntax::suggest(name, known));
}

}  // namespace

struct Blocks::State {
  State(syntax::Source source, const std::map<std::string, double>& parameters)
      : origin(std::filesystem::path(source.name).filename()),
        options{.overrides = parameters, .stops_at_drun = 0},
        interpreter(syntax::parse_program(std::move(source)), host, options) {
    run_script();
    first_time.assign(interpreter.workspace()[model::kTime]);
    first_step.assign(interpreter.workspace()[model::kStep]);
  }

  void run_script() {
    interpreter.run();
    names = define_all_blocks(interpreter);
  }

  /// Runs the script again, past its last `minimize`. That may take long, and a diagram does not need it.
  void tune() {
    options.stops_at_drun = api::end_of_tuning(interpreter.program());
    if (is_tuned || options.stops_at_drun == 0) return;
    interpreter.restart(options);
    host.forget_files();
    host.skips_shell = true;
    run_script();
    interpreter.workspace()[model::kTime].assign(first_time);
    interpreter.workspace()[model::kStep].assign(first_step);
    is_tuned = true;
  }

  const syntax::Block& find(const std::string& name) {
    if (name.empty() && names.empty())
      api::fail("there is no BLOCK in " + origin, "define one, or name one of the library");
    return find_block(name.empty() ? names.back() : name, interpreter);
  }

  const syntax::Block& find_finished(const std::string& name) {
    const syntax::Block& block = find(name);
    frontend::refuse_open_ports(block, interpreter.workspace());
    return block;
  }

  std::string origin;
  SilentHost host;
  script::Options options;
  script::Interpreter interpreter;
  std::vector<std::string> names;
  // t and DT at the first `drun`, since runs move them on.
  model::Symbol first_time;
  model::Symbol first_step;
  bool is_tuned = false;
};

Blocks Blocks::load(const std::filesystem::path& file, const std::map<std::string, double>& parameters) {
  return api::with_public_errors(
      [&] { return Blocks(std::make_unique<State>(syntax::read_source(file), parameters)); });
}

Blocks::Blocks()
    : Blocks(std::make_unique<State>(syntax::Source{"Orrery's library"}, std::map<std::string, double>())) {}
Blocks::Blocks(std::unique_ptr<State> state) : state_(std::move(state)) {}
Blocks::Blocks(Blocks&&) noexcept = default;
Blocks& Blocks::operator=(Blocks&&) noexcept = default;
Blocks::~Blocks() = default;

std::vector<std::string> Blocks::names() const { return state_->names; }

std::string Blocks::diagram(const std::string& name, const std::string& format) const {
  if (format != "svg" && format != "png" && format != "pdf" && format != "dot") {
    api::fail("'" + format + "' is not a format for diagrams", "use svg, png, pdf or dot");
  }
  return api::with_public_errors([&] {
    const diagram::Catalogue catalogue(state_->interpreter.program());
    const bool has_only_segments = name.empty() && state_->names.empty() && !catalogue.sheets().empty();
    const std::string sheet =
        has_only_segments ? catalogue.sheets()[0] : (name.empty() ? state_->find(name).name : name);
    return diagram::picture_of(catalogue, sheet, state_->interpreter.workspace(), format);
  });
}

std::string Session::diagram(const std::string& block) const {
  script::Interpreter& interpreter = state_->experiment->interpreter;
  return api::with_public_errors([&] {
    // It may call blocks that the script has yet to reach.
    const AllBlocks defined(interpreter);
    return diagram::picture_of(diagram::Catalogue(interpreter.program()), block, interpreter.workspace(),
                               "svg");
  });
}

std::vector<ReportPart> Session::diagrams() const {
  constexpr std::size_t kMostDiagrams = 30;
  std::vector<ReportPart> parts;
  std::set<std::string> names;
  for (const syntax::Command& command : state_->experiment->interpreter.program().script) {
    const auto* block = command.as<syntax::Block>();
    if (block == nullptr || !names.insert(block->name).second || names.size() > kMostDiagrams) continue;
    if (parts.empty()) parts.push_back({ReportPart::Kind::Heading, "Diagrams"});
    try {
      parts.push_back({ReportPart::Kind::Diagram, diagram(block->name)});
    } catch (const Error& error) {
      parts.push_back({ReportPart::Kind::Prose, block->name + " is not drawn: " + error.message});
    }
  }
  if (names.size() > kMostDiagrams)
    parts.push_back({ReportPart::Kind::Omission, std::to_string(names.size() - kMostDiagrams)});
  return parts;
}

std::string Session::serve_diagram(const std::string& request) const {
  script::Interpreter& interpreter = state_->experiment->interpreter;
  return api::with_public_errors([&] {
    const AllBlocks defined(interpreter);
    return diagram::serve(request, interpreter.program(), interpreter.workspace());
  });
}

std::string Blocks::cpp(const std::vector<std::string>& names) const {
  return api::with_public_errors([&] {
    state_->tune();
    std::vector<exchange::CppClass> classes;
    for (const std::string& name : names) {
      exchange::CppClass next =
          exchange::to_cpp_class(state_->find_finished(name), state_->interpreter.workspace());
      if (std::ranges::count(classes, next.name, &exchange::CppClass::name) == 0)
        classes.push_back(std::move(next));
    }
    return exchange::to_header(classes, state_->origin);
  });
}

std::string Blocks::library_cpp() {
  std::vector<std::string> names;
  for (const syntax::Block* block : blocks::library_blocks()) {
    if (takes_numbers(*block)) names.push_back(block->name);
  }
  return Blocks().cpp(names);
}

std::string Blocks::fmu(const std::string& name) const {
  return api::with_public_errors([&] {
    state_->tune();
    return exchange::to_fmu(state_->find_finished(name), state_->interpreter.workspace(), state_->origin);
  });
}

}  // namespace orrery
