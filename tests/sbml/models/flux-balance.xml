<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1"
      xmlns:fbc="http://www.sbml.org/sbml/level3/version1/fbc/version1" fbc:required="false">
  <model>
    <listOfReactions><reaction id="J" reversible="false" fast="false"/></listOfReactions>
    <fbc:listOfFluxBounds>
      <fbc:fluxBound fbc:reaction="J" fbc:operation="lessEqual" fbc:value="1"/>
    </fbc:listOfFluxBounds>
  </model>
</sbml>
