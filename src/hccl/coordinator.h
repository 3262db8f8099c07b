// The thread behind a root info. It admits those who have the token to their meetings, and ends
// when the last has left, or when nobody has come within the time to connect.
#pragma once

#include "hccl/settings.h"
#include "hccl/wire.h"

aclError fh_start_coordinator(const fh_hccl_settings *settings, fh_root *root);
