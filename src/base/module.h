// The parts that load on first use: libfoothill_<name>.so, beside this library.
#pragma once

// Null if the module does not load, and dlerror says why. `flags` are added to dlopen's.
void *fh_module_symbol(const char *name, const char *symbol, int flags);
