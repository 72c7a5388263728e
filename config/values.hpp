#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// Makes `path`, which `field` gave, absolute, unless it is empty or starts at the workspace.
std::string resolve_path(const Field& field, std::string path);
std::string read_path(const Field& field, InRoom in_room = InRoom::no);

/// The place of the field's text among `names`.
std::size_t read_position(const Field& field, const Keys& names);

/// `names` are in the order of the enumeration.
template <class Choice>
Choice read_choice(const Field& field, const Keys& names) {
  return static_cast<Choice>(read_position(field, names));
}

/// An http or https URL.
std::string read_url(const Field& field, InRoom in_room = InRoom::no);

/// A program and its arguments, from an array or from one string, which is never split. It is
/// never empty.
std::vector<std::string> read_argv(const Field& field, InRoom in_room);

/// Each reads an object, or an array of `{name, value}`. A `null` value unsets its name.
Environment read_environment(const Field& field, InRoom in_room, Environment base = {});
Headers read_headers(const Field& field, InRoom in_room);

/// Fails unless the headers, which `field` gave, can be sent as they are.
void check_headers(const Field& field, const Headers& headers);

} // namespace roomhost::config
