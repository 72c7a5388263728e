# Programs land side by side, which is where roomhost looks for its guard.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(ROOMHOST_COMMON_HEADERS
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <optional> <set> <string>
  <unordered_map> <utility> <variant> <vector> <fmt/core.h>)

# The language and the warnings, for every target of ours.
function(roomhost_warnings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  # GCC 12 reports restrict and maybe-uninitialized inside libstdc++'s own string and optional,
  # and a mismatched delete wherever it inlines the allocator of Asio's coroutines.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized -Wno-mismatched-new-delete>
    $<$<BOOL:${ROOMHOST_WERROR}>:-Werror>)
endfunction()

# Warnings, and the sanitizers when they are on.
function(roomhost_options target)
  roomhost_warnings(${target})
  if(ROOMHOST_SANITIZE)
    # CAF 0.17 binds a null reference when it spawns a function without arguments.
    # The vptr check opens a pipe, so it reports false faults in the test that uses up descriptors.
    # With GCC, checking every pointer's alignment and overflow nearly doubles the time of the build.
    # Clang 14 cannot compile a coroutine with the check of functions' types.
    target_compile_options(${target} PRIVATE
      -fsanitize=address,undefined -fno-sanitize=null,vptr -fno-sanitize-recover=all
      $<$<CXX_COMPILER_ID:GNU>:-fno-sanitize=alignment,pointer-overflow>
      $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>
      $<$<BOOL:${ROOMHOST_FUZZ}>:-fsanitize=fuzzer-no-link> -D_GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  elseif(ROOMHOST_SANITIZE_THREADS)
    # It cannot follow the fences in Asio, and GCC warns of each.
    target_compile_options(${target} PRIVATE -fsanitize=thread -Wno-tsan)
    target_link_options(${target} PUBLIC -fsanitize=thread)
  endif()
endfunction()

# Makes the current folder the library roomhost::NAME, included as <roomhost/NAME/...>. Each layer
# has an include root of its own, so including a layer that is not linked does not compile.
function(roomhost_layer name)
  cmake_parse_arguments(layer "" "EXCLUDE" "PRECOMPILE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${layer_EXCLUDE})
  endif()
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root}/roomhost)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/roomhost/${name} SYMBOLIC)

  add_library(roomhost_${name} STATIC ${sources})
  add_library(roomhost::${name} ALIAS roomhost_${name})
  roomhost_options(roomhost_${name})
  target_include_directories(roomhost_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
  # A unity build already parses each header only once or twice.
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(roomhost_${name} PRIVATE ${ROOMHOST_COMMON_HEADERS} ${layer_PRECOMPILE})
  endif()
endfunction()
