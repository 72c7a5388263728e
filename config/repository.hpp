#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

inline const Keys repository_keys{"url", "ref", "headers"};

/// Resolvers and other programs' files may have a `repository` of their own, such as a name or a
/// provider's whole record. That is told apart by its keys, but one that is misspelt fails.
bool names_a_clone(const Field& field);

RepositorySpec read_repository(const Section& section);

/// Fails with `invalid_config`.
Result<void> check_repository(const RepositorySpec& repository);

} // namespace roomhost::config
