// A position in source text, which need not be terminated.
#pragma once

#include <ctype.h>
#include <string.h>

#include "cli/scan.h"

typedef struct {
  const char *at, *end;
} fh_cursor;

static const char fh_no_text[] = "";
static const fh_cursor fh_no_word = {fh_no_text, fh_no_text};

static inline bool fh_is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

static inline bool fh_skip_prefix(fh_cursor *text, const char *prefix) {
  const size_t length = strlen(prefix);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, prefix, length) != 0)
    return false;
  text->at += length;
  return true;
}

static inline bool fh_spells(fh_cursor word, const char *text) {
  return fh_skip_prefix(&word, text) && word.at == word.end;
}

static inline void fh_skip_past(fh_cursor *text, const char *terminator) {
  const char *found = memmem(text->at, text->end - text->at, terminator, strlen(terminator));
  text->at = found == NULL ? text->end : found + strlen(terminator);
}

static inline fh_cursor fh_take_word(fh_cursor *text) {
  fh_cursor word = {.at = text->at};
  while (text->at < text->end && fh_is_word_character(*text->at)) text->at++;
  word.end = text->at;
  return word;
}

// Takes up to the closing quote, or to the end of the line if there is none.
static inline fh_cursor fh_take_quoted(fh_cursor *text, char quote) {
  fh_cursor inside = {.at = text->at};
  while (text->at < text->end && *text->at != quote && *text->at != '\n') {
    text->at += *text->at == '\\' && text->at + 1 < text->end ? 2 : 1;
  }
  inside.end = text->at;
  if (text->at < text->end) text->at++;
  return inside;
}

static inline void fh_tell(fh_mention_handler *handler, fh_cursor name, fh_mention mention) {
  handler(name.at, name.end - name.at, mention);
}
