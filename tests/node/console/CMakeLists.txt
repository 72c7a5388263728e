# These test the page's JavaScript. The routes that it uses meet the sanitizers in the node's tests.
if(NOT ROOMHOST_SANITIZE)
  roomhost_program_tests(console)
endif()
