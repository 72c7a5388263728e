roomhost_layer(actors PRECOMPILE <caf/all.hpp>)
target_link_libraries(roomhost_actors PUBLIC roomhost::transport CAF::core)
