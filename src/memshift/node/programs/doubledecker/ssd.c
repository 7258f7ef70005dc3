#include "ssd.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "protocol.h"

/* Writes gather in memory, and go out this many at a time. */
#define BATCH 64

struct batch {
	struct iocb jobs[BATCH];
	int count;
};

static int file = -1;
static aio_context_t context;
static struct batch writes, reads;
static _Alignas(DD_PAGE) char unwritten[BATCH][DD_PAGE];
/* Not read straight into a guest's memory, where it could spoil the checksum, or see another's page. */
static _Alignas(DD_PAGE) char arriving[DD_LANE_PAGES][DD_PAGE];
static uint32_t *free_slots, free_count, slots_made, room;
static uint64_t *checksums; /* by slot, since a damaged file can be read without an error */
static void *destinations[DD_LANE_PAGES];
static char fault[128];

const char *ssd_fault(void)
{
	return *fault ? fault : NULL;
}

static void fail(const char *doing, int error)
{
	if (!*fault)
		snprintf(fault, sizeof fault, "cannot %s the SSD file: %s", doing, strerror(error));
}

static const char *create(const char *folder)
{
	struct statfs disk;
	if (statfs(folder, &disk))
		return strerror(errno);
	if (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC)
		return "it is in memory, not on a disk";
	if (!context && syscall(SYS_io_setup, BATCH, &context))
		return "the kernel offers no asynchronous I/O";

	char *path;
	if (asprintf(&path, "%s/doubledecker.XXXXXX", folder) < 0)
		errx(1, "out of memory");
	int made = mkstemp(path), error = errno;
	if (made >= 0)
		unlink(path);
	free(path);
	if (made < 0)
		return strerror(error);
	if (fcntl(made, F_SETFL, O_DIRECT)) {
		close(made);
		return "its file system has no direct I/O";
	}
	file = made;
	return NULL;
}

const char *ssd_prepare(const char *folder, uint64_t pages)
{
	const char *refusal = file < 0 ? create(folder) : NULL;
	if (refusal)
		return refusal;
	/* Writes that extend a file run one by one. If this fails they still run, and report a lack of room. */
	off_t length = (pages + 1) * DD_PAGE;
	if (lseek(file, 0, SEEK_END) < length && ftruncate(file, length))
		warn("cannot size the SSD file");
	return NULL;
}

static void run(struct batch *batch, const char *doing)
{
	struct iocb *jobs[BATCH];
	struct io_event events[BATCH];
	long started = 0, ended = 0;

	for (int i = 0; i < batch->count; i++)
		jobs[i] = &batch->jobs[i];
	while (started < batch->count && !*fault) {
		long more = syscall(SYS_io_submit, context, batch->count - started, jobs + started);
		if (more > 0)
			started += more;
		else
			fail(doing, errno);
	}
	while (ended < started) {
		long more = syscall(SYS_io_getevents, context, started - ended, BATCH, events, NULL);
		if (more < 0 && errno != EINTR)
			err(1, "io_getevents");
		for (long i = 0; i < more; i++, ended++)
			if (events[i].res != DD_PAGE)
				fail(doing, events[i].res < 0 ? -events[i].res : EIO);
	}
	batch->count = 0;
}

static void *add(struct batch *batch, int operation, uint32_t slot, void *buffer)
{
	batch->jobs[batch->count++] = (struct iocb){
		.aio_lio_opcode = operation,
		.aio_fildes = file,
		.aio_buf = (uintptr_t)buffer,
		.aio_nbytes = DD_PAGE,
		.aio_offset = (int64_t)slot * DD_PAGE,
	};
	return buffer;
}

static void *find_unwritten(uint32_t slot)
{
	for (int i = 0; i < writes.count; i++)
		if (writes.jobs[i].aio_offset == (int64_t)slot * DD_PAGE)
			return unwritten[i];
	return NULL;
}

static uint64_t checksum(const void *page)
{
	uint64_t sum = 1, word;
	for (int offset = 0; offset < DD_PAGE; offset += sizeof word) {
		memcpy(&word, page + offset, sizeof word);
		sum = (sum ^ word) * 0x9e3779b97f4a7c15;
		sum ^= sum >> 32;
	}
	return sum;
}

static uint32_t take_slot(void)
{
	if (free_count)
		return free_slots[--free_count];
	if (slots_made == room) {
		room += room / 2 + BATCH;
		free_slots = reallocarray(free_slots, room, sizeof *free_slots);
		checksums = reallocarray(checksums, room, sizeof *checksums);
		if (!free_slots || !checksums)
			errx(1, "out of memory");
	}
	return slots_made++;
}

uint32_t ssd_write(const void *data)
{
	uint32_t slot = take_slot();
	/* Two writes to one slot could land in either order. */
	void *buffer = find_unwritten(slot) ?: add(&writes, IOCB_CMD_PWRITE, slot, unwritten[writes.count]);
	checksums[slot] = checksum(memcpy(buffer, data, DD_PAGE));
	if (writes.count == BATCH)
		run(&writes, "write to");
	return slot;
}

void ssd_free(uint32_t slot)
{
	free_slots[free_count++] = slot;
}

void ssd_begin_read(uint32_t slot, void *into)
{
	/* Served from the batch, it would be a hit on the SSD at the price of memory. */
	if (find_unwritten(slot))
		run(&writes, "write to");
	destinations[reads.count] = into;
	add(&reads, IOCB_CMD_PREAD, slot, arriving[reads.count]);
}

bool ssd_finish_reads(void)
{
	int count = reads.count;
	run(&reads, "read from");
	for (int i = 0; i < count && !*fault; i++)
		if (checksum(arriving[i]) == checksums[reads.jobs[i].aio_offset / DD_PAGE])
			memcpy(destinations[i], arriving[i], DD_PAGE);
		else
			fail("read from", EBADMSG);
	return !*fault;
}
