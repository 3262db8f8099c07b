#include "base/json.h"

#include "base/utf8.h"

cJSON *fh_json_text(const char *text) {
  cJSON *string = cJSON_CreateString(text);
  if (string) fh_keep_utf8(string->valuestring);
  return string;
}
