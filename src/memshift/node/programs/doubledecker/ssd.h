/* Pages in an unnamed file, past the host's page cache, which would be memory that nobody pays for. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Makes the file at the first call. Returns NULL, or why the folder will not do. */
const char *ssd_prepare(const char *folder, uint64_t pages);

/* Returns the page's slot. */
uint32_t ssd_write(const void *data);
void ssd_free(uint32_t slot);

/* Up to DD_LANE_PAGES reads run side by side. No write may come in between. */
void ssd_begin_read(uint32_t slot, void *into);
bool ssd_finish_reads(void);

/* NULL, or what went wrong. After one fault the file is trusted no more, and every read fails. */
const char *ssd_fault(void);
