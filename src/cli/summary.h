// What `foothill run --summary` prints.
#pragma once

// Makes a folder for the program's processes to keep their summaries in, and tells them of it.
char *fh_summaries_begin(void);

// Prints each to standard error, removes the folder, and frees its name.
void fh_summaries_end(char *folder);
