#pragma once

#include <roomhost/messages/error.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace roomhost {

struct JsonMember;
struct JsonSource;

/// Where an array or object lies in a text.
struct JsonExtent {
  std::size_t begin;
  std::size_t end;
};

/// Reads valid JSON where it lies. A lookup that finds nothing gives an absent view, so lookups
/// chain. Each one scans the value, so walk `members()` once where there may be many. In a parsed
/// payload it steps over the large containers near the top, and what it finds keeps the payload's
/// bytes alive.
class JsonView {
public:
  JsonView() = default;
  /// `text` is one valid JSON value, with no white space around it.
  explicit JsonView(std::string_view text) : text_{text} {}

  std::string_view text() const { return text_; }
  bool present() const { return !text_.empty(); }
  /// Absent, or `null`.
  bool missing() const { return text_.empty() || text_ == "null"; }
  bool is_object() const { return text_.starts_with('{'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_string() const { return text_.starts_with('"'); }
  bool is_true() const { return text_ == "true"; }
  bool is_false() const { return text_ == "false"; }
  /// Whether this is a string with that value.
  bool equals(std::string_view value) const;

  /// The first member with that key.
  JsonView operator[](std::string_view key) const;
  /// Empty unless this is an object.
  std::vector<JsonMember> members() const;
  /// Empty unless this is an array.
  std::vector<JsonView> elements() const;

  /// Empty unless this is a string. Half of a surrogate pair becomes U+FFFD.
  std::string string() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;

private:
  friend class Json;
  class Cursor;

  JsonView(std::string_view text, std::shared_ptr<const JsonSource> source)
      : text_{text}, source_{std::move(source)} {}

  std::string_view text_;
  /// What holds the text. Null for a view of text that lies elsewhere.
  std::shared_ptr<const JsonSource> source_;
};

struct JsonMember {
  JsonView key;
  JsonView value;
};

/// A payload: valid JSON on one line, as shared, immutable bytes. It is never decoded on its way
/// through, so numbers, escapes and key order keep their spelling.
class Json : public JsonView {
public:
  static constexpr std::size_t default_depth = 256;

  Json() = default;

  /// Fails with `invalid_request` and the offset, or `limit_exceeded` past `max_depth`. An error
  /// never quotes the text. Line breaks between tokens become spaces.
  static Result<Json> parse(std::string text, std::size_t max_depth = default_depth);

  /// For text that is known to be valid and on one line, such as a writer's. `large` is in order.
  static Json trusted(std::string text, std::vector<JsonExtent> large = {});

  /// A part of this payload that keeps its bytes alive.
  Json share(JsonView part) const { return Json{part.text_, source_}; }

private:
  Json(std::string_view text, std::shared_ptr<const JsonSource> source)
      : JsonView{text, std::move(source)} {}
};

} // namespace roomhost
