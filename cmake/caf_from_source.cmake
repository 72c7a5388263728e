# CAF::core, built with ThreadSanitizer from the source that ./dev unpacks. The headers are Debian's.
file(GLOB_RECURSE caf_sources ${PROJECT_SOURCE_DIR}/build/caf/libcaf_core/src/*.cpp)
add_library(caf_core STATIC ${caf_sources})
add_library(CAF::core ALIAS caf_core)
target_compile_options(caf_core PRIVATE -fsanitize=thread -w)
target_precompile_headers(caf_core PRIVATE <caf/all.hpp>)
target_link_libraries(caf_core PUBLIC Threads::Threads)
set_target_properties(caf_core PROPERTIES CXX_STANDARD 17 UNITY_BUILD OFF)
