# IWARP_SANITIZE: `address` (with UBSan), `thread`, or `fuzzer` (as `address`, and with libFuzzer's
# coverage, which needs clang).

set(sanitizers_address address,undefined)
set(sanitizers_thread thread)
set(sanitizers_fuzzer address,undefined,fuzzer-no-link)

# The targets that are made while this variable is on are compiled as in an ordinary build.
define_property(TARGET PROPERTY IWARP_UNINSTRUMENTED INITIALIZE_FROM_VARIABLE IWARP_UNINSTRUMENTED)

if(IWARP_SANITIZE)
  if(NOT DEFINED sanitizers_${IWARP_SANITIZE})
    message(FATAL_ERROR "IWARP_SANITIZE is ${IWARP_SANITIZE}, not address, thread or fuzzer")
  endif()
  set(sanitize -fsanitize=${sanitizers_${IWARP_SANITIZE}})
  # Optimising instrumented code takes longer than the tests then gain. Fuzzers run for longer.
  set(instrumentation ${sanitize} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      $<IF:$<STREQUAL:${IWARP_SANITIZE},fuzzer>,-O1,-O0>)
  if(sanitize MATCHES undefined)
    # The check of virtual calls opens a pipe, and so fails a process that is out of descriptors.
    list(APPEND instrumentation -fno-sanitize=vptr)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The one fence orders stores for a program that spins on memory, which TSan cannot follow.
    list(APPEND instrumentation -Wno-tsan)
  endif()
  add_compile_options("$<$<NOT:$<BOOL:$<TARGET_PROPERTY:IWARP_UNINSTRUMENTED>>>:${instrumentation}>")
  add_link_options(${sanitize})
  # Relocating the sanitizers' tables takes longer than most tests.
  add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()

# For targets that only one thread runs, where TSan has nothing to find.
function(iwarp_omit_race_checks)
  if(IWARP_SANITIZE STREQUAL thread)
    set_target_properties(${ARGN} PROPERTIES IWARP_UNINSTRUMENTED ON)
  endif()
endfunction()

# For targets that parse no packets. UBSan's checks of every pointer in the standard containers
# double their build, and slow every start of the command. The fuzzers' build keeps these checks.
function(iwarp_omit_pointer_checks)
  if(IWARP_SANITIZE STREQUAL address)
    set_property(TARGET ${ARGN} APPEND PROPERTY
                 COMPILE_OPTIONS -fno-sanitize=alignment,null,pointer-overflow)
  endif()
endfunction()

# What a program that was built without a sanitizer must load ahead of our libraries.
set(runtime_address libasan.so)
set(runtime_thread libtsan.so)
if(DEFINED runtime_${IWARP_SANITIZE} AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${runtime_${IWARP_SANITIZE}}
                  OUTPUT_VARIABLE IWARP_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

# A shared library may leave no symbol undefined, except those that clang's sanitizers put in the program.
if(NOT (IWARP_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang))
  string(APPEND CMAKE_SHARED_LINKER_FLAGS " -Wl,--no-undefined")
endif()
