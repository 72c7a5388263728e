roomhost_program_tests(node)

# AddressSanitizer has a heap of its own, and ends the process when that gets no memory.
set_tests_properties("node: memory" PROPERTIES DISABLED ${ROOMHOST_SANITIZE})
