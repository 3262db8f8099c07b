// torch_npu's tensors, which are parts of the blocks that its allocator caches.
#pragma once

// Starts to watch the client's allocator, if that has not been done. It must not hold the lock.
void fh_watch_tensors(void);
