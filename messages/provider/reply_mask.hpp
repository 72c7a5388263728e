#pragma once

#include <roomhost/messages/secrets.hpp>

namespace roomhost::provider {

/// Keeps secrets out of a reply that is passed on in pieces. Outside an error it acts only on the
/// key, and only on a long one: a header's value may be a word that the model has reason to say.
class ReplyMask {
public:
  /// Both outlive it.
  ReplyMask(const Secrets& secrets, std::string_view key) : secrets_{secrets}, key_{key} {}

  /// What may be sent now. The end of an unfinished line waits, since a secret may begin there.
  std::string pass(std::string_view piece, bool in_error);
  /// What has waited, at the reply's end.
  std::string rest() { return std::move(held_); }

private:
  const Secrets& secrets_;
  std::string_view key_;
  std::string held_;
};

} // namespace roomhost::provider
