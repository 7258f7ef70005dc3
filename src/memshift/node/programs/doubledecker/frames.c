#include "frames.h"

#include <err.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "protocol.h"

#define FRAMES_AT_ONCE 256

static void **free_frames;
static size_t free_count, made;

static void make_frames(void)
{
	made += FRAMES_AT_ONCE;
	free_frames = reallocarray(free_frames, made, sizeof *free_frames);
	char *area = mmap(NULL, FRAMES_AT_ONCE * DD_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!free_frames || area == MAP_FAILED)
		errx(1, "out of memory");
	/* A huge page would bring trimmed frames back. */
	madvise(area, FRAMES_AT_ONCE * DD_PAGE, MADV_NOHUGEPAGE);
	for (int i = 0; i < FRAMES_AT_ONCE; i++)
		frame_release(area + i * DD_PAGE);
}

void *frame_take(void)
{
	if (!free_count)
		make_frames();
	void *frame = free_frames[--free_count];
	ASAN_UNPOISON_MEMORY_REGION(frame, DD_PAGE);
	return frame;
}

void frame_release(void *frame)
{
	if (!frame)
		return;
	ASAN_POISON_MEMORY_REGION(frame, DD_PAGE);
	free_frames[free_count++] = frame;
}

void frames_trim(void)
{
	for (size_t i = 0; i < free_count; i++)
		madvise(free_frames[i], DD_PAGE, MADV_DONTNEED);
}
