// The checker's own mappings. Addresses and sizes are whole pages, and no lock is needed.
#pragma once

#include <stdbool.h>
#include <stddef.h>

size_t fh_page_bytes(void);
size_t fh_whole_pages(size_t bytes);  // rounded up

char *fh_pages_claim(size_t bytes);  // addresses that fault; null on failure
void fh_pages_release(char *start, size_t bytes);

// These replace what was at `start`.
void fh_pages_seal(char *start, size_t bytes);                 // with addresses that fault
bool fh_pages_renew(char *start, size_t bytes);                // with private zeros
bool fh_pages_alias(char *start, char *shared, size_t bytes);  // with a shared mapping's pages

// Puts the same new memory at both addresses. It begins with the first `kept` bytes of `original`.
bool fh_pages_twin(char *twin, char *original, size_t bytes, size_t kept);

// Puts zeros behind the page that holds any address.
bool fh_page_lend(const char *address);
