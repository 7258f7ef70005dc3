/* The memory level's pages. They lie apart from the index, which outlives a demotion and would pin them. */
#pragma once

void *frame_take(void);
void frame_release(void *frame); /* of NULL too */

/* Gives the free ones back to the host. */
void frames_trim(void);
