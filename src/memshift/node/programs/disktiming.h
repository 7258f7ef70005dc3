// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0
/*
 * When a real disk would finish each request. diskmodel.c uses it in a QEMU guest, and a UML kernel has it built in.
 *
 * A request waits for one of `depth` places. It then passes its access time, side by side with the others.
 * Last it has the medium to itself, for a seek and for its transfer.
 */
#include <stdbool.h>
#include <stdint.h>

#define SECOND INT64_C(1000000000)
#define PAGE 4096
/* A driver has at most 128 requests under way. */
#define RING 256

static struct {
	double latency, seek, read_rate, write_rate, iops;
	unsigned depth;
} disk;

static int64_t finishes[RING];
static uint64_t timed, head_position;

static double least(double a, double b) { return a < b ? a : b; }
static double most(double a, double b) { return a > b ? a : b; }

static double transfer_ns(double bytes, bool writes)
{
	return most(bytes / (writes ? disk.write_rate : disk.read_rate), disk.iops ? 1 / disk.iops : 0) * SECOND;
}

/* A head that has only a little way to go forward lets the platter turn under it. */
static double seek_ns(uint64_t offset)
{
	return offset < head_position ? disk.seek : least(disk.seek, (offset - head_position) / disk.read_rate * SECOND);
}

/* Call it once for each request, in the order of their arrival. */
static int64_t finish_of(int64_t arrival, uint64_t offset, uint32_t bytes, bool writes)
{
	double admitted = most(arrival, finishes[(timed - disk.depth) % RING]);
	double access = most(0, disk.latency - transfer_ns(PAGE, false));
	double begun = most(admitted + access, finishes[(timed - 1) % RING]);
	double finish = begun + seek_ns(offset) + transfer_ns(bytes, writes);
	head_position = offset + bytes;
	return finishes[timed++ % RING] = finish;
}
