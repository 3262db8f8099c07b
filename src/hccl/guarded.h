// For the engines, whose libraries throw: an exception becomes the `why` of engine.h.
#pragma once

#include <cstdio>
#include <exception>

extern "C" {
#include "hccl/engine.h"
}

template <class Action>
bool guarded(fh_text *why, Action action) {
  try {
    action();
    return true;
  } catch (const std::exception &error) {
    std::snprintf(why->text, sizeof why->text, "%s", error.what());
    return false;
  }
}
