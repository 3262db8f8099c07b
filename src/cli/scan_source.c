// Tells uses from definitions by what surrounds a word, without preprocessing. In doubt it says
// "use", so that nothing missing goes unreported.
#include <stdio.h>

#include "cli/cursor.h"

// Bounds the search for the end of a parameter list, so that time stays linear in any input.
enum { LONGEST_PARAMETER_LIST = 4096 };
enum { LONGEST_DELIMITER = 16 };  // of a raw string

typedef struct {
  char before;          // the first character of the previous token
  bool follows_type;    // so a word here is being declared
  bool follows_member;  // . or ->
  fh_cursor word;       // the previous token, if that is a word
  bool in_enumeration;  // from `enum` to the next ; or )
} context;

static void skip_blanks(fh_cursor *text) {
  while (text->at < text->end) {
    if (isspace((unsigned char)*text->at) || *text->at == '\\') {
      text->at++;
    } else if (fh_skip_prefix(text, "//")) {
      fh_skip_past(text, "\n");
    } else if (fh_skip_prefix(text, "/*")) {
      fh_skip_past(text, "*/");
    } else {
      return;
    }
  }
}

static bool next_is(fh_cursor text, const char *prefix) {
  skip_blanks(&text);
  return fh_skip_prefix(&text, prefix);
}

static bool next_is_among(fh_cursor text, const char *characters) {
  skip_blanks(&text);
  return text.at < text.end && strchr(characters, *text.at);
}

static bool is_among(fh_cursor word, const char *const *words) {
  while (*words && !fh_spells(word, *words)) words++;
  return *words != NULL;
}

static bool body_follows_parameters(fh_cursor text) {
  if (text.end - text.at > LONGEST_PARAMETER_LIST) text.end = text.at + LONGEST_PARAMETER_LIST;
  for (int depth = 0; text.at < text.end;) {
    const char c = *text.at++;
    depth += (c == '(') - (c == ')');
    if (c != ')' || depth > 0) continue;
    return next_is(text, "{") || next_is(text, "const") || next_is(text, "noexcept");
  }
  return false;
}

static bool is_in_capitals(fh_cursor word) {
  while (word.at < word.end && !islower((unsigned char)*word.at)) word.at++;
  return word.at == word.end;
}

// `flags & NAME;` has the form of a declaration, but only a constant is in capitals.
static bool is_declared(const context *around, fh_cursor word, fh_cursor after) {
  if (!around->follows_type || next_is(after, "==")) return false;
  const bool may_be_operand = strchr("*&>", around->before) && is_in_capitals(word);
  return next_is_among(after, may_be_operand ? "=[" : "=,;)[:{");
}

static fh_mention classify(const context *around, fh_cursor word, fh_cursor after) {
  static const char *const tags[] = {"struct", "enum", "class", "union", "namespace", NULL};
  if (next_is(after, "::") || (fh_spells(around->word, "namespace") && next_is(after, ";"))) {
    return FH_MENTION_SCOPE;
  }
  if (next_is(after, "(")) {
    return body_follows_parameters(after) ? FH_MENTION_DEFINITION : FH_MENTION_CALL;
  }
  const bool is_enumerator = around->in_enumeration && strchr("{,", around->before);
  const bool is_tag = is_among(around->word, tags) && next_is_among(after, "{:");
  return is_enumerator || is_tag || is_declared(around, word, after) ? FH_MENTION_DEFINITION
                                                                     : FH_MENTION_USE;
}

// What follows R", up to the closing bracket, delimiter and quote.
static void skip_raw_string(fh_cursor *text) {
  const char *delimiter = text->at;
  while (text->at < text->end && text->at - delimiter < LONGEST_DELIMITER && *text->at != '(') {
    text->at++;
  }
  char ending[LONGEST_DELIMITER + sizeof ")\""];
  snprintf(ending, sizeof ending, ")%.*s\"", (int)(text->at - delimiter), delimiter);
  fh_skip_past(text, ending);
}

static void scan_word(fh_cursor *text, context *around, fh_mention_handler *handler) {
  static const char *const qualifiers[] = {"const", "volatile", NULL};
  static const char *const no_types[] = {"return", "else", "case",  "new",   "sizeof",    "throw",
                                         "struct", "enum", "class", "union", "namespace", NULL};
  static const char *const raw_prefixes[] = {"R", "LR", "uR", "UR", "u8R", NULL};
  const fh_cursor word = fh_take_word(text);
  if (is_among(word, raw_prefixes) && fh_skip_prefix(text, "\"")) skip_raw_string(text);
  if (!around->follows_member) fh_tell(handler, word, classify(around, word, *text));
  around->word = word;
  around->in_enumeration |= fh_spells(word, "enum");
  around->follows_member = false;
  if (!is_among(word, qualifiers)) {
    around->follows_type = !is_among(word, no_types) && !isdigit((unsigned char)*word.at);
  }
}

static void scan_header_name(fh_cursor *text, fh_mention_handler *handler) {
  skip_blanks(text);
  if (fh_skip_prefix(text, "<")) {
    fh_tell(handler, fh_take_quoted(text, '>'), FH_MENTION_INCLUDE);
  } else if (fh_skip_prefix(text, "\"")) {
    fh_tell(handler, fh_take_quoted(text, '"'), FH_MENTION_INCLUDE);
  }
}

static void scan_directive(fh_cursor *text, fh_mention_handler *handler) {
  static const char *const without_uses[] = {"if",    "ifdef", "ifndef",  "elif",
                                             "undef", "error", "warning", NULL};
  static const char *const inclusions[] = {"include", "include_next", "import", NULL};
  skip_blanks(text);
  const fh_cursor directive = fh_take_word(text);
  if (is_among(directive, without_uses)) return fh_skip_past(text, "\n");
  skip_blanks(text);
  if (fh_spells(directive, "define")) {
    fh_tell(handler, fh_take_word(text), FH_MENTION_DEFINITION);
    fh_cursor body = *text;
    scan_header_name(&body, handler);
  } else if (is_among(directive, inclusions)) {
    scan_header_name(text, handler);
  }
}

// A string that is one word may be on its way to dlsym.
static void scan_string(fh_cursor *text, fh_mention_handler *handler) {
  fh_cursor inside = fh_take_quoted(text, '"');
  const fh_cursor word = fh_take_word(&inside);
  if (inside.at == inside.end) fh_tell(handler, word, FH_MENTION_CALL);
}

static void scan_punctuation(fh_cursor *text, context *around, fh_mention_handler *handler) {
  const bool is_arrow = fh_skip_prefix(text, "->"),
             is_pasting = !is_arrow && fh_skip_prefix(text, "##");
  const char mark = is_arrow ? '.' : is_pasting ? ' ' : *text->at++;
  around->follows_member = mark == '.';
  around->word = fh_no_word;
  if (mark != '*' && mark != '&') around->follows_type = mark == '}' || mark == '>';
  if (mark == ';' || mark == ')') around->in_enumeration = false;
  if (mark == '#') scan_directive(text, handler);
  if (mark == '"') scan_string(text, handler);
  if (mark == '\'' && !isdigit((unsigned char)around->before)) fh_take_quoted(text, '\'');
}

void fh_scan_source(const char *source, size_t size, fh_mention_handler *handler) {
  fh_cursor text = {source, source + size};
  context around = {.before = ';', .word = fh_no_word};
  for (skip_blanks(&text); text.at < text.end; skip_blanks(&text)) {
    const char first = *text.at;
    (fh_is_word_character(first) ? scan_word : scan_punctuation)(&text, &around, handler);
    around.before = first;
  }
}
