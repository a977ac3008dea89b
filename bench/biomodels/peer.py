"""An SBML model as CasADi's users write it: Python that builds the right side, for CVODES."""

import graphlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType

import casadi
import libsbml
import numpy as np
from numpy.typing import NDArray

INFIX = {
    libsbml.AST_PLUS: "+",
    libsbml.AST_MINUS: "-",
    libsbml.AST_TIMES: "*",
    libsbml.AST_DIVIDE: "/",
    libsbml.AST_POWER: "**",
    libsbml.AST_FUNCTION_POWER: "**",
}
FUNCTIONS = {
    libsbml.AST_FUNCTION_EXP: "exp({0})",
    libsbml.AST_FUNCTION_LN: "log({0})",
    libsbml.AST_FUNCTION_LOG: "(log({1})/log({0}))",
    libsbml.AST_FUNCTION_ROOT: "({1}**(1/{0}))",
    libsbml.AST_FUNCTION_SIN: "sin({0})",
    libsbml.AST_FUNCTION_COS: "cos({0})",
    libsbml.AST_FUNCTION_TANH: "tanh({0})",
    libsbml.AST_FUNCTION_ABS: "fabs({0})",
    libsbml.AST_NAME_TIME: "t",
    libsbml.AST_CONSTANT_PI: "pi",
    libsbml.AST_CONSTANT_E: "exp(1)",
}


class UnsuitableError(Exception):
    """The model has more than smooth differential equations."""


def operands(node: libsbml.ASTNode) -> list[libsbml.ASTNode]:
    return [node.getChild(k) for k in range(node.getNumChildren())]


def formula(node: libsbml.ASTNode | None) -> str:
    if node is None:
        raise UnsuitableError
    kind, parts = node.getType(), [formula(operand) for operand in operands(node)]
    if node.isNumber() and math.isfinite(node.getValue()):
        return f"({node.getValue()!r})"
    if kind == libsbml.AST_NAME:
        return f"v[{node.getName()!r}]"
    if node.isUMinus():
        return f"(-{parts[0]})"
    if kind in INFIX and parts:
        return f"({INFIX[kind].join(parts)})"
    if kind in FUNCTIONS:
        return FUNCTIONS[kind].format(*parts)
    raise UnsuitableError


def names(node: libsbml.ASTNode) -> Iterator[str]:
    if node.getType() == libsbml.AST_NAME:
        yield node.getName()
    for operand in operands(node):
        yield from names(operand)


def first_values(model: libsbml.Model) -> dict[str, float]:
    values = {place.getId(): place.getSize() for place in model.getListOfCompartments()}
    for species in model.getListOfSpecies():
        size = values[species.getCompartment()]
        amount = (
            species.getInitialAmount()
            if species.isSetInitialAmount()
            else species.getInitialConcentration() * size
        )
        values[species.getId()] = amount if species.getHasOnlySubstanceUnits() else amount / size
    return values | {parameter.getId(): parameter.getValue() for parameter in model.getListOfParameters()}


def rates(model: libsbml.Model) -> dict[str, str]:
    flows: dict[str, str] = {}
    for reaction in model.getListOfReactions():
        for sign, side in (("-", reaction.getListOfReactants()), ("+", reaction.getListOfProducts())):
            for part in side:
                if reaction.getFast() or part.isSetStoichiometryMath():
                    raise UnsuitableError
                term = f"{sign}{part.getStoichiometry()}*v[{reaction.getId()!r}]"
                flows[part.getSpecies()] = flows.get(part.getSpecies(), "") + term
    result = {rule.getVariable(): formula(rule.getMath()) for rule in model.getListOfRules() if rule.isRate()}
    for name, flow in flows.items():
        species = model.getSpecies(name)
        if not species.getBoundaryCondition():
            place = species.getCompartment()
            result[name] = flow if species.getHasOnlySubstanceUnits() else f"({flow})/v[{place!r}]"
    return result


@dataclass
class Peer:
    values: dict[str, float]
    states: list[str]
    right_side: CodeType

    def build(self, times: NDArray[np.float64]) -> Callable[[], NDArray[np.float64]]:
        """Returns the run, which gives a row for each state. CVODES has CasADi's default tolerances."""
        x, t = casadi.SX.sym("x", len(self.states)), casadi.SX.sym("t")
        scope = {name: getattr(casadi, name) for name in ("exp", "log", "sin", "cos", "tanh", "fabs", "pi")}
        scope |= {"t": t, "v": self.values | dict(zip(self.states, casadi.vertsplit(x), strict=True))}
        exec(self.right_side, scope)
        system = {"x": x, "t": t, "ode": casadi.vertcat(*scope["rates"])}
        quiet = {"disable_internal_warnings": True, "show_eval_warnings": False}
        integrator = casadi.integrator("model", "cvodes", system, 0, times, quiet)
        start = casadi.DM([self.values[name] for name in self.states])
        return lambda: integrator(x0=start)["xf"].full()


def read(text: str) -> Peer:
    document = libsbml.readSBMLFromString(text)
    for step in ("expandFunctionDefinitions", "promoteLocalParameters", "expandInitialAssignments"):
        conversion = libsbml.ConversionProperties()
        conversion.addOption(step, True)
        document.convert(conversion)
    model = document.getModel()
    if model is None or model.getNumEvents() or model.getNumInitialAssignments():
        raise UnsuitableError
    rules = model.getListOfRules()
    if any(rule.isAlgebraic() or model.getCompartment(rule.getVariable()) for rule in rules):
        raise UnsuitableError
    defined = {rule.getVariable(): rule.getMath() for rule in rules if rule.isAssignment()}
    defined |= {
        r.getId(): r.getKineticLaw() and r.getKineticLaw().getMath() for r in model.getListOfReactions()
    }
    lines = {name: f"v[{name!r}] = {formula(node)}" for name, node in defined.items()}
    order = graphlib.TopologicalSorter(
        {name: set(names(node)) for name, node in defined.items()}
    ).static_order()
    right = rates(model)
    if not right:
        raise UnsuitableError
    source = "\n".join(
        [*(lines[name] for name in order if name in lines), f"rates = [{', '.join(right.values())}]"]
    )
    return Peer(first_values(model), list(right), compile(source, "model", "exec"))
