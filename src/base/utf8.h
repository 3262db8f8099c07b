// Paths are any bytes, and a text that is cut to fit may end within a character.
#pragma once

// Removes the bytes that are not UTF-8.
void fh_keep_utf8(char *text);
