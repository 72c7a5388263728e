find_package(Catch2 2.13 REQUIRED)
include(Catch)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
roomhost_options(test_support)
set_source_files_properties(support/main.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC Catch2::Catch2 roomhost::messages)

# Makes the Catch2 program test_NAME from the current folder, with one CTest test for each case.
# Test code is not optimised: that would triple its build time and check nothing more.
function(roomhost_suite name)
  cmake_parse_arguments(suite "" "" "LINK;PRECOMPILE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  roomhost_options(test_${name})
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE test_support ${suite_LINK})
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(test_${name} PRIVATE
      ${ROOMHOST_COMMON_HEADERS} <catch2/catch.hpp> ${suite_PRECOMPILE})
  endif()
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES LABELS ${name})
endfunction()

# Tests the program as its users meet it, with one CTest test for each *.test.mjs in the folder.
function(roomhost_program_tests label)
  file(GLOB files CONFIGURE_DEPENDS *.test.mjs)
  foreach(file ${files})
    cmake_path(GET file STEM name)
    add_test(NAME "${label}: ${name}" COMMAND node ${file})
    set_tests_properties("${label}: ${name}" PROPERTIES
      LABELS ${label} ENVIRONMENT ROOMHOST=$<TARGET_FILE:roomhost>)
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
