roomhost_layer(testkit PRECOMPILE <caf/all.hpp>)
target_link_libraries(roomhost_testkit PUBLIC roomhost::actors)
