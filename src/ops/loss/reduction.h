// A loss's `reduction` argument, with PyTorch's numbers.
#pragma once

enum { FH_LOSS_NONE, FH_LOSS_MEAN, FH_LOSS_SUM };
