#include "cli/sarif.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/json.h"
#include "cli/text.h"
#include "foothill/foothill.h"

static void write_message(const char *key, const char *text) {
  fh_json_open(key, '{');
  fh_json_string("text", text);
  fh_json_close('}');
}

void fh_sarif_begin(void) {
  fh_json_open(NULL, '{');
  fh_json_string("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
  fh_json_string("version", "2.1.0");
  fh_json_open("runs", '[');
  fh_json_open(NULL, '{');
  fh_json_open("tool", '{');
  fh_json_open("driver", '{');
  fh_json_string("name", "foothill check");
  fh_json_string("version", foothillGetVersion());
  fh_json_open("rules", '[');
  for (int kind = 0; kind < FH_FINDING_KINDS; kind++) {
    fh_json_open(NULL, '{');
    fh_json_string("id", fh_rules[kind].name);
    write_message("shortDescription", fh_rules[kind].summary);
    fh_json_close('}');
  }
  fh_json_close(']');
  fh_json_close('}');
  fh_json_close('}');
  fh_json_open("results", '[');
}

void fh_sarif_end(void) {
  for (const char *bracket = "]}]}"; *bracket; bracket++) fh_json_close(*bracket);
}

// Code review tools want a path from the top of the repository, which is where CI runs. A compiler
// records paths from the build folder, such as /repo/build/../src/main.c.
static char *relative_path(const char *path) {
  char *real = realpath(path, NULL), *here = getcwd(NULL, 0);
  const char *rest = real ? real : path;
  char *relative = fh_format("%s", "");
  while (here && *rest == '/') {
    const size_t length = strcmp(here, "/") == 0 ? 0 : strlen(here);
    if (strncmp(rest, here, length) == 0 && rest[length] == '/') {
      rest += length + strspn(rest + length, "/");
    } else {
      *strrchr(here, '/') = '\0';
      char *higher = fh_format("%s../", relative);
      free(relative);
      relative = higher;
    }
  }
  char *whole = fh_format("%s%s", relative, rest);
  free(relative);
  free(real);
  free(here);
  return whole;
}

static void write_uri(const char *path) {
  char *relative = relative_path(path), *uri = fh_format("%*s", 3 * (int)strlen(relative), "");
  char *end = uri;
  for (const char *at = relative; *at; at++) {
    const bool is_plain = isalnum((unsigned char)*at) || strchr("/-._~", *at);
    end += sprintf(end, is_plain ? "%c" : "%%%02X", (unsigned char)*at);
  }
  fh_json_string("uri", uri);
  free(uri);
  free(relative);
}

// GitHub refuses a result that has no file, so a frame with no source stands at its binary.
static void write_location(const char *key, const fh_frame *frame, const char *label) {
  const char *file = frame->file[0] ? frame->file : frame->module[0] ? frame->module : "unknown";
  fh_json_open(key, '{');
  fh_json_open("physicalLocation", '{');
  fh_json_open("artifactLocation", '{');
  char *path = fh_format("%s%s%s", frame->folder, frame->folder[0] ? "/" : "", file);
  write_uri(path);
  free(path);
  fh_json_close('}');
  if (frame->line > 0) {
    fh_json_open("region", '{');
    fh_json_integer("startLine", frame->line);
    fh_json_close('}');
  }
  fh_json_close('}');
  fh_json_open("logicalLocations", '[');
  fh_json_open(NULL, '{');
  fh_json_string("name", frame->function[0] ? frame->function : file);
  fh_json_close('}');
  fh_json_close(']');
  if (label[0]) write_message("message", label);
  fh_json_close('}');
}

static void write_innermost(const char *key, const fh_party *party) {
  static const fh_frame unknown;
  const fh_frame *location = fh_location_of(party);
  fh_json_open(key, '[');
  write_location(NULL, location ? location : &unknown, party->label);
  fh_json_close(']');
}

static void write_stack(const fh_party *party) {
  if (party->depth == 0) return;
  fh_json_open(NULL, '{');
  if (party->label[0]) write_message("message", party->label);
  fh_json_open("frames", '[');
  for (const fh_frame *frame = party->frames; frame < party->frames + party->depth; frame++) {
    if (frame->role == FH_PLUMBING && frame != fh_location_of(party)) continue;
    fh_json_open(NULL, '{');
    write_location("location", frame, "");
    if (frame->module[0]) fh_json_string("module", frame->module);
    fh_json_close('}');
  }
  fh_json_close(']');
  fh_json_close('}');
}

void fh_sarif_result(const fh_report *report) {
  fh_json_open(NULL, '{');
  fh_json_string("ruleId", fh_rules[report->kind].name);
  fh_json_integer("ruleIndex", report->kind);
  fh_json_string("level", fh_severity_names[report->severity]);
  char *text = fh_format("%s: %s.%s%s", report->call, report->message,
                         report->fix[0] ? " Fix: " : "", report->fix);
  write_message("message", text);
  free(text);
  write_innermost("locations", &report->culprit);
  if (report->other.depth > 0) write_innermost("relatedLocations", &report->other);
  fh_json_open("properties", '{');
  fh_json_string("process", report->process);
  fh_json_close('}');
  fh_json_open("stacks", '[');
  write_stack(&report->culprit);
  write_stack(&report->other);
  fh_json_close(']');
  fh_json_close('}');
}
