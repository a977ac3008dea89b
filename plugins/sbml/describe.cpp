// libSBML's model as a Description. This is where the levels of SBML come to look alike.

#include <algorithm>
#include <map>

#include "document.hpp"

namespace orrery::sbml {
namespace {

template <class Item, class Action>
void for_each(const ListOf* list, Action action) {
  for (unsigned i = 0; i < list->size(); ++i) action(dynamic_cast<const Item&>(*list->get(i)));
}

std::optional<double> value_if(bool is_set, double value) {
  return is_set ? std::optional(value) : std::nullopt;
}

Element element_of(const SBase& element) { return {place_of(element), element.getId(), element.getName()}; }

template <class Holder>
std::optional<Math> math_in(const Holder* holder) {
  if (holder == nullptr) return std::nullopt;
  if constexpr (requires { holder->getFormula(); }) {
    if (holder->getLevel() == 1) return math_of(holder->getFormula(), *holder);
  }
  if (holder->getMath() == nullptr) return std::nullopt;
  return math_of(*holder->getMath(), place_of(*holder));
}

template <class Holder>
void add_assignment(std::vector<Assignment>& list, const std::string& target, const Holder& holder) {
  if (std::optional<Math> value = math_in(&holder)) list.push_back({target, std::move(*value)});
}

std::string text_in(const XMLNode& node) {
  std::string text = node.getCharacters();
  for (unsigned i = 0; i < node.getNumChildren(); ++i) text += ' ' + text_in(node.getChild(i));
  return text;
}

/// What a function stands for by the conventions of sbml.org/annotations, if it has one of that kind.
std::string annotated_as(const FunctionDefinition& function, const std::string& kind) {
  const XMLNode* annotation = function.getAnnotation();
  return annotation != nullptr && annotation->hasChild(kind)
             ? annotation->getChild(kind).getAttrValue("definition")
             : "";
}

Function function_of(const FunctionDefinition& definition) {
  Function function{element_of(definition)};
  for (unsigned i = 0; i < definition.getNumArguments(); ++i) {
    const char* name = definition.getArgument(i)->getName();
    function.arguments.emplace_back(name != nullptr ? name : "");
  }
  if (definition.getBody() != nullptr) function.body = math_of(*definition.getBody(), function.place);
  // In these two cases the body is a mere stand-in, for tools that do not know the convention.
  if (stands_for_rate(definition)) {
    function.body = {Math::Kind::Operator, function.place, "rateOf"};
    function.body->operands.push_back({Math::Kind::Id, function.place, function.arguments[0]});
  } else if (const std::string law = annotated_as(definition, "distribution"); !law.empty()) {
    function.body = {Math::Kind::Operator, function.place, law};
  }
  return function;
}

Event event_of(const ::Event& event, Math trigger) {
  const bool has_choices = event.getLevel() >= 3;
  Event result{element_of(event),
               std::move(trigger),
               !has_choices || event.getTrigger()->getInitialValue(),
               !has_choices || event.getTrigger()->getPersistent(),
               event.getUseValuesFromTriggerTime(),
               math_in(event.getDelay()),
               math_in(event.getPriority())};
  for_each<EventAssignment>(event.getListOfEventAssignments(), [&](const EventAssignment& assignment) {
    add_assignment(result.assignments, assignment.getVariable(), assignment);
  });
  return result;
}

class Describer {
 public:
  explicit Describer(const Model& model) : model_(model), out_{element_of(model)} {}

  Description describe() && {
    out_.time_unit = unit("", model_.getTimeUnits(), "time");
    add_all<FunctionDefinition>(model_.getListOfFunctionDefinitions());
    add_all<Parameter>(model_.getListOfParameters());
    add_all<Compartment>(model_.getListOfCompartments());
    add_all<::Species>(model_.getListOfSpecies());
    add_all<::Reaction>(model_.getListOfReactions());
    add_all<InitialAssignment>(model_.getListOfInitialAssignments());
    add_all<Rule>(model_.getListOfRules());
    add_all<::Event>(model_.getListOfEvents());
    add_all<::Constraint>(model_.getListOfConstraints());
    return std::move(out_);
  }

 private:
  template <class Item>
  void add_all(const ListOf* list) {
    for_each<Item>(list, [&](const Item& item) { add(item); });
  }

  /// An element's own unit, or else the model's, which below Level 3 has a fixed id.
  [[nodiscard]] std::string unit(const std::string& own, const std::string& of_model, const char* id) const {
    return unit_text(!own.empty() ? own : (model_.getLevel() >= 3 ? of_model : id), model_);
  }

  /// Level 1 has no way to say so.
  template <class Item>
  static bool is_constant(const Item& item) {
    return item.getLevel() > 1 && item.getConstant();
  }

  [[nodiscard]] Quantity quantity_of(const Parameter& parameter) const {
    return {element_of(parameter), value_if(parameter.isSetValue(), parameter.getValue()),
            unit_text(parameter.getUnits(), model_), is_constant(parameter)};
  }

  void add(const FunctionDefinition& function) { out_.functions.push_back(function_of(function)); }

  void add(const Parameter& parameter) { out_.parameters.push_back(quantity_of(parameter)); }

  void add(const Compartment& compartment) {
    const double dimensions = compartment.getSpatialDimensionsAsDouble();
    const std::string& own = compartment.getUnits();
    const std::string size_unit = dimensions == 3   ? unit(own, model_.getVolumeUnits(), "volume")
                                  : dimensions == 2 ? unit(own, model_.getAreaUnits(), "area")
                                  : dimensions == 1 ? unit(own, model_.getLengthUnits(), "length")
                                                    : unit_text(own, model_);
    spaces_[compartment.getId()] = {dimensions == 0, size_unit};
    const bool has_size = compartment.isSetSize() || compartment.getLevel() == 1;
    out_.compartments.push_back({element_of(compartment), value_if(has_size, compartment.getSize()),
                                 size_unit, is_constant(compartment)});
  }

  void add(const ::Species& species) {
    const Space& space = spaces_[species.getCompartment()];
    Species& result = out_.species.emplace_back(Quantity{element_of(species)}, species.getCompartment());
    result.value_is_amount = species.isSetInitialAmount();
    result.value = result.value_is_amount
                       ? species.getInitialAmount()
                       : value_if(species.isSetInitialConcentration(), species.getInitialConcentration());
    result.id_is_amount = species.getHasOnlySubstanceUnits() || space.is_point;
    result.unit = unit(species.getSubstanceUnits(), model_.getSubstanceUnits(), "substance");
    if (!result.id_is_amount)
      result.unit = result.unit.empty() || space.unit.empty() ? "" : result.unit + "/" + space.unit;
    result.is_constant = is_constant(species);
    result.is_boundary = species.getBoundaryCondition();
    result.conversion_factor =
        species.isSetConversionFactor() ? species.getConversionFactor() : model_.getConversionFactor();
  }

  Participant participant_of(const SpeciesReference& reference, bool is_product) {
    Participant result{place_of(reference), reference.getSpecies(), is_product};
    const std::optional<double> number = value_if(reference.getLevel() < 3 || reference.isSetStoichiometry(),
                                                  reference.getStoichiometry() / reference.getDenominator());
    if (reference.getLevel() >= 3 && reference.isSetId()) {
      out_.stoichiometries.push_back({element_of(reference), number, "", reference.getConstant()});
      result.stoichiometry = {Math::Kind::Id, result.place, reference.getId()};
    } else {
      result.stoichiometry = math_in(reference.getStoichiometryMath());
      if (!result.stoichiometry && number) result.stoichiometry = {.place = result.place, .number = *number};
    }
    return result;
  }

  void add(const ::Reaction& reaction) {
    const KineticLaw* law = reaction.getKineticLaw();
    Reaction result{element_of(reaction), {}, {}, math_in(law), reaction.getReversible(), reaction.getFast()};
    for (const bool is_product : {false, true}) {
      for_each<SpeciesReference>(is_product ? reaction.getListOfProducts() : reaction.getListOfReactants(),
                                 [&](const SpeciesReference& item) {
                                   result.participants.push_back(participant_of(item, is_product));
                                 });
    }
    for (unsigned i = 0; law != nullptr && i < law->getNumParameters(); ++i)
      result.parameters.push_back(quantity_of(*law->getParameter(i)));
    out_.reactions.push_back(std::move(result));
  }

  void add(const InitialAssignment& assignment) {
    add_assignment(out_.initial_assignments, assignment.getSymbol(), assignment);
  }

  void add(const Rule& rule) {
    if (!rule.isAlgebraic()) {
      add_assignment(rule.isRate() ? out_.rate_rules : out_.assignment_rules, rule.getVariable(), rule);
    } else if (std::optional<Math> residual = math_in(&rule)) {
      out_.algebraic_rules.push_back(std::move(*residual));
    }
  }

  void add(const ::Event& event) {
    if (std::optional<Math> trigger = math_in(event.getTrigger()))
      out_.events.push_back(event_of(event, std::move(*trigger)));
  }

  void add(const ::Constraint& constraint) {
    if (std::optional<Math> condition = math_in(&constraint))
      out_.constraints.push_back(
          {std::move(*condition), constraint.isSetMessage() ? text_in(*constraint.getMessage()) : ""});
  }

  struct Space {
    bool is_point = false;
    std::string unit;
  };

  const Model& model_;
  Description out_;
  std::map<std::string, Space> spaces_;  ///< By compartment
};

}  // namespace

bool stands_for_rate(const FunctionDefinition& function) {
  return annotated_as(function, "symbols").ends_with("/Derivative") && function.getNumArguments() == 1;
}

Description describe(const Model& model) { return Describer(model).describe(); }

}  // namespace orrery::sbml
