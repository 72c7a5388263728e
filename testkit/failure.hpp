#pragma once

#include <stdexcept>

namespace roomhost::testkit {

/// An expectation that was not met. Any test framework reports it, with the messages that did flow.
class Failure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

} // namespace roomhost::testkit
