<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1"
      xmlns:comp="http://www.sbml.org/sbml/level3/version1/comp/version1" comp:required="true">
  <model id="whole">
    <listOfParameters>
      <parameter id="rate" value="3" constant="true">
        <comp:listOfReplacedElements>
          <comp:replacedElement comp:submodelRef="quick" comp:idRef="k"/>
        </comp:listOfReplacedElements>
      </parameter>
    </listOfParameters>
    <comp:listOfSubmodels>
      <comp:submodel comp:id="slow" comp:modelRef="decay"/>
      <comp:submodel comp:id="quick" comp:modelRef="decay"/>
    </comp:listOfSubmodels>
  </model>
  <comp:listOfExternalModelDefinitions>
    <comp:externalModelDefinition comp:id="decay"
                                  comp:source="parts/decay.xml"/>
  </comp:listOfExternalModelDefinitions>
</sbml>
