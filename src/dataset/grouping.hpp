#pragma once

#include "dataset/sample_list.hpp"

// Which samples have one source, such as a patient, and so must stay on one side of a split.
namespace chromatex {

/// The group that `pattern` finds in each sample's path. Refuses a pattern that is malformed or
/// matches no path, and tells `list` of each path that it misses.
GroupSource group_by_pattern(const std::string& pattern, std::span<const Sample> samples,
                             SampleList& list);

/// Gives two samples one group if any source does, or a chain of them.
void bind_groups(std::span<Sample> samples, std::span<const GroupSource> sources, SampleList& list);

/// Adds a note with a pattern for --group-pattern, if paths share stems as tiles of one source do.
void suggest_group_pattern(std::span<const Sample> samples, SampleList& list);

}  // namespace chromatex
