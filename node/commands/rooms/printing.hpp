#pragma once

#include <roomhost/messages/json/json.hpp>

namespace roomhost {

/// To stdout: byte for byte, unless that is a terminal.
Result<void> print_result(std::string_view text);
Result<void> print_json_line(const Result<Json>& answer);

/// For an answer of which nothing is printed.
template <class T>
Result<void> quietly(const Result<T>& answer) {
  return answer ? Result<void>{} : answer.error();
}

} // namespace roomhost
