#include "base/utf8.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// The bytes of the character that starts here, or 0 if none does. glibc's iconv would not do, since
// it accepts codes past Unicode's last.
static int character_length(const unsigned char *text) {
  static const uint32_t lowest[] = {[2] = 0x80, 0x800, 0x10000};
  if (*text < 0x80) return 1;
  const int length = __builtin_clz(~((uint32_t)*text << 24));
  if (length < 2 || length > 4) return 0;
  uint32_t code = *text & 0x7F >> length;
  for (int i = 1; i < length; i++) {
    if ((text[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= lowest[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

void fh_keep_utf8(char *text) {
  char *end = text;
  while (*text) {
    const int length = character_length((const unsigned char *)text);
    memmove(end, text, length);
    end += length;
    text += length ? length : 1;
  }
  *end = '\0';
}
