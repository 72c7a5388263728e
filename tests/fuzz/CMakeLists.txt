# The fuzz preset makes a libFuzzer program, fuzz_NAME, of each. Other presets build none of them,
# but still list them in their compilation database.
foreach(name json sse omp_chunks config_variables)
  if(ROOMHOST_FUZZ)
    add_executable(fuzz_${name} entry.cpp ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL entry.cpp ${name}.cpp)
  endif()
  roomhost_options(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE roomhost::config Boost::json)
endforeach()
