/*
 * diskmodel BACKING NBD LATENCY_NS SEEK_NS READ_BYTES_PER_S WRITE_BYTES_PER_S IOPS DEPTH
 *
 * Serves the block device BACKING as the network block device NBD, and answers each request when a real
 * disk would. Its timers run on the guest's clock, so it works in virtual time. Once the device is up, it
 * prints the least time in ns that this machine needs for a read of 4 KiB, and for each further byte.
 */
#define _GNU_SOURCE
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/nbd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "disktiming.h"

#define CHUNK (128 << 10)
#define CALIBRATION_WAIT (SECOND / 500)
#define CALIBRATION_READS 5
#ifndef PR_SET_IO_FLUSHER
#define PR_SET_IO_FLUSHER 57
#endif

struct request {
	char handle[8];
	bool writes;
	uint64_t offset;
	uint32_t bytes;
	int64_t finish;
};

/* What the way through the driver and this program takes. It is part of the latency, and not added to it. */
static double path_ns, path_ns_per_byte;
static atomic_bool calibrated;

static struct request ring[RING];
static uint64_t received, answered;
static int backing, driver;
static char buffer[CHUNK] __attribute__((aligned(PAGE)));

static int64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static void receive(void)
{
	struct nbd_request header;
	if (recv(driver, &header, sizeof header, MSG_WAITALL) != sizeof header)
		err(1, "the driver hung up");
	unsigned command = be32toh(header.type) & 0xffff;
	if (be32toh(header.magic) != NBD_REQUEST_MAGIC || command > NBD_CMD_WRITE)
		errx(1, "the driver sent the unknown command %u", command);
	struct request *request = &ring[received % RING];
	*request = (struct request){.writes = command, .offset = be64toh(header.from), .bytes = be32toh(header.len)};
	memcpy(request->handle, header.handle, sizeof request->handle);
	request->finish = calibrated ? finish_of(now(), request->offset, request->bytes, request->writes)
				     : now() + CALIBRATION_WAIT;
	received++;
	for (size_t done = 0; request->writes && done < request->bytes; done += CHUNK) {
		ssize_t bytes = least(CHUNK, request->bytes - done);
		if (recv(driver, buffer, bytes, MSG_WAITALL) != bytes ||
		    pwrite(backing, buffer, bytes, request->offset + done) != bytes)
			err(1, "a write failed");
	}
}

static void answer(const struct request *request)
{
	struct nbd_reply reply = {.magic = htobe32(NBD_REPLY_MAGIC)};
	memcpy(reply.handle, request->handle, sizeof reply.handle);
	if (send(driver, &reply, sizeof reply, 0) != sizeof reply)
		err(1, "the driver hung up");
	/* sendfile hands the pages that it reads to the socket, which spares a copy. */
	off_t at = request->offset, end = at + (request->writes ? 0 : request->bytes);
	while (at < end)
		if (sendfile(driver, backing, &at, end - at) <= 0)
			err(1, "a read failed");
}

static void *serve(void *unused)
{
	for (;;) {
		struct request *next = &ring[answered % RING];
		bool waiting = answered < received;
		int64_t left = next->finish - path_ns - (next->writes ? 0 : path_ns_per_byte * next->bytes) - now();
		struct timespec timeout = {left > 0 ? left / SECOND : 0, left > 0 ? left % SECOND : 0};
		/*
		 * New requests come first, since their time runs from when they are read. To wait in recv would be simpler,
		 * but it also wakes whenever the driver has taken a reply.
		 */
		if (ppoll(&(struct pollfd){driver, POLLIN, 0}, 1, waiting ? &timeout : NULL, NULL) > 0) {
			receive();
		} else if (waiting) {
			answer(next);
			answered++;
		}
	}
	return unused;
}

static void *run_driver(void *device)
{
	ioctl(*(int *)device, NBD_DO_IT);
	err(1, "the driver stopped");
}

static double path_of_read(int device, size_t bytes)
{
	static char data[CHUNK] __attribute__((aligned(PAGE)));
	double quickest = SECOND;
	for (int turn = 0; turn < CALIBRATION_READS; turn++) {
		int64_t began = now();
		if (pread(device, data, bytes, 0) != (ssize_t)bytes)
			err(1, "the device cannot be read");
		quickest = least(quickest, now() - began - CALIBRATION_WAIT);
	}
	return quickest;
}

static int open_direct(const char *path)
{
	int file = open(path, O_RDWR | O_DIRECT);
	if (file < 0)
		err(1, "%s", path);
	return file;
}

static void start(void *(*work)(void *), void *argument)
{
	pthread_t thread;
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 64 << 10);
	if (pthread_create(&thread, &small, work, argument))
		errx(1, "cannot start a thread");
}

int main(int argc, char **argv)
{
	if (argc != 9)
		errx(2, "usage: diskmodel BACKING NBD LATENCY_NS SEEK_NS READ_RATE WRITE_RATE IOPS DEPTH");
	disk = (typeof(disk)){atof(argv[3]), atof(argv[4]), atof(argv[5]), atof(argv[6]), atof(argv[7]), atoi(argv[8])};

	/* Swap goes through this program, so it must never wait for memory. Real-time tasks may use the reserves. */
	bool is_flusher = !prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0) || errno == EINVAL; /* Linux has it from 5.6 on. */
	if (!is_flusher || mlockall(MCL_CURRENT | MCL_FUTURE) || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){2}))
		err(1, "cannot get ahead of reclaim");

	backing = open_direct(argv[1]);
	int device = open_direct(argv[2]), ends[2], room = 64 << 20;
	/* With room for all of them, a tenant's writes never block halfway. */
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || setsockopt(ends[0], SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof room))
		err(1, "socketpair");
	driver = ends[1];
	if (ioctl(device, NBD_SET_BLKSIZE, 512UL) || ioctl(device, NBD_SET_SIZE, lseek(backing, 0, SEEK_END)) ||
	    ioctl(device, NBD_SET_TIMEOUT, 86400UL) || ioctl(device, NBD_SET_SOCK, (unsigned long)ends[0]))
		err(1, "cannot set up %s", argv[2]);
	start(serve, NULL);
	start(run_driver, &device);
	while (lseek(device, 0, SEEK_END) <= 0)
		usleep(1000);

	double page = path_of_read(device, PAGE), chunk = path_of_read(device, CHUNK);
	path_ns_per_byte = most(0, chunk - page) / (CHUNK - PAGE);
	path_ns = page - path_ns_per_byte * PAGE;
	calibrated = true;
	dprintf(STDOUT_FILENO, "%.0f %f\n", page, path_ns_per_byte);
	pause();
}
