#pragma once

#include <roomhost/config/reading.hpp>
#include <roomhost/config/spelling.hpp>

namespace roomhost::config {

/// Whether a text may hold `${workspaceFolder}`, to be bound when a room starts.
enum class InRoom { no, yes };

/// One value of a document, with the key path that its errors give. An absent or `null` one is
/// false, and reads as empty or as the fallback. One of the wrong kind fails the reading.
class Field {
public:
  Field(Reading& reading, JsonView value, std::string key = {}, std::string path = {})
      : reading_{&reading}, value_{value}, key_{std::move(key)}, path_{std::move(path)} {}

  explicit operator bool() const { return !value_.missing(); }
  JsonView json() const { return value_; }
  const std::string& key() const { return key_; }
  Reading& reading() const { return *reading_; }
  /// Whether it is absent, `false`, or an empty string, array or object.
  bool blank() const;

  void fail(std::string_view cause) const;
  void warn(std::string_view cause) const;

  /// For looking into what another client owns: absent, and no error, unless this is an object.
  Field peek(std::string_view key) const { return member(key, value_[key]); }
  Field member(std::string_view key, JsonView value) const;
  std::vector<Field> elements() const;

  bool flag(bool fallback) const;
  std::uint64_t whole_number(std::uint64_t least, std::uint64_t most) const;
  /// A string as it is written.
  std::string literal() const;
  std::vector<std::string> literals() const;
  /// A string with its variables expanded, if the document is a file.
  std::string text(InRoom in_room = InRoom::no) const;
  /// The same, where a number or a boolean stands for its spelling.
  std::string word(InRoom in_room) const;
  std::vector<std::string> words(InRoom in_room) const;

private:
  std::string describe(std::string_view cause) const;

  Reading* reading_;
  JsonView value_;
  std::string key_;
  std::string path_;
};

/// A field that must be an object, with its members at hand.
class Section : public Field {
public:
  explicit Section(const Field& field);

  /// In the document's order, without annotations.
  const std::vector<Field>& members() const { return members_; }
  Field operator[](std::string_view key) const;
  /// The one that is given of several keys for one thing.
  Field one_of(const Keys& keys) const;

  /// Fails on any other key.
  void allow_only(const Keys& keys) const;

private:
  std::vector<Field> members_;
};

/// Fails, with the right spelling, if the member's key is nearly one of `keys`.
void refuse_misspelling(const Field& member, const Keys& keys);

} // namespace roomhost::config
