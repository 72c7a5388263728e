# The fuzz preset makes a libFuzzer program, fuzz_NAME, of each NAME.cpp that has a NAME.dict. Other
# presets build none of them, but still list them in their compilation database.
file(GLOB dictionaries CONFIGURE_DEPENDS *.dict)
foreach(dictionary ${dictionaries})
  cmake_path(GET dictionary STEM name)
  if(ROOMHOST_FUZZ)
    add_executable(fuzz_${name} entry.cpp ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL entry.cpp ${name}.cpp)
  endif()
  roomhost_options(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE roomhost::transport Boost::json)
endforeach()
