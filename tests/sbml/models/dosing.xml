<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4">
  <model id="dosing" name="A drug that is topped up">
    <listOfUnitDefinitions>
      <unitDefinition id="time"><listOfUnits><unit kind="second" multiplier="3600"/></listOfUnits></unitDefinition>
      <unitDefinition id="substance"><listOfUnits><unit kind="gram" scale="-3"/></listOfUnits></unitDefinition>
      <unitDefinition id="volume"><listOfUnits><unit kind="litre"/></listOfUnits></unitDefinition>
      <unitDefinition id="per_hour">
        <listOfUnits><unit kind="second" multiplier="3600" exponent="-1"/></listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments><compartment id="body" size="40"/></listOfCompartments>
    <listOfSpecies>
      <species id="gut" name="Drug in the gut" compartment="body" initialAmount="200" hasOnlySubstanceUnits="true"/>
      <species id="plasma" name="Drug in plasma" compartment="body" initialConcentration="0"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="ka" name="Rate of absorption" value="0.8" units="per_hour"/>
      <parameter id="dose" value="200" units="substance"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="uptake" reversible="false">
        <listOfReactants><speciesReference species="gut"/></listOfReactants>
        <listOfProducts><speciesReference species="plasma"/></listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><times/><ci>ka</ci><ci>gut</ci></apply></math>
        </kineticLaw>
      </reaction>
      <reaction id="loss" name="Clearance" reversible="false">
        <listOfReactants><speciesReference species="plasma"/></listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply><times/><ci>body</ci><ci>k</ci><ci>plasma</ci></apply>
          </math>
          <listOfParameters><parameter id="k" value="0.1" units="per_hour"/></listOfParameters>
        </kineticLaw>
      </reaction>
    </listOfReactions>
    <listOfEvents>
      <event id="top_up" useValuesFromTriggerTime="false">
        <trigger>
          <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><lt/><ci>plasma</ci><cn>1</cn></apply></math>
        </trigger>
        <delay><math xmlns="http://www.w3.org/1998/Math/MathML"><cn>2</cn></math></delay>
        <listOfEventAssignments>
          <eventAssignment variable="gut">
            <math xmlns="http://www.w3.org/1998/Math/MathML"><apply><plus/><ci>gut</ci><ci>dose</ci></apply></math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
    </listOfEvents>
  </model>
</sbml>
