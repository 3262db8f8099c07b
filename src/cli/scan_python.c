// Finds the packages that Python source imports, and the names that it takes from torch_npu.
#include "cli/cursor.h"

typedef struct {
  fh_cursor previous, before_that;  // the latest words of this statement
  fh_cursor alias;                  // of torch_npu
  char mark;                        // the punctuation since the previous word, or 0
  enum { OTHER, IMPORT, FROM, FROM_TORCH_NPU } statement;
  int depth;  // of brackets, within which a statement goes on
} context;

static bool is_same(fh_cursor a, fh_cursor b) {
  return a.end - a.at == b.end - b.at && memcmp(a.at, b.at, a.end - a.at) == 0;
}

static bool is_torch_npu(const context *around, fh_cursor word) {
  return fh_spells(word, "torch_npu") || (word.at < word.end && is_same(word, around->alias));
}

static bool begins_a_package(const context *around) {
  if (around->statement == IMPORT && around->mark == ',') return true;
  return !around->mark && around->statement != OTHER &&
         fh_spells(around->previous, around->statement == IMPORT ? "import" : "from");
}

static void scan_word(fh_cursor word, context *around, fh_mention_handler *handler) {
  const bool is_first = around->previous.at == around->previous.end;
  // torch_npu.x, torch.ops.npu.x, and whatever `from torch_npu import` names.
  const bool is_attribute =
      around->mark == '.' &&
      (is_torch_npu(around, around->previous) ||
       (fh_spells(around->previous, "npu") && fh_spells(around->before_that, "ops")) ||
       (fh_spells(around->previous, "ops") && fh_spells(word, "atb")));
  if (is_first && fh_spells(word, "import")) {
    around->statement = IMPORT;
  } else if (is_first && fh_spells(word, "from")) {
    around->statement = FROM;
  } else if (begins_a_package(around)) {
    fh_tell(handler, word, FH_MENTION_IMPORT);
    if (around->statement == FROM && fh_spells(word, "torch_npu"))
      around->statement = FROM_TORCH_NPU;
  } else if (fh_spells(around->previous, "as")) {
    if (around->statement == IMPORT && fh_spells(around->before_that, "torch_npu"))
      around->alias = word;
  } else if (is_attribute || around->statement == FROM_TORCH_NPU) {
    fh_tell(handler, word, FH_MENTION_TORCH_NPU);
  } else if (!fh_spells(around->previous, "def")) {
    fh_tell(handler, word, around->mark == '.' ? FH_MENTION_ATTRIBUTE : FH_MENTION_PYTHON_NAME);
  }
  around->before_that = around->previous;
  around->previous = word;
  around->mark = 0;
}

static fh_cursor take_string(fh_cursor *text) {
  const char quote = *text->at, triple[] = {quote, quote, quote, '\0'};
  if (!fh_skip_prefix(text, triple)) {
    text->at++;
    return fh_take_quoted(text, quote);
  }
  fh_cursor inside = {text->at, text->at};
  while (text->at < text->end && !fh_skip_prefix(text, triple)) {
    inside.end = text->at += *text->at == '\\' && text->at + 1 < text->end ? 2 : 1;
  }
  return inside;
}

static bool is_format_prefix(fh_cursor word, const char *quote) {
  const ptrdiff_t length = word.end - word.at;
  return word.end == quote && length <= 2 &&
         (memchr(word.at, 'f', length) || memchr(word.at, 'F', length));
}

// A field cannot hold its string's own quotes, so the depth of these is small.
static void scan_fields(fh_cursor string, fh_mention_handler *handler) {
  for (fh_skip_past(&string, "{"); string.at < string.end; fh_skip_past(&string, "{")) {
    const char *field = string.at;
    fh_skip_past(&string, "}");
    fh_scan_python(field, string.at - field, handler);
  }
}

// A string that begins with a name may be for getattr or import_module.
static void scan_string(fh_cursor *text, const context *around, fh_mention_handler *handler) {
  const bool is_formatted = is_format_prefix(around->previous, text->at);
  fh_cursor inside = take_string(text);
  if (is_formatted) return scan_fields(inside, handler);
  const fh_cursor word = fh_take_word(&inside);
  if (fh_spells(around->before_that, "getattr") && inside.at == inside.end) {
    fh_tell(handler, word,
            is_torch_npu(around, around->previous) ? FH_MENTION_TORCH_NPU : FH_MENTION_ATTRIBUTE);
  } else if (fh_spells(around->previous, "import_module") ||
             fh_spells(around->previous, "__import__")) {
    fh_tell(handler, word, FH_MENTION_IMPORT);
  }
}

static void scan_mark(char mark, context *around) {
  around->depth += (strchr("([{", mark) != NULL) - (around->depth > 0 && strchr(")]}", mark));
  if (around->depth == 0 && strchr("\n\r;:", mark)) {
    *around = (context){fh_no_word, fh_no_word, around->alias};
  } else if (!isspace((unsigned char)mark)) {
    around->mark = mark;
  }
}

void fh_scan_python(const char *source, size_t size, fh_mention_handler *handler) {
  fh_cursor text = {source, source + size};
  context around = {fh_no_word, fh_no_word, fh_no_word};
  while (text.at < text.end) {
    if (fh_is_word_character(*text.at)) {
      const fh_cursor word = fh_take_word(&text);
      // As in ctypes: library.aclrtMalloc(...).
      if (around.mark == '.' && text.at < text.end && *text.at == '(') {
        fh_tell(handler, word, FH_MENTION_CALL);
      }
      scan_word(word, &around, handler);
    } else if (*text.at == '"' || *text.at == '\'') {
      scan_string(&text, &around, handler);
    } else if (*text.at == '#') {
      fh_skip_past(&text, "\n");
      scan_mark('\n', &around);
    } else if (!fh_skip_prefix(&text, "\\\n") && !fh_skip_prefix(&text, "\\\r\n")) {
      scan_mark(*text.at++, &around);
    }
  }
}
