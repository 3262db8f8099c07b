// What each rank of a communicator has reached and the others have yet to match. From this follow
// the mistakes that hang a cluster, as soon as they are made.
#pragma once

#include "hccl/wire.h"

typedef struct fh_ledger fh_ledger;

fh_ledger *fh_ledger_create(int size);  // null if memory ran out
void fh_ledger_destroy(fh_ledger *ledger);

// `seconds` is how long the rank will wait. False if memory ran out.
bool fh_ledger_add(fh_ledger *ledger, int rank, const fh_notice *notice, int32_t seconds);

// The rank will add nothing more.
void fh_ledger_retire(fh_ledger *ledger, int rank, bool said_goodbye);

// Strikes out what matches. True if what is left never can, or has run out of time.
bool fh_ledger_judge(fh_ledger *ledger, fh_verdict *verdict);

// A rank that has gone without a goodbye, or -1.
int fh_ledger_casualty(const fh_ledger *ledger);

// For a rank that finds the coordinator gone, and with it the rank `host`.
void fh_blame_for_absence(int rank, const fh_notice *notice, int host, fh_verdict *verdict);

// "rank 2" or "ranks 2, 3 and 5".
fh_text fh_ranks_text(const bool *is_named, int size);
