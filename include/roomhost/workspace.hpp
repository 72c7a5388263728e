#pragma once

// Checkpoints for a host, and safe access to a workspace's files. Link `roomhost::workspace`.

#include <roomhost/workspace/checkpoints/git_checkpoints.hpp>
#include <roomhost/workspace/files/workspace_files.hpp>
