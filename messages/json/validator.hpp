#pragma once

#include <roomhost/messages/json/json.hpp>

#include <array>
#include <string>

namespace roomhost {

/// Checks one text against RFC 8259 in one pass, with no recursion, and turns the line breaks
/// between its tokens into spaces. Numbers of any length and escaped halves of surrogate pairs are
/// valid.
class JsonValidator {
public:
  explicit JsonValidator(std::size_t max_depth) : max_depth_{max_depth} {}

  /// Does the work for the part of `text` that has arrived, so that a large one is never checked in
  /// one long stretch. Between calls the text may only grow.
  void advance(std::string& text);

  /// Takes the text if it is valid, and otherwise leaves it.
  Result<Json> finish(std::string& text);

private:
  class Scanner;

  enum class Next {
    value,
    value_or_end,
    key,
    key_or_end,
    colon,
    comma_or_end,
    rest_of_string,
    rest_of_key,
  };

  bool value_is_whole() const { return next_ == Next::comma_or_end && closers_.empty(); }
  Scanner run(Scanner in);
  bool step(Scanner& in);
  bool take_value(Scanner& in);
  bool take_end(Scanner& in);
  void note(JsonExtent container, std::size_t depth);
  bool then(Next next);

  std::size_t max_depth_;
  /// The offset up to which all is sound, and what must come there.
  std::size_t checked_ = 0;
  Next next_ = Next::value;
  bool too_deep_ = false;
  bool stalled_ = false;
  std::string closers_;
  /// Where the outermost open containers began. Lookups seldom go deeper.
  std::array<std::size_t, 4> openings_{};
  std::vector<JsonExtent> extents_;
};

} // namespace roomhost
