// libSBML is under the LGPL, and slow to load, so it stays behind this one function.

#include <mutex>
#include <type_traits>

#include "document.hpp"

extern "C" [[gnu::visibility("default")]] void orrery_read_sbml(
    const std::string& xml, const std::string& path, const orrery::sbml::Opener& open,
    std::variant<orrery::sbml::Description, orrery::sbml::Refusal>& result) {
  using namespace orrery::sbml;
  static std::mutex registries;  // libSBML's are global
  const std::scoped_lock lock(registries);
  try {
    const std::unique_ptr<SBMLDocument> document = parse(xml);
    if (document->isPackageEnabled("comp")) flatten(*document, path, open);
    result = describe(*document->getModel());
  } catch (const Refusal& refusal) {
    result = refusal;
  } catch (const std::exception& fault) {
    result = Refusal{{}, std::string("libSBML cannot read this file: ") + fault.what()};
  }
}

static_assert(std::is_same_v<decltype(orrery_read_sbml), orrery::sbml::Read>);
