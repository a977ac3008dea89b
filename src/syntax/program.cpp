#include "syntax/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <set>
#include <system_error>
#include <utility>

#include "syntax/grammar.hpp"
#include "syntax/leading_numbers.hpp"
#include "syntax/limits.hpp"
#include "syntax/short_ifs.hpp"

namespace orrery::syntax {
namespace {

using Kind = Token::Kind;

Error too_large(Location where, const std::string& name) {
  return {where, fmt::format("'{}' takes the program past {} MB", name, limits::kProgramBytes >> 20U),
          "keep data in a file of its own, and read it with TABLE or `input`"};
}

/// With old Macintosh line ends, a first comment would hide the whole program.
Source with_line_feeds(Source source) {
  if (source.text.find('\n') == std::string::npos) std::ranges::replace(source.text, '\r', '\n');
  return source;
}

/// Turns a program's files into one run of tokens, without line numbers and `include` lines.
class Reader {
 public:
  Reader(Program& program, const PathFilter& filter, const StandIn& stand_in)
      : program_(program), filter_(filter), stand_in_(stand_in) {}

  void read(Source text, Location where = {}, int depth = 0) {
    bytes_ += text.text.size();
    if (bytes_ > limits::kProgramBytes) throw too_large(where, text.name);
    const Source& source = *program_.sources.emplace_back(std::make_unique<Source>(std::move(text)));
    const std::vector<Token> scanned =
        with_short_ifs_completed(with_leading_numbers_kept(lexer_.scan(source)));
    double number = 200;
    for (auto first = scanned.begin(); first != scanned.end();) {
      const auto last =
          std::find_if(first, scanned.end(), [](const Token& t) { return t.kind == Kind::LineEnd; });
      number = first->kind == Kind::Number ? (first++)->number : number + 10;
      if (depth == 0) program_.lines.push_back({number, first->where, tokens.size()});
      if (first->text == "include" && first[1].kind == Kind::String) {
        include(first[1], depth);
        first += 2;
      }
      // DESIRE's editor ends a saved file with commands to itself, each after a slash.
      if (first->text != "/") tokens.insert(tokens.end(), first, last + 1);
      first = last + 1;
    }
  }

  std::vector<Token> tokens;

 private:
  void include(const Token& name, int depth) {
    if (depth == limits::kIncludeDepth) {
      throw Error(name.where, fmt::format("files are included more than {} deep", limits::kIncludeDepth),
                  "check that no file includes itself");
    }
    if (program_.sources.size() > limits::kIncludes)
      throw Error(name.where,
                  fmt::format("the program includes files more than {} times", limits::kIncludes));
    const auto path = std::filesystem::path(name.where.source->name).parent_path() / name.unquoted();
    if (std::optional<std::string> text = stand_in_ ? stand_in_(path) : std::nullopt)
      return read(with_line_feeds({path.string(), std::move(*text)}), name.where, depth + 1);
    read(read_source(filter_ ? filter_(path, name.where) : path, name.where), name.where, depth + 1);
  }

  Program& program_;
  const PathFilter& filter_;
  const StandIn& stand_in_;
  Lexer lexer_;
  std::size_t bytes_ = 0;
};

/// Parses up to `DYNAMIC` or, in a program that omits it, the label of a segment that is run.
/// On entry each of the program's lines holds the position of its first token.
void parse_script(Parser& parser, Program& program, bool has_dynamic) {
  std::set<std::string, std::less<>> segment_labels;
  auto line = program.lines.begin();
  for (;;) {
    const bool more = parser.next_statement();
    for (; line != program.lines.end() && line->command <= parser.position(); ++line) {
      line->command = program.script.size();
    }
    if (!more || parser.at_keyword("DYNAMIC")) break;
    if (!has_dynamic && parser.at("label") && segment_labels.contains(parser.peek(1).text)) break;
    const Command& parsed = program.script.emplace_back(parse_command(parser));
    if (const auto* run = parsed.as<command::Run>()) segment_labels.insert(run->label);
    if (const auto* analysis = parsed.as<command::Analysis>()) segment_labels.insert(analysis->label);
  }
  program.lines.erase(line, program.lines.end());
}

void parse_segments(Parser& parser, Program& program) {
  const auto at_label = [&] { return parser.at("label") && parser.at(Kind::Name, 1) && parser.at_end(2); };
  parser.admits_open_ports = true;
  bool in_notes = false;  // After STOP or a fault, nothing runs until the next label
  while (parser.next_statement()) {
    if (at_label() || program.segments.empty()) {
      const bool labelled = at_label();
      program.segments.push_back({parser.take().where, labelled ? parser.word() : ""});
      in_notes = false;
    } else if (in_notes || parser.at_keyword("STOP")) {
      parser.skip_line();
      in_notes = true;
    } else {
      const Statement& parsed = program.segments.back().body.emplace_back(parse_statement(parser));
      in_notes = std::holds_alternative<Invalid>(parsed.node);
    }
  }
}

void throw_first_fault(const std::vector<Statement>& body) {
  for (const Statement& statement : body) {
    if (const auto* invalid = std::get_if<Invalid>(&statement.node)) throw Error(invalid->error);
    if (const auto* inner = body_of(statement)) throw_first_fault(*inner);
  }
}

/// Looks at the script up to its first STOP, and at the segments which that part runs.
void throw_first_fault(const Program& program) {
  std::set<std::string_view> used;
  for (const Command& next : program.script) {
    if (next.as<command::Stop>() != nullptr) break;
    if (const auto* invalid = next.as<Invalid>()) throw Error(invalid->error);
    if (const auto* block = next.as<Block>()) throw_first_fault(block->body);
    if (const auto* submodel = next.as<Submodel>()) throw_first_fault(submodel->body);
    if (const auto* replicate = next.as<command::Replicate>()) throw_first_fault(replicate->body);
    if (const auto* run = next.as<command::Run>()) used.insert(run->label);
    if (const auto* analysis = next.as<command::Analysis>()) used.insert(analysis->label);
  }
  for (const Segment& segment : program.segments) {
    if (used.erase(segment.label) > 0) throw_first_fault(segment.body);
  }
}

}  // namespace

const Segment* Program::segment(std::string_view label) const {
  const auto found = std::ranges::find(segments, label, &Segment::label);
  return found != segments.end() ? &*found : nullptr;
}

Source read_source(const std::filesystem::path& path, Location where) {
  Source source{path.string()};
  const auto unreadable = [&] {
    return Error(where,
                 fmt::format("cannot read '{}': {}", source.name, std::generic_category().message(errno)));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw unreadable();
  std::array<char, 4096> chunk{};
  while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (source.text.append(chunk.data(), size).size() > limits::kProgramBytes)
      throw too_large(where, source.name);
  }
  if (std::ferror(file.get()) != 0) throw unreadable();
  return with_line_feeds(std::move(source));
}

Program parse_program(Source source, const PathFilter& filter, const StandIn& stand_in) {
  Program program;
  Reader reader(program, filter, stand_in);
  reader.read(std::move(source));
  const bool has_dynamic = std::ranges::count(reader.tokens, "DYNAMIC", &Token::text) > 0;
  Parser parser(std::move(reader.tokens));
  parse_script(parser, program, has_dynamic);
  parse_segments(parser, program);
  // A line that does not parse unbalances the structures around it, so it is reported first.
  throw_first_fault(program);
  link_structures(program.script);
  throw_first_fault(program);
  return program;
}

Expr parse_expression(const Source& source) {
  Lexer lexer;
  Parser parser(lexer.scan(source));
  Expr expr = parser.expression();
  parser.expect_end();
  if (parser.next_statement()) parser.fail("a single expression");
  return expr;
}

std::vector<Keyword> keywords() {
  using enum Keyword::Context;
  std::vector<Keyword> all = {{"DYNAMIC", "DYNAMIC", Script},
                              {"include", "include 'FILE'", Script},
                              {"include", "include 'FILE'", Segment},
                              {"label", "label NAME", Segment},
                              {"d/dt", "d/dt NAME = EXPRESSION", Segment},
                              {"STOP", "STOP", Segment}};
  for (const auto& production : script_grammar()) all.push_back({production.word, production.form, Script});
  for (const auto& production : segment_grammar()) all.push_back({production.word, production.form, Segment});
  return all;
}

Error unknown_statement(Parser& parser, Keyword::Context context) {
  const Token& first = parser.peek();
  if (first.kind != Kind::Name) parser.fail("a statement");
  // As textbooks write a derivative: dx/dt, or x'.
  const bool is_quotient =
      first.text.size() > 1 && first.text[0] == 'd' && parser.at("/", 1) && parser.at("dt", 2);
  if (is_quotient || parser.peek(1).text.starts_with("' =") || parser.peek(1).text.starts_with("'=")) {
    return {first.where, "a derivative is written with `d/dt` in front",
            fmt::format("write `d/dt {} = ...`{}", first.text.substr(is_quotient ? 1 : 0),
                        context == Keyword::Context::Script ? ", below `DYNAMIC`" : "")};
  }
  if (parser.at(Kind::Stray, 1)) return explain_stray(parser.peek(1));
  const std::string_view word =
      parser.at("d") && parser.at("/", 1) && parser.at("dt", 2) ? "d/dt" : first.text;
  std::vector<std::string> known;
  bool elsewhere = false;
  for (const Keyword& keyword : keywords()) {
    if (keyword.context == context) known.emplace_back(keyword.word);
    elsewhere |= keyword.context != context && keyword.word == word;
  }
  if (elsewhere && context == Keyword::Context::Script) {
    return {first.where, fmt::format("`{}` belongs in a DYNAMIC segment", word),
            "put `DYNAMIC` on a line above it"};
  }
  if (elsewhere) {
    return {first.where, fmt::format("`{}` belongs in the script, not among equations", word),
            "move it above `DYNAMIC`, and check that each section has exactly one `end`"};
  }
  const std::string hint = suggest(word, known);
  return {first.where, fmt::format("'{}' is no statement", word),
          hint.empty() ? "an assignment needs `=`, and a comment starts with `-- `" : hint};
}

}  // namespace orrery::syntax
