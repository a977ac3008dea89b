<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level1" level="1" version="2">
  <model name="level1">
    <listOfCompartments><compartment name="c"/></listOfCompartments>
    <listOfSpecies><species name="S" compartment="c" initialAmount="2"/></listOfSpecies>
    <listOfParameters><parameter name="k" value="0"/></listOfParameters>
    <listOfRules><parameterRule name="k" formula="log(exp(1))*ceil(acos(0.9))*log10(sqr(sqrt(10)))*pow(1, 2)"/></listOfRules>
    <listOfReactions>
      <reaction name="J">
        <listOfReactants><speciesReference species="S" stoichiometry="3" denominator="2"/></listOfReactants>
        <kineticLaw formula="k*S"/>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
