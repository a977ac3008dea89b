#include "instances.hpp"

#include <sbml/packages/comp/sbml/Submodel.h>

#include <functional>
#include <map>

namespace orrery::sbml {
namespace {

/// Ends a local id, with a number. It has to be valid in an id.
constexpr const char* kMark = "__orrery_local_";
/// Holds a local parameter, and the id that it hides. That counts instead if the parameter is deleted.
constexpr const char* kEither = "$either";
/// Holds the argument of `rateOf`, and a `delay` of 1, which libSBML turns into the submodel's unit of time.
constexpr const char* kRate = "$rate";
/// Stands for the formula of a kinetic law that has none, as libSBML would crash on that.
constexpr const char* kAbsent = "$absent";

ASTNode node(ASTNodeType_t type, const std::string& name, std::initializer_list<ASTNode> children = {}) {
  ASTNode result(type);
  if (!name.empty()) result.setName(name.c_str());
  for (const ASTNode& child : children) result.addChild(child.deepCopy());
  return result;
}

std::string name_of(const ASTNode& part, ASTNodeType_t type = AST_NAME) {
  return part.getType() == type && part.getName() != nullptr ? part.getName() : "";
}

std::string unmarked(const std::string& id) { return id.substr(0, id.rfind(kMark)); }

/// The innermost parts come first.
void rewrite(ASTNode& part, const std::function<void(ASTNode&)>& change) {
  for (unsigned i = 0; i < part.getNumChildren(); ++i) rewrite(*part.getChild(i), change);
  change(part);
}

void rewrite(SBase& holder, const std::function<void(ASTNode&)>& change) {
  // In place, since `setMath` would pass over a formula with a fault, which is to be reported later.
  if (const ASTNode* math = holder.getMath()) rewrite(*const_cast<ASTNode*>(math), change);
}

void for_each_element(Model& model, const std::function<void(SBase&)>& action) {
  const std::unique_ptr<List> elements(model.getAllElements());
  while (elements->getSize() > 0) action(*static_cast<SBase*>(elements->remove(0)));
}

/// Each model's factor is for its own species alone.
void hand_down_conversion_factor(Model& model) {
  for (unsigned i = 0; i < model.getNumSpecies() && model.isSetConversionFactor(); ++i) {
    ::Species& species = *model.getSpecies(i);
    if (!species.isSetConversionFactor()) species.setConversionFactor(model.getConversionFactor());
  }
  model.unsetConversionFactor();
}

bool has_time_factor(const Model& instance) {
  for (const SBase* outer = &instance; outer != nullptr; outer = outer->getParentSBMLObject()) {
    const auto* submodel = dynamic_cast<const Submodel*>(outer);
    if (submodel != nullptr && submodel->isSetTimeConversionFactor()) return true;
  }
  return false;
}

void protect_rate(ASTNode& part) {
  if (part.getType() != AST_FUNCTION_RATE_OF || part.getNumChildren() != 1) return;
  if (part.getChild(0)->getType() != AST_NAME) return;
  ASTNode one;
  one.setValue(1.0);
  part = node(AST_FUNCTION, kRate, {*part.getChild(0), node(AST_FUNCTION_DELAY, "", {one, one})});
}

/// A replacement leaves x/factor in place of x, and such a factor is constant.
ASTNode rate_of(const ASTNode& x) {
  return x.getType() == AST_DIVIDE ? node(AST_DIVIDE, "", {rate_of(*x.getChild(0)), *x.getChild(1)})
                                   : node(AST_FUNCTION_RATE_OF, "", {x});
}

void restore_rate(ASTNode& part) {
  if (name_of(part, AST_FUNCTION) == kRate)
    part = node(AST_TIMES, "", {rate_of(*part.getChild(0)), *part.getChild(1)->getChild(1)});
}

void restore_law(KineticLaw& law, const Model& flat) {
  rewrite(law, [&](ASTNode& part) {
    if (name_of(part, AST_FUNCTION) != kEither) return;
    const std::string id = name_of(*part.getChild(0));
    const bool is_deleted =
        id != unmarked(id) && law.getLocalParameter(id) == nullptr && flat.getParameter(id) == nullptr;
    part = ASTNode(*part.getChild(is_deleted ? 1 : 0));
  });
  std::multimap<std::string, ASTNode*> uses;
  rewrite(law, [&](ASTNode& part) { uses.emplace(name_of(part), &part); });
  for (unsigned i = 0; i < law.getNumLocalParameters(); ++i) {
    LocalParameter& local = *law.getLocalParameter(i);
    std::string id = unmarked(local.getId());
    if (id == local.getId()) continue;
    while (uses.contains(id) || law.getLocalParameter(id) != nullptr) id += "_local";
    for (auto [use, end] = uses.equal_range(local.getId()); use != end; ++use)
      use->second->setName(id.c_str());
    local.setId(id);
  }
  if (uses.contains(kAbsent)) law.setMath(nullptr);
}

}  // namespace

Instances::Instances(Model& main) {
  hand_down_conversion_factor(main);
  Submodel::addProcessingCallback(on_instance, this);
}

Instances::~Instances() { Submodel::removeProcessingCallback(on_instance); }

void Instances::check() const {
  if (refusal_) throw Refusal(*refusal_);
}

int Instances::on_instance(Model* instance, SBMLErrorLog* /*log*/, void* self) {
  static_cast<Instances*>(self)->protect(*instance);
  return LIBSBML_OPERATION_SUCCESS;
}

std::string Instances::marked(const std::string& id) { return id + kMark + std::to_string(++marks_); }

void Instances::protect(Model& instance) {
  hand_down_conversion_factor(instance);
  const bool has_own_time = has_time_factor(instance);
  for_each_element(instance, [&](SBase& element) {
    if (auto* function = dynamic_cast<FunctionDefinition*>(&element)) return protect(*function, has_own_time);
    rewrite(element, protect_rate);
    if (auto* law = dynamic_cast<KineticLaw*>(&element)) protect(*law);
  });
}

void Instances::protect(FunctionDefinition& function, bool has_own_time) {
  std::map<std::string, std::string> arguments;
  for (unsigned i = 0; i < function.getNumArguments(); ++i) {
    if (const std::string id = name_of(*function.getArgument(i)); !id.empty()) arguments[id] = marked(id);
  }
  bool is_timed = stands_for_rate(function);
  rewrite(function, [&](ASTNode& part) {
    if (const auto found = arguments.find(name_of(part)); found != arguments.end())
      part.setName(found->second.c_str());
    const ASTNodeType_t type = part.getType();
    is_timed =
        is_timed || type == AST_NAME_TIME || type == AST_FUNCTION_DELAY || type == AST_FUNCTION_RATE_OF;
  });
  if (!is_timed || !has_own_time) return;
  refusal_ = Refusal{place_of(function),
                     "the function '" + function.getId() +
                         "' uses time, delay or rateOf, which is not supported under a timeConversionFactor",
                     "write it out where it is called"};
}

void Instances::protect(KineticLaw& law) {
  std::map<std::string, std::string> locals;
  for (unsigned i = 0; i < law.getNumLocalParameters(); ++i) {
    LocalParameter& local = *law.getLocalParameter(i);
    const std::string id = local.getId();
    local.setId(locals[id] = marked(id));
  }
  rewrite(law, [&](ASTNode& part) {
    if (const auto found = locals.find(name_of(part)); found != locals.end())
      part = node(AST_FUNCTION, kEither, {node(AST_NAME, found->second), part});
  });
  if (const ASTNode absent = node(AST_NAME, kAbsent); !law.isSetMath()) law.setMath(&absent);
}

void Instances::restore(Model& flat) {
  for_each_element(flat, [&](SBase& element) {
    if (auto* law = dynamic_cast<KineticLaw*>(&element)) restore_law(*law, flat);
    rewrite(element, restore_rate);
    if (element.getTypeCode() != SBML_FUNCTION_DEFINITION) return;
    rewrite(element, [](ASTNode& part) {
      if (const std::string id = name_of(part); id != unmarked(id)) part.setName(unmarked(id).c_str());
    });
  });
}

}  // namespace orrery::sbml
