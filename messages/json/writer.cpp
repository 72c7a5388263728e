#include <roomhost/messages/json/writer.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace roomhost {
namespace {

constexpr std::size_t usual_object_bytes = 119;

/// How many of the first bytes stand for themselves in a string.
std::size_t plain_prefix(std::string_view text) {
  static constexpr auto plain = [] {
    std::array<bool, 256> table{};
    for (std::size_t byte = ' '; byte < 0x80; ++byte)
      table[byte] = byte != '"' && byte != '\\';
    return table;
  }();
  std::size_t size = 0;
  while (size < text.size() && plain[static_cast<unsigned char>(text[size])])
    ++size;
  return size;
}

} // namespace

void append_json(std::string& out, std::string_view text) {
  out += '"';
  for (;;) {
    const auto plain = plain_prefix(text);
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty())
      break;
    const auto length = utf8_length(text);
    if (length != 1)
      out += length == 0 ? "\xEF\xBF\xBD" : text.substr(0, length);
    else if (const auto at = std::string_view{"\"\\\n\r\t"}.find(text[0]); at != std::string::npos)
      out.append({'\\', "\"\\nrt"[at]});
    else
      out += fmt::format("\\u{:04x}", static_cast<int>(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

void append_json(std::string& out, JsonView value) {
  const auto text = value.present() ? value.text() : "null";
  // Room for the closing brackets too, or they would make a large payload move again.
  if (out.size() + text.size() > out.capacity())
    out.reserve(out.size() + text.size() + 64);
  out += text;
}

void append_json(std::string& out, double number) {
  out += std::isfinite(number) ? fmt::format(FMT_COMPILE("{}"), number) : "null";
}

void append_json(std::string& out, const JsonObject& object) {
  append_json(out, JsonView{object.text_});
  out += '}';
}

void append_json(std::string& out, const JsonArray& array) {
  append_json(out, JsonView{array.text_});
  out += ']';
}

void append_json(std::string& out, const std::vector<std::string>& texts) {
  JsonArray array;
  for (const auto& text : texts)
    array.add(text);
  append_json(out, array);
}

void append_json(std::string& out, const std::map<std::string, std::string>& texts) {
  JsonObject object;
  for (const auto& [key, text] : texts)
    object.add(key, text);
  append_json(out, object);
}

JsonObject& JsonObject::add(const JsonMember& member) {
  if (text_.size() > 1)
    text_ += ',';
  text_.append(member.key.text()).append(":").append(member.value.text());
  return *this;
}

void JsonObject::start_member(std::string_view key) {
  if (text_.size() > 1)
    text_ += ',';
  else
    text_.reserve(usual_object_bytes);
  append_json(text_, key);
  text_ += ':';
}

std::string JsonObject::take() {
  return std::move(text_ += '}');
}

std::string JsonArray::take() {
  return std::move(text_ += ']');
}

} // namespace roomhost
