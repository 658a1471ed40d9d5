# A sanitizer calls dlsym before it is ready for instrumented code, and only the optimiser turns a
# last call into a jump. So this is compiled alike in every kind of build. As one group the options
# are not dropped for repeating earlier ones.
add_library(iwarp_look_up OBJECT look_up.cpp)
target_include_directories(iwarp_look_up PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(iwarp_look_up PRIVATE
  "SHELL:-O2 -foptimize-sibling-calls -fno-builtin -fno-exceptions -fno-lto -fno-sanitize=all")

# For a library that is preloaded into every process of a run. A sanitized build has its runtime
# loaded first, and wants the reports.
function(iwarp_prepare_for_preloading target)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:iwarp_look_up>)
  target_link_options(${target} PRIVATE LINKER:--hash-style=gnu)
  if(IWARP_SANITIZE)
    return()
  endif()
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_sources(${target} PRIVATE ${here}/exception_pool.cpp ${here}/sanitizer_defaults.cpp)
  # Loading libstdc++ takes as long as starting a small program. libgcc_s stays shared, since a
  # cancelled thread unwinds through us with that one.
  target_link_options(${target} PRIVATE
    -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed)
endfunction()
