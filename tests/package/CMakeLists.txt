# Sanitized libraries are not what anyone installs.
if(ROOMHOST_INSTALL AND NOT ROOMHOST_SANITIZE)
  roomhost_program_tests(package)
endif()
