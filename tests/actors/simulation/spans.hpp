#pragma once

#include "stepping.hpp"

#include <set>

namespace roomhost::simulation {

/// For when all work is over.
inline void check_spans(const Tracer& tracer, const std::vector<Span>& spans) {
  // Each open span holds its tracer, as the world does.
  insist(tracer.weak_from_this().use_count() == 1, "I3: a span is left open");
  std::set<std::uint64_t> ended;
  for (const auto& span : spans)
    insist(ended.insert(span.context.span.value).second, "I3: a span has ended twice");
  for (const auto& span : spans)
    insist(!span.parent || ended.contains(span.parent.value), "I3: a span's parent is missing");
}

} // namespace roomhost::simulation
