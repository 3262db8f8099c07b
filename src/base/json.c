#include "base/json.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

cJSON *fh_json_text(const char *text) {
  iconv_t filter = iconv_open("UTF-8//IGNORE", "UTF-8");
  if ((intptr_t)filter == -1) return NULL;
  size_t unread = strlen(text), room = unread;
  char *valid = calloc(room + 1, 1), *end = valid;
  if (valid) iconv(filter, (char **)&text, &unread, &end, &room);
  iconv_close(filter);
  cJSON *string = valid ? cJSON_CreateString(valid) : NULL;
  free(valid);
  return string;
}
