// The `comp` package. libSBML does the flattening, but reaches other files only through the Opener.

#include <sbml/conversion/ConversionProperties.h>
#include <sbml/packages/comp/common/CompExtensionTypes.h>
#include <sbml/packages/comp/util/SBMLResolver.h>
#include <sbml/packages/comp/util/SBMLResolverRegistry.h>
#include <sbml/packages/comp/util/SBMLUri.h>

#include <charconv>
#include <filesystem>
#include <map>
#include <set>

#include "instances.hpp"

namespace orrery::sbml {
namespace {

namespace fs = std::filesystem;

/// The path in a URI, unless that names something other than a file of this machine.
std::optional<fs::path> local_path(const std::string& uri) {
  const std::string rest = uri.substr(uri.starts_with("file:///") ? 7 : (uri.starts_with("file:") ? 5 : 0));
  const bool has_scheme = rest.size() == uri.size() && rest.find(':') < rest.find('/');
  return has_scheme || rest.starts_with("//") ? std::nullopt : std::optional(fs::path(rest));
}

/// `source` as a path, if it is written in the file at `base`.
fs::path path_of(const std::string& source, const std::string& base) {
  return (local_path(base).value_or("").parent_path() / local_path(source).value_or("")).lexically_normal();
}

/// A URI with its escapes, such as %20, turned into what they stand for.
std::string unescaped(std::string uri) {
  for (std::size_t at = uri.find('%'); at < uri.size() && at + 2 < uri.size(); at = uri.find('%', at + 1)) {
    unsigned char code = 0;
    const char* digits = &uri[at + 1];
    if (std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2 && code != 0)
      uri.replace(at, 3, 1, static_cast<char>(code));
  }
  return uri;
}

void locate(SBMLDocument& document, const std::string& path) {
  document.setLocationURI("file:" + path);
  auto* comp = dynamic_cast<CompSBMLDocumentPlugin*>(document.getPlugin("comp"));
  for (unsigned i = 0; comp != nullptr && i < comp->getNumExternalModelDefinitions(); ++i) {
    ExternalModelDefinition& link = *comp->getExternalModelDefinition(i);
    link.setSource(unescaped(link.getSource()));
  }
}

std::string edition_of(const SBMLDocument& document) {
  return "Level " + std::to_string(document.getLevel()) + " Version " + std::to_string(document.getVersion());
}

/// The first document and all that it refers to, by their paths.
class Library {
 public:
  explicit Library(const Opener& open) : open_(open) {}

  /// How many elements the model has once it is flat. Reads the files on the way.
  double measure(SBMLDocument& document, const Model& model) {
    constexpr double kMostElements = 1e6;
    constexpr int kDeepest = 100;
    if (const auto known = sizes_.find(&model); known != sizes_.end()) return known->second;
    double size = 1 + model.getNumSpecies() + model.getNumParameters() + model.getNumReactions() +
                  model.getNumCompartments() + model.getNumRules() + model.getNumEvents();
    const auto* parts = dynamic_cast<const CompModelPlugin*>(model.getPlugin("comp"));
    for (unsigned i = 0; parts != nullptr && i < parts->getNumSubmodels(); ++i) {
      const Submodel& part = *parts->getSubmodel(i);
      if (++depth_ > kDeepest)
        throw Refusal{place_of(part),
                      "the submodel '" + part.getId() + "' contains itself, or nests too deeply"};
      size += measure(document, part.getModelRef(), place_of(part));
      --depth_;
      if (size > kMostElements) throw Refusal{place_of(part), "the submodels have over a million elements"};
    }
    return sizes_[&model] = size;
  }

  [[nodiscard]] const SBMLDocument* find(const fs::path& path) const {
    const auto found = documents_.find(path);
    return found != documents_.end() ? found->second.get() : nullptr;
  }

 private:
  double measure(SBMLDocument& document, const std::string& id, Place place) {
    if (id.empty() || id == document.getModel()->getId()) return measure(document, *document.getModel());
    auto* comp = dynamic_cast<CompSBMLDocumentPlugin*>(document.getPlugin("comp"));
    if (const Model* model = comp != nullptr ? comp->getModelDefinition(id) : nullptr)
      return measure(document, *model);
    const ExternalModelDefinition* link = comp != nullptr ? comp->getExternalModelDefinition(id) : nullptr;
    if (link == nullptr) throw Refusal{place, "there is no model '" + id + "'"};
    const std::string& source = link->getSource();
    try {
      if (!local_path(source))
        throw Refusal{
            {}, "nothing is fetched from a network", "save it beside this file, and name that copy"};
      if (!open_links_.insert(link).second) throw Refusal{{}, "it refers back to itself"};
      SBMLDocument& part = load(path_of(source, document.getLocationURI()));
      if (edition_of(part) != edition_of(document)) {
        throw Refusal{
            {},
            "a submodel of " + edition_of(part) + " is not supported in a model of " + edition_of(document),
            "convert one of the files"};
      }
      const double size = measure(part, link->getModelRef(), {});
      open_links_.erase(link);
      return size;
    } catch (const Refusal& inner) {
      const std::string line = inner.place.line > 0 ? ", line " + std::to_string(inner.place.line) : "";
      throw Refusal{place_of(*link), "in '" + source + "'" + line + ": " + inner.message, inner.hint};
    }
  }

  SBMLDocument& load(const fs::path& path) {
    std::unique_ptr<SBMLDocument>& document = documents_[path];
    if (document) return *document;
    const std::variant<std::string, Refusal> text = open_(path);
    if (const auto* refusal = std::get_if<Refusal>(&text)) throw Refusal(*refusal);
    document = parse(std::get<std::string>(text));
    locate(*document, path);
    return *document;
  }

  const Opener& open_;
  std::map<fs::path, std::unique_ptr<SBMLDocument>> documents_;
  std::map<const Model*, double> sizes_;
  std::set<const ExternalModelDefinition*> open_links_;
  int depth_ = 0;
};

class Resolver : public SBMLResolver {
 public:
  explicit Resolver(const Library& library) : library_(library) {}

  [[nodiscard]] SBMLResolver* clone() const override { return new Resolver(*this); }
  [[nodiscard]] SBMLDocument* resolve(const std::string& uri, const std::string& base) const override {
    const SBMLDocument* document = library_.find(path_of(uri, base));
    return document != nullptr ? document->clone() : nullptr;
  }
  [[nodiscard]] SBMLUri* resolveUri(const std::string& uri, const std::string& base) const override {
    return new SBMLUri("file:" + path_of(uri, base).string());
  }

 private:
  const Library& library_;
};

/// While it lives, libSBML has no resolver but this one. Others in the process may use its own.
class OnlyResolver {
 public:
  explicit OnlyResolver(const Resolver& resolver) {
    while (registry_.getNumResolvers() > 0) {
      others_.emplace_back(registry_.getResolverByIndex(0)->clone());
      registry_.removeResolver(0);
    }
    registry_.addResolver(&resolver);
  }
  OnlyResolver(const OnlyResolver&) = delete;
  OnlyResolver& operator=(const OnlyResolver&) = delete;
  ~OnlyResolver() {
    while (registry_.getNumResolvers() > 0) registry_.removeResolver(0);
    for (const auto& other : others_) registry_.addResolver(other.get());
  }

 private:
  SBMLResolverRegistry& registry_ = SBMLResolverRegistry::getInstance();
  std::vector<std::unique_ptr<SBMLResolver>> others_;
};

}  // namespace

void flatten(SBMLDocument& document, const std::string& path, const Opener& open) {
  locate(document, path);
  Library library(open);
  library.measure(document, *document.getModel());
  const OnlyResolver only{Resolver(library)};

  ConversionProperties options;
  options.addOption("flatten comp", true);
  // Validation would also reject faults of no consequence, such as those in units.
  options.addOption("performValidation", false);
  options.addOption("stripPackages", "layout,render,groups");
  document.getErrorLog()->clearLog();
  Instances instances(*document.getModel());
  const bool is_flat = document.convert(options) == LIBSBML_OPERATION_SUCCESS;
  instances.check();
  if (is_flat) return Instances::restore(*document.getModel());
  document.getErrorLog()->removeAll(CompModelFlatteningFailed);
  check_log(document);
  throw Refusal{place_of(document), "the submodels cannot be put together"};
}

}  // namespace orrery::sbml
