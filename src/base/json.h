// JSON is cJSON's to write. This adds the one thing that it leaves to its caller.
#pragma once

#include <cJSON/cJSON.h>

// A string of the user's, less any bytes that are not UTF-8. Null if memory ran out.
cJSON *fh_json_text(const char *text);
