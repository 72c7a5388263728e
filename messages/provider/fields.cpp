#include <roomhost/messages/provider/fields.hpp>

#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

#include <array>

namespace roomhost::provider {
namespace {

bool is_capital(char c) {
  return c >= 'A' && c <= 'Z';
}

char in_lower_case(char c) {
  return is_capital(c) ? static_cast<char>(c - 'A' + 'a') : c;
}

std::string letters_of(std::string_view key) {
  // Unicode's rules for case make ASCII letters of these.
  constexpr std::array<std::pair<std::string_view, char>, 4> alike{
      {{"\u017F", 's'}, {"\u212A", 'k'}, {"\u0130", 'i'}, {"\u0131", 'i'}}};
  std::string letters;
  for (; !key.empty() && key.front() != '\0'; key.remove_prefix(1)) {
    if (is_alphanumeric(key.front())) {
      letters += in_lower_case(key.front());
    } else if (static_cast<unsigned char>(key.front()) >= 0x80) {
      for (const auto& [spelling, letter] : alike)
        if (key.starts_with(spelling))
          letters += letter;
    }
  }
  return letters;
}

} // namespace

Fields::Fields(JsonView object, Verdict& verdict) : text_{object.text()}, verdict_{verdict} {
  auto members = object.members();
  fields_.reserve(members.size());
  for (auto& [key, value] : members) {
    auto letters = letters_of(key.string());
    fields_.push_back({std::move(key), std::move(letters), std::move(value)});
  }
}

JsonView Fields::operator[](std::string_view name) const {
  const auto letters = letters_of(name);
  JsonView found;
  for (const auto& field : fields_) {
    if (field.letters != letters)
      continue;
    if (!field.key.equals(name) && !field.key.equals(snake_case(name))) {
      verdict_.refuse(
          {Errc::invalid_request, fmt::format("the request has the key {}, which must be spelt {}",
                                              in_quotes(field.key.string()), in_quotes(name))});
      break;
    }
    if (found.present()) {
      verdict_.refuse({Errc::invalid_request,
                       fmt::format("the request has the key {} twice", in_quotes(name))});
      break;
    }
    found = field.value;
  }
  return found;
}

std::string snake_case(std::string_view camel_case) {
  std::string name;
  for (const char c : camel_case) {
    if (is_capital(c))
      name += '_';
    name += in_lower_case(c);
  }
  return name;
}

} // namespace roomhost::provider
