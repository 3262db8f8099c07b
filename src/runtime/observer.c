#include "runtime/observer.h"

fh_observer_hooks fh_observer;
