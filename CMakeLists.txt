cmake_minimum_required(VERSION 3.25)
project(roomhost VERSION 0.1.0 LANGUAGES CXX)

option(ROOMHOST_TESTS "Build the tests and the demo" ${PROJECT_IS_TOP_LEVEL})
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
add_subdirectory(node)
add_subdirectory(testkit)

if(ROOMHOST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
