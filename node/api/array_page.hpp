#pragma once

#include <roomhost/node/api/request.hpp>

namespace roomhost::serve {

/// The part of an array that a request's `limit` and `cursor` ask for. With neither it is all of
/// it, as for clients that know of no pages.
class ArrayPage {
public:
  static Result<ArrayPage> asked_by(const Request& request);

  /// Answers `{name: […], next}`.
  void send(httpd::Exchange& http, std::string_view name, Json array) const;

private:
  std::size_t first_ = 0;
  std::optional<PageLimit> limit_;
};

/// `?cursor=` where it is a number. Zero if there is none.
Result<std::uint64_t> numeric_cursor(const Request& request);

} // namespace roomhost::serve
