roomhost_layer(agents)
target_link_libraries(roomhost_agents PUBLIC roomhost::messages PRIVATE Boost::url)
