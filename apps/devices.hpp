#pragma once

namespace orrery::cli {

/// `orrery devices`
void list_devices();

}  // namespace orrery::cli
