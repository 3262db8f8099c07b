// Tells uses from definitions by what surrounds a word, without preprocessing. In doubt it says
// "use", so that nothing missing goes unreported.
#include "cli/cursor.h"

// Bounds the search for the end of a parameter list, so that time stays linear in any input.
enum { LONGEST_PARAMETER_LIST = 4096 };

typedef struct {
  char before;          // the first character of the previous token
  bool follows_type;    // so a word here is being declared
  bool follows_member;  // . or ->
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

static fh_mention classify(const context *around, fh_cursor after) {
  if (next_is(after, "::")) return FH_MENTION_SCOPE;
  if (next_is(after, "(")) {
    return body_follows_parameters(after) ? FH_MENTION_DEFINITION : FH_MENTION_CALL;
  }
  const bool is_enumerator = around->in_enumeration && strchr("{,", around->before);
  const bool is_declared = around->follows_type && next_is_among(after, "=,;)[:");
  return is_enumerator || is_declared || next_is(after, "{") ? FH_MENTION_DEFINITION
                                                             : FH_MENTION_USE;
}

static void scan_word(fh_cursor *text, context *around, fh_mention_handler *handler) {
  static const char *const qualifiers[] = {"const", "volatile", NULL};
  static const char *const no_types[] = {"return", "else", "case",  "new",   "sizeof",    "throw",
                                         "struct", "enum", "class", "union", "namespace", NULL};
  const fh_cursor word = fh_take_word(text);
  if (!around->follows_member) fh_tell(handler, word, classify(around, *text));
  around->in_enumeration |= fh_spells(word, "enum");
  around->follows_member = false;
  if (!is_among(word, qualifiers)) {
    around->follows_type = !is_among(word, no_types) && !isdigit((unsigned char)*word.at);
  }
}

static void scan_directive(fh_cursor *text, fh_mention_handler *handler) {
  static const char *const without_uses[] = {"if",    "ifdef", "ifndef",  "elif",
                                             "undef", "error", "warning", NULL};
  skip_blanks(text);
  const fh_cursor directive = fh_take_word(text);
  if (is_among(directive, without_uses)) return fh_skip_past(text, "\n");
  skip_blanks(text);
  if (fh_spells(directive, "define")) {
    fh_tell(handler, fh_take_word(text), FH_MENTION_DEFINITION);
  } else if (fh_spells(directive, "include") && fh_skip_prefix(text, "<")) {
    fh_tell(handler, fh_take_quoted(text, '>'), FH_MENTION_INCLUDE);
  } else if (fh_spells(directive, "include") && fh_skip_prefix(text, "\"")) {
    fh_tell(handler, fh_take_quoted(text, '"'), FH_MENTION_INCLUDE);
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
  if (mark != '*' && mark != '&') around->follows_type = mark == '}' || mark == '>';
  if (mark == ';' || mark == ')') around->in_enumeration = false;
  if (mark == '#') scan_directive(text, handler);
  if (mark == '"') scan_string(text, handler);
  if (mark == '\'' && !isdigit((unsigned char)around->before)) fh_take_quoted(text, '\'');
}

void fh_scan_source(const char *source, size_t size, fh_mention_handler *handler) {
  fh_cursor text = {source, source + size};
  context around = {.before = ';'};
  for (skip_blanks(&text); text.at < text.end; skip_blanks(&text)) {
    const char first = *text.at;
    (fh_is_word_character(first) ? scan_word : scan_punctuation)(&text, &around, handler);
    around.before = first;
  }
}
