#pragma once

#include <roomhost/messages/ids.hpp>
#include <roomhost/messages/json/json.hpp>

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roomhost {

class JsonObject;
class JsonArray;

/// Each appends one value. Bytes that are not UTF-8 become U+FFFD; a view is copied as it is.
void append_json(std::string& out, std::string_view text);
void append_json(std::string& out, JsonView value);
void append_json(std::string& out, double number);
void append_json(std::string& out, const JsonObject& object);
void append_json(std::string& out, const JsonArray& array);
void append_json(std::string& out, const std::vector<std::string>& texts);
void append_json(std::string& out, const std::map<std::string, std::string>& texts);

template <std::integral Integer>
void append_json(std::string& out, Integer value) {
  if constexpr (std::same_as<Integer, bool>)
    out += value ? "true" : "false";
  else
    out += std::to_string(value);
}

template <class Tag>
void append_json(std::string& out, Serial<Tag> id) {
  append_json(out, id.value);
}

/// Writes an object on one line, member by member.
class JsonObject {
public:
  template <class Value>
  JsonObject& add(std::string_view key, const Value& value) {
    start_member(key);
    append_json(text_, value);
    return *this;
  }

  /// Adds nothing for an empty optional.
  template <class Value>
  JsonObject& add(std::string_view key, const std::optional<Value>& value) {
    return value ? add(key, *value) : *this;
  }

  /// Adds nothing for an absent view.
  JsonObject& add_if_present(std::string_view key, JsonView value) {
    return value.present() ? add(key, value) : *this;
  }

  /// Copies a member with its key's own spelling.
  JsonObject& add(const JsonMember& member);

  /// Each ends the object, which is not used again.
  std::string take();
  Json json() { return Json::trusted(take()); }

private:
  friend void append_json(std::string& out, const JsonObject& object);
  void start_member(std::string_view key);

  std::string text_ = "{";
};

/// Writes an array on one line, element by element.
class JsonArray {
public:
  template <class Value>
  JsonArray& add(const Value& value) {
    if (!empty())
      text_ += ',';
    append_json(text_, value);
    return *this;
  }

  bool empty() const { return text_.size() == 1; }

  /// Each ends the array, which is not used again.
  std::string take();
  Json json() { return Json::trusted(take()); }

private:
  friend void append_json(std::string& out, const JsonArray& array);

  std::string text_ = "[";
};

} // namespace roomhost
