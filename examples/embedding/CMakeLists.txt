# A project of its own: copy this folder anywhere.
cmake_minimum_required(VERSION 3.25)
project(roomhost_examples LANGUAGES CXX)

set(ROOMHOST_URL "" CACHE STRING "A git URL to build roomhost from, in place of the installed one")
set(ROOMHOST_TAG main CACHE STRING "The commit, tag or branch to take from there")
if(ROOMHOST_URL)
  include(FetchContent)
  FetchContent_Declare(roomhost GIT_REPOSITORY ${ROOMHOST_URL} GIT_TAG ${ROOMHOST_TAG})
  FetchContent_MakeAvailable(roomhost)
else()
  find_package(roomhost 0.1 REQUIRED OPTIONAL_COMPONENTS workspace)
endif()

add_executable(host host.cpp)
target_link_libraries(host PRIVATE roomhost::host)

add_executable(actors actors.cpp)
target_link_libraries(actors PRIVATE roomhost::actors)

add_executable(host_test host_test.cpp)
target_link_libraries(host_test PRIVATE roomhost::testkit)

# Only this one needs libgit2 and libarchive.
if(TARGET roomhost::workspace)
  add_executable(checkpoints checkpoints.cpp)
  target_link_libraries(checkpoints PRIVATE roomhost::host roomhost::workspace)
endif()
