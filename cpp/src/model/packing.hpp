#pragma once

#include <functional>
#include <string_view>

#include "sepset/network.hpp"
#include "support/job.hpp"

namespace sepset {

/// Hands `write` a network as bytes, piece by piece. They serve another process of the same release and byte
/// order, and have none of the limits of a file.
void pack(const Network& network, const std::function<void(std::string_view)>& write);

/// Throws ModelError for bytes that `pack` did not make.
Network unpack(std::string_view bytes, Job& job);

}  // namespace sepset
