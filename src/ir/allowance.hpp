#pragma once

#include <filesystem>

namespace orrery::ir {

/// The bytes that this process may use: the least that the machine, `ulimit` and its control groups allow.
/// Containers and batch systems set the last. `root` is where /proc and /sys are found.
double memory_allowance(const std::filesystem::path& root = "/");

}  // namespace orrery::ir
