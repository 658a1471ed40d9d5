# The libFuzzer program, and what the rest of its build does differently.

option(IWARP_FUZZ_AT_LENGTH "Optimise what is fuzzed, which only pays in a long run" OFF)
set(level $<$<NOT:$<BOOL:${IWARP_FUZZ_AT_LENGTH}>>:-O0>)

add_executable(iwarp-fuzz)
target_link_libraries(iwarp-fuzz PRIVATE iwarp_fuzz_targets)
target_link_options(iwarp-fuzz PRIVATE -fsanitize=fuzzer)

# A span that overruns its bytes may stay inside a pooled buffer, where ASan sees nothing wrong.
target_compile_definitions(iwarp_cm PUBLIC _GLIBCXX_ASSERTIONS)

# Instrumenting and optimising take most of the time. What no target runs is built only to show
# that clang can, and coverage of the harness would guide the fuzzer nowhere.
function(iwarp_spare_the_compiler directory)
  set(fuzzed "^iwarp_(cm|core|channels|connect|explain.*|faults|format|tools_.*|wire|rds_protocol|inventory|status)$")
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(target MATCHES ${fuzzed})
      target_compile_options(${target} PRIVATE ${level})
    elseif(type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$")
      set_target_properties(${target} PROPERTIES IWARP_UNINSTRUMENTED ON)
      target_compile_options(${target} PRIVATE -O0 -g0)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  list(FILTER children EXCLUDE REGEX "/tests$")
  foreach(child IN LISTS children)
    iwarp_spare_the_compiler(${child})
  endforeach()
endfunction()

iwarp_spare_the_compiler(${PROJECT_SOURCE_DIR})
foreach(harness iwarp_fuzz_targets iwarp_test_application)
  target_compile_options(${harness} PRIVATE -fno-sanitize=fuzzer-no-link,undefined ${level})
endforeach()
