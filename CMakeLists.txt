cmake_minimum_required(VERSION 3.25)
project(roomhost VERSION 0.1.0 LANGUAGES CXX)

# As a part of another project it is only the library and its guard.
include(CMakeDependentOption)
option(ROOMHOST_PROGRAM "Build the roomhost program" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(ROOMHOST_TESTS "Build the tests and the demo" ${PROJECT_IS_TOP_LEVEL}
  ROOMHOST_PROGRAM OFF)
option(ROOMHOST_INSTALL "Make rules to install and to package" ${PROJECT_IS_TOP_LEVEL})
option(ROOMHOST_WERROR "Treat warnings as errors" OFF)
option(ROOMHOST_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ROOMHOST_FUZZ "Build only the fuzz targets, with Clang's libFuzzer" OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

if(ROOMHOST_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_subdirectory(messages)
  add_subdirectory(tests/fuzz)
  return()
endif()

# Each layer depends only on those above it.
add_subdirectory(messages)
add_subdirectory(transport)
add_subdirectory(actors)
if(ROOMHOST_PROGRAM)
  add_subdirectory(node)
endif()
add_subdirectory(testkit)

include(cmake/api.cmake)
if(ROOMHOST_INSTALL)
  include(cmake/install.cmake)
else()
  set_target_properties(roomhost_testkit PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(ROOMHOST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
