#pragma once

#include <roomhost/messages/ids.hpp>

#include <string>
#include <string_view>

namespace roomhost {

/// Finds which request a JSON-RPC message answers, in constant memory, for a message that cannot be
/// kept or parsed. The text may come in any pieces, and need not be valid.
class IdScanner {
public:
  void scan(std::string_view piece);

  /// Whether the text began as an object.
  bool saw_object() const { return saw_object_; }

  /// The object's own integer `id`, which some servers put in quotes. None if it also has a
  /// `method`: that id is the peer's own.
  RequestId answers() const;

  /// The `id` of an object that has a `method`, as it was spelt, which may not be valid JSON.
  std::string_view asks() const { return has_method_ ? id_ : std::string_view{}; }

private:
  void start(char c);
  void in_string(char c);
  void between_strings(char c);
  void keep(char c);
  void end_key();
  void end_value();

  /// The key or value being read in the outermost object, as far as it can matter.
  std::string token_;
  std::size_t depth_ = 0;
  std::string id_;
  bool saw_object_ = false;
  bool finished_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
  bool in_id_ = false;
  bool has_method_ = false;
};

} // namespace roomhost
