#include <roomhost/config/field.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace roomhost::config {
namespace {

constexpr std::size_t max_elements = 100'000;

bool is_plain_key(std::string_view key) {
  return !key.empty() && key.size() <= 64 && std::all_of(key.begin(), key.end(), [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '-';
  });
}

} // namespace

bool Field::blank() const {
  const auto text = value_.text();
  return !*this || text == "false" || text == "\"\"" || text == "[]" || text == "{}";
}

std::string Field::describe(std::string_view cause) const {
  return path_.empty() ? std::string{cause} : fmt::format("{}: {}", path_, cause);
}

void Field::fail(std::string_view cause) const {
  reading_->fail(describe(cause));
}

void Field::warn(std::string_view cause) const {
  reading_->warn(describe(cause));
}

Field Field::member(std::string_view key, JsonView value) const {
  auto path = path_.empty() ? path_ : path_ + '.';
  path += is_plain_key(key) ? key : in_quotes(key);
  return {*reading_, value, std::string{key}, std::move(path)};
}

std::vector<Field> Field::elements() const {
  if (*this && !value_.is_array())
    fail("must be an array");
  const auto values = value_.elements();
  if (values.size() > max_elements) {
    fail(fmt::format("has over {} elements", max_elements));
    return {};
  }
  std::vector<Field> fields;
  for (const auto& element : values) {
    fields.emplace_back(*reading_, element, key_, fmt::format("{}[{}]", path_, fields.size()));
    if (!fields.back())
      fields.back().fail("must not be null");
  }
  return fields;
}

bool Field::flag(bool fallback) const {
  if (value_.is_true() || value_.is_false())
    return value_.is_true();
  if (*this)
    fail("must be true or false, without quotes");
  return fallback;
}

std::uint64_t Field::whole_number(std::uint64_t least, std::uint64_t most) const {
  const auto number = value_.number();
  if (number && *number == std::floor(*number) && *number >= static_cast<double>(least) &&
      *number <= static_cast<double>(most))
    return static_cast<std::uint64_t>(*number);
  fail(fmt::format("must be a whole number from {} to {}{}", least, most,
                   value_.is_string() ? ", without quotes" : ""));
  return least;
}

std::string Field::literal() const {
  if (*this && !value_.is_string())
    fail("must be a string");
  auto text = value_.string();
  if (text.find('\0') != std::string::npos)
    fail("must not hold a NUL");
  return text;
}

std::vector<std::string> Field::literals() const {
  std::vector<std::string> texts;
  for (const auto& element : elements())
    texts.push_back(element.literal());
  return texts;
}

std::string Field::text(InRoom in_room) const {
  auto written = literal();
  if (!reading_->file() || reading_->error())
    return written;
  auto expansion = reading_->expand(written);
  if (!expansion) {
    fail(expansion.error().detail);
    return {};
  }
  if (in_room == InRoom::no && expansion->text.find(workspace_marker) != std::string::npos)
    fail("${workspaceFolder} cannot be used here");
  if (expansion->kept_bare_name)
    warn("$NAME is kept as text; write ${NAME} to use the variable");
  for (auto& secret : expansion->secrets)
    reading_->add_secret(std::move(secret));
  return std::move(expansion->text);
}

std::string Field::word(InRoom in_room) const {
  const bool scalar = *this && !value_.is_string() && !value_.is_object() && !value_.is_array();
  return scalar ? std::string{value_.text()} : text(in_room);
}

std::vector<std::string> Field::words(InRoom in_room) const {
  std::vector<std::string> texts;
  for (const auto& element : elements())
    texts.push_back(element.word(in_room));
  return texts;
}

Section::Section(const Field& field) : Field{field} {
  if (field && !json().is_object())
    fail("must be an object");
  for (const auto& each : json().members())
    if (const auto name = each.key.string(); !is_annotation(name))
      members_.push_back(member(name, each.value));
}

Field Section::operator[](std::string_view key) const {
  const auto found = std::find_if(members_.begin(), members_.end(),
                                  [&](const Field& each) { return each.key() == key; });
  return found != members_.end() ? *found : member(key, {});
}

Field Section::one_of(const Keys& keys) const {
  const Field* given = nullptr;
  for (const auto& each : members_) {
    if (!each || !is_among(each.key(), keys))
      continue;
    if (given)
      fail(fmt::format("has both \"{}\" and \"{}\"; keep one", given->key(), each.key()));
    given = &each;
  }
  return given ? *given : member(keys.front(), {});
}

void Section::allow_only(const Keys& keys) const {
  for (const auto& each : members_) {
    if (is_among(each.key(), keys))
      continue;
    refuse_misspelling(each, keys);
    return each.fail(fmt::format("unknown key; the keys here are {}", fmt::join(keys, ", ")));
  }
}

void refuse_misspelling(const Field& member, const Keys& keys) {
  if (is_among(member.key(), keys))
    return;
  if (const auto meant = nearest_key(member.key(), keys))
    member.fail(fmt::format("unknown key; did you mean \"{}\"?", *meant));
}

} // namespace roomhost::config
