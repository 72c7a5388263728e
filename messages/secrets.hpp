#pragma once

#include <roomhost/messages/spec.hpp>

#include <set>
#include <string>
#include <string_view>

namespace roomhost {

/// The values that must not appear in anything roomhost writes. Whatever a peer said goes through
/// `excerpt` before it goes into an error.
class Secrets {
public:
  /// Adds the value with its words, its lines and its escaped forms. Under four bytes is too
  /// little to be a secret, and masking it would garble the text around it.
  void add(std::string_view value);
  /// Adds the values of an environment or of headers.
  void add(const std::map<std::string, std::string>& values);
  /// Adds a URL's user info and query.
  void add_url(std::string_view url);
  void add(const ServerSpec& server);
  void add(const AgentSpec& agent);

  /// `text` with `***` for each stretch that any secret covers.
  std::string mask(std::string_view text) const;

  /// The end of `text`, masked, as one printable line of bounded length.
  std::string excerpt(std::string_view text) const;

  /// How much of a stream's end to keep, so that no secret in its excerpt has been cut in two.
  std::size_t tail_bytes() const;

private:
  void add_spellings(std::string_view value);

  std::set<std::string, std::less<>> values_;
  std::size_t longest_ = 0;
};

} // namespace roomhost
