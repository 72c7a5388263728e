#include <roomhost/config/document.hpp>

#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/text.hpp>

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

namespace roomhost::config {
namespace {

/// Writes what Boost.JSON parses as plain JSON. Its own tree would hide a repeated key.
class PlainJsonWriter {
public:
  using Piece = boost::json::string_view;
  using Code = boost::json::error_code;

  static constexpr std::size_t max_object_size = max_document_bytes;
  static constexpr std::size_t max_array_size = max_document_bytes;
  static constexpr std::size_t max_key_size = max_document_bytes;
  static constexpr std::size_t max_string_size = max_document_bytes;

  std::string json;
  std::optional<std::string> repeated_key;

  bool on_document_begin(Code&) { return true; }
  bool on_document_end(Code&) { return true; }
  bool on_comment_part(Piece, Code&) { return true; }
  bool on_comment(Piece, Code&) { return true; }
  bool on_array_begin(Code&) { return token("["); }
  bool on_array_end(std::size_t, Code&) { return close(']'); }
  bool on_key_part(Piece piece, std::size_t, Code&) { return gather(piece); }
  bool on_string_part(Piece piece, std::size_t, Code&) { return gather(piece); }
  bool on_number_part(Piece piece, Code&) { return gather(piece); }
  bool on_string(Piece piece, std::size_t, Code&) { return quoted(whole(piece)); }
  bool on_int64(std::int64_t, Piece piece, Code&) { return token(whole(piece)); }
  bool on_uint64(std::uint64_t, Piece piece, Code&) { return token(whole(piece)); }
  bool on_double(double, Piece piece, Code&) { return token(whole(piece)); }
  bool on_bool(bool value, Code&) { return token(value ? "true" : "false"); }
  bool on_null(Code&) { return token("null"); }

  bool on_object_begin(Code&) {
    keys_.emplace_back();
    return token("{");
  }

  bool on_object_end(std::size_t, Code&) {
    keys_.pop_back();
    return close('}');
  }

  bool on_key(Piece piece, std::size_t, Code& code) {
    const auto key = whole(piece);
    if (!is_annotation(key) && !keys_.back().insert(key).second) {
      repeated_key = key;
      code = boost::json::error::syntax;
      return false;
    }
    quoted(key);
    json += ':';
    return true;
  }

private:
  bool gather(Piece piece) {
    pieces_.append(piece.data(), piece.size());
    return true;
  }

  std::string whole(Piece last) {
    gather(last);
    return std::exchange(pieces_, {});
  }

  bool token(std::string_view text) {
    if (!json.empty() && json.back() != '{' && json.back() != '[' && json.back() != ':')
      json += ',';
    json += text;
    return true;
  }

  bool quoted(std::string_view text) {
    token("");
    append_json(json, text);
    return true;
  }

  bool close(char bracket) {
    json += bracket;
    return true;
  }

  std::string pieces_;
  std::vector<std::set<std::string>> keys_;
};

/// `text` with spaces for its comments. Boost.JSON 1.81 can skip comments itself, but it reads past
/// one that ends in two stars, and so silently drops whatever lies before the next.
std::string without_comments(std::string text) {
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto rest = std::string_view{text}.substr(at);
    if (rest[0] == '"') {
      in_string = !in_string;
    } else if (in_string && rest[0] == '\\') {
      ++at;
    } else if (!in_string && (rest.starts_with("//") || rest.starts_with("/*"))) {
      const bool block = rest[1] == '*';
      const auto end = block ? rest.find("*/", 2) : rest.find_first_of("\r\n");
      if (block && end == std::string_view::npos)
        break;
      for (auto& c : std::span{text}.subspan(at, block ? end + 2 : std::min(end, rest.size())))
        c = c == '\n' ? c : ' ';
    }
  }
  return text;
}

/// Boost.JSON calls nearly everything a "syntax error", so this looks at where it stopped.
std::string syntax_cause(boost::json::error_code code, std::string_view before,
                         std::string_view rest) {
  if (code == boost::json::error::too_deep)
    return fmt::format("nested more than {} deep", max_document_depth);
  if (rest.starts_with("/*") || trim(rest).empty() || code == boost::json::error::incomplete)
    return "the JSON ends before a bracket, a quote or a comment is closed";
  if (!code || code == boost::json::error::extra_data)
    return "there is more after the end of the JSON; look for a missing { or a spare }";
  if (code == boost::json::error::illegal_leading_surrogate ||
      code == boost::json::error::illegal_trailing_surrogate)
    return "a \\u escape is half of a surrogate pair";
  if (rest.starts_with("```"))
    return "remove the Markdown fence around the JSON";
  if (before.ends_with('\\') || rest.starts_with('\\') ||
      code == boost::json::error::expected_hex_digit)
    return "a backslash in a JSON string is written \\\\";
  if (utf8_length(rest) == 0)
    return "the text is not UTF-8";
  if (rest.starts_with('\'') || rest.starts_with("“") || rest.starts_with("”"))
    return "JSON strings need straight double quotes";
  if (rest.starts_with('#'))
    return "a comment starts with //";
  if (rest.starts_with('\n') || rest.starts_with('\r'))
    return "a string is not closed on its line";
  return "not valid JSON; look for a missing comma, colon, quote or bracket";
}

Error error_after(std::string_view before, std::string_view cause) {
  const auto line = std::count(before.begin(), before.end(), '\n') + 1;
  const auto column = before.size() - (before.rfind('\n') + 1) + 1;
  return {Errc::invalid_config, fmt::format("line {}, column {}: {}", line, column, cause)};
}

} // namespace

Result<std::string_view> document_text(std::string_view bytes) {
  if (bytes.size() > max_document_bytes)
    return Error{Errc::invalid_config,
                 fmt::format("is over the limit of {} MiB", max_document_bytes / mib)};
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
      bytes.substr(0, 2).find('\0') != std::string_view::npos)
    return Error{Errc::invalid_config, "is UTF-16 or is not text; save it as UTF-8"};
  return bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

Result<Json> plain_json(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = max_document_depth;
  options.allow_trailing_commas = true;
  boost::json::basic_parser<PlainJsonWriter> parser{options};
  const auto json = without_comments(std::string{text});
  boost::json::error_code code;
  const auto used = parser.write_some(false, json.data(), json.size(), code);

  auto& writer = parser.handler();
  const auto before = text.substr(0, used);
  if (writer.repeated_key)
    return error_after(
        before, fmt::format("the key {} is repeated; keep one", in_quotes(*writer.repeated_key)));
  if (code || used < json.size())
    return error_after(before, syntax_cause(code, before, text.substr(before.size())));
  return Json::trusted(std::move(writer.json));
}

Result<Json> parse_document(std::string_view bytes) {
  const auto text = document_text(bytes);
  if (!text)
    return text.error();
  if (trim(*text).empty())
    return Error{Errc::invalid_config, "is empty; a JSON object was expected"};
  auto document = plain_json(*text);
  if (document && !document->is_object())
    return Error{Errc::invalid_config, "must hold a JSON object"};
  return document;
}

bool is_annotation(std::string_view key) {
  return key.starts_with("//") || key == "_comment" || key == "$comment" || key == "$schema";
}

} // namespace roomhost::config
