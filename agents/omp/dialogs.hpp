#pragma once

#include <roomhost/messages/agent/driver.hpp>

namespace roomhost::omp {

/// The questions that OMP has open. It waits on each for ever, and so does an `abort` behind it.
class Dialogs {
public:
  bool any_open() const { return !open_.empty(); }

  /// Takes an `extension_ui_request`. With `refusing`, a new question is refused unasked.
  void read(JsonView frame, bool refusing, Steps& out);

  /// An answer that is not one of the options is a refusal.
  void answer(const std::string& id, const Answer& answer, Steps& out);

  void refuse_all(Steps& out);

private:
  struct Dialog {
    bool yes_or_no = false;
    std::vector<std::string> options;
  };

  std::map<std::string, Dialog> open_;
};

} // namespace roomhost::omp
