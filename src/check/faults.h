// The signal handlers, which catch the host's plain loads and stores.
#pragma once

// Installs the signal handlers, in front of any that the program has installed since the last call.
void fh_catch_faults(void);

// For a thread of the library's own that is about to run the program's code. Needs no lock.
void fh_allow_faults(void);
