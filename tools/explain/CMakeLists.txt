# Readers (traces/, captures/) yield evidence/, joining/ pairs the ends, diagnosis/ finds the causes,
# and output/ shows them.
add_subdirectory(evidence)
add_subdirectory(traces)
add_subdirectory(captures)
add_subdirectory(joining)
add_subdirectory(diagnosis)
add_subdirectory(output)

iwarp_add_layer(iwarp_explain analysis.cpp explain.cpp inputs.cpp)
target_link_libraries(iwarp_explain PUBLIC
  iwarp_explain_captures
  iwarp_explain_traces iwarp_explain_joining iwarp_explain_diagnosis iwarp_explain_output)
