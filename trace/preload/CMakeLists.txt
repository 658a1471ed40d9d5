# For a library that is preloaded into every process of a run. A sanitized build has its runtime
# loaded first, and wants the reports.
function(iwarp_prepare_for_preloading target)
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
