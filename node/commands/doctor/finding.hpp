#pragma once

#include <string>

namespace roomhost::doctor {

enum class Verdict { ok, warning, failed };

struct Finding {
  Verdict verdict = Verdict::ok;
  /// What was checked, such as `agent` or `server crm`.
  std::string subject;
  std::string detail;
  /// Empty when all is well, or when the detail already says what to do.
  std::string remedy;
};

} // namespace roomhost::doctor
