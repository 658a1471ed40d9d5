# The page is put together when CMake configures, so that clang-tidy needs no build.
set(scripts page/dom.js page/data.js page/summary.js page/table.js page/diagram.js page/detail.js
            page/main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/page.css ${scripts})
set(script "")
foreach(file IN LISTS scripts)
  file(READ ${file} part)
  string(APPEND script "${part}\n")
endforeach()
file(READ page/page.css style)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page.cpp.in page.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

iwarp_add_layer(iwarp_explain_output
  durations.cpp
  facts.cpp
  filter.cpp
  html.cpp
  json.cpp
  ladder.cpp
  ladder_text.cpp
  listing.cpp
  progress_bar.cpp
  prose.cpp
  rds.cpp
  text.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_link_libraries(iwarp_explain_output PUBLIC iwarp_explain_evidence)
