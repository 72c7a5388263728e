#include <roomhost/messages/mcp/pattern.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>
#include <charconv>
#include <optional>
#include <set>

namespace roomhost::mcp {
namespace {

constexpr std::size_t most_pattern_groups = 1000;
constexpr std::uint32_t last_code_point = 0x10FFFF;
/// Stands for `\d` and the like, which cannot end a range.
constexpr std::uint32_t many_characters = last_code_point + 1;

constexpr std::string_view common_unicode_properties =
    " L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp C Cc "
    "Cf Cs Co Cn Letter Mark Number Punctuation Symbol Alphabetic Lowercase Uppercase White_Space "
    "ASCII Any Emoji Emoji_Component Emoji_Modifier Emoji_Presentation Extended_Pictographic "
    "Regional_Indicator ID_Start ID_Continue Script=Latin Script=Greek Script=Cyrillic Script=Han ";

/// Follows the grammar of ECMA-262, section 22.2.1, with no recursion.
class PatternReader {
public:
  explicit PatternReader(std::string_view pattern) : rest_{pattern} {}

  bool read() {
    while (!rest_.empty())
      if (!term() || groups_ > most_pattern_groups)
        return false;
    return open_.empty() && highest_reference_ <= captures_ &&
           std::includes(names_.begin(), names_.end(), wanted_names_.begin(), wanted_names_.end());
  }

private:
  using Character = std::optional<std::uint32_t>;

  bool skip(std::string_view text) {
    const bool found = rest_.starts_with(text);
    rest_.remove_prefix(found ? text.size() : 0);
    return found;
  }

  bool next_is_one_of(std::string_view characters) const {
    return !rest_.empty() && characters.find(rest_.front()) != std::string_view::npos;
  }

  bool skip_one_of(std::string_view characters) {
    return next_is_one_of(characters) && skip(rest_.substr(0, 1));
  }

  /// With `digits`, exactly that many.
  Character number(int base, std::size_t digits = std::string_view::npos) {
    const auto text = rest_.substr(0, digits);
    std::uint32_t value = 0;
    const auto read = std::from_chars(text.begin(), text.end(), value, base);
    const auto length = static_cast<std::size_t>(read.ptr - text.begin());
    if (read.ec != std::errc{} || (digits != std::string_view::npos && length != digits))
      return std::nullopt;
    rest_.remove_prefix(length);
    return value;
  }

  /// Empty unless letters, digits and `also` lead up to `end`.
  std::string_view word(char end, char also) {
    const auto text = rest_.substr(0, rest_.find(end));
    const auto fits = [&](char c) { return is_alphanumeric(c) || c == '_' || c == also; };
    if (text.size() == rest_.size() || !std::all_of(text.begin(), text.end(), fits))
      return {};
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  bool term() {
    if (skip_one_of("|^$") || skip("\\b") || skip("\\B"))
      return true;
    if (skip("("))
      return open_group();
    if (!skip(")"))
      return atom() && quantifier();
    if (open_.empty())
      return false;
    const bool repeatable = open_.back();
    open_.pop_back();
    return !repeatable || quantifier();
  }

  bool open_group() {
    ++groups_;
    const bool looks_around = skip("?=") || skip("?!") || skip("?<=") || skip("?<!");
    open_.push_back(!looks_around);
    if (looks_around || skip("?:"))
      return true;
    ++captures_;
    if (!skip("?<"))
      return true;
    const bool numeric = next_is_one_of("0123456789");
    const auto name = word('>', '$');
    return !numeric && !name.empty() && names_.insert(name).second;
  }

  bool atom() {
    if (next_is_one_of("*+?{}]"))
      return false;
    if (skip("["))
      return character_class();
    if (!skip("\\"))
      return literal().has_value();
    if (skip("k<")) {
      wanted_names_.insert(word('>', '$'));
      return true;
    }
    if (!next_is_one_of("123456789"))
      return escape().has_value();
    const auto group = number(10);
    highest_reference_ = std::max(highest_reference_, group.value_or(0));
    return group.has_value();
  }

  bool quantifier() {
    if (skip("{")) {
      const auto least = number(10);
      const auto most = skip(",") && !next_is_one_of("}") ? number(10) : least;
      if (!least || most < least || !skip("}"))
        return false;
    } else if (!skip_one_of("*+?")) {
      return true;
    }
    skip("?");
    return true;
  }

  bool character_class() {
    skip("^");
    while (!skip("]")) {
      const auto first = class_member();
      if (!first)
        return false;
      if (rest_.starts_with("-]") || !skip("-"))
        continue;
      if (const auto last = class_member(); last < first || last == many_characters)
        return false;
    }
    return true;
  }

  Character class_member() {
    if (skip("\\b"))
      return '\b';
    if (skip("\\-"))
      return '-';
    return skip("\\") ? escape() : literal();
  }

  Character literal() {
    const auto length = rest_.empty() ? 0 : utf8_length(rest_);
    if (length == 0)
      return std::nullopt;
    std::uint32_t value = static_cast<unsigned char>(rest_.front());
    if (length > 1)
      value &= 0x7FU >> length;
    for (const unsigned char byte : rest_.substr(1, length - 1))
      value = value << 6U | (byte & 0x3FU);
    rest_.remove_prefix(length);
    return value;
  }

  /// What follows a backslash.
  Character escape() {
    if (skip_one_of("dDsSwW"))
      return many_characters;
    if (skip("p{") || skip("P{")) {
      const auto name = ' ' + std::string{word('}', '=')} + ' ';
      const bool known = common_unicode_properties.find(name) != std::string_view::npos;
      return known ? Character{many_characters} : std::nullopt;
    }
    if (next_is_one_of("tnvfr"))
      return static_cast<std::uint32_t>(
          '\t' + std::string_view{"tnvfr"}.find(static_cast<char>(literal().value_or(0))));
    if (skip("0"))
      return next_is_one_of("0123456789") ? std::nullopt : Character{0};
    if (skip("x"))
      return number(16, 2);
    if (skip("u{")) {
      const auto value = number(16);
      return value <= last_code_point && skip("}") ? value : std::nullopt;
    }
    if (skip("u")) {
      // Two halves of a surrogate pair would be one character.
      const auto value = number(16, 4);
      return value < 0xD800U || value > 0xDFFFU ? value : std::nullopt;
    }
    return next_is_one_of("^$\\.*+?()[]{}|/") ? literal() : std::nullopt;
  }

  std::string_view rest_;
  /// Of each group that is open, whether a quantifier may follow it.
  std::vector<bool> open_;
  std::size_t groups_ = 0;
  std::uint32_t captures_ = 0;
  std::uint32_t highest_reference_ = 0;
  std::set<std::string_view> names_;
  std::set<std::string_view> wanted_names_;
};

} // namespace

bool is_javascript_pattern(std::string_view pattern) {
  return PatternReader{pattern}.read();
}

} // namespace roomhost::mcp
