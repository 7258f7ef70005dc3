/*
 * doubledecker: keeps the clean file pages that guests evict, in memory and on an SSD.
 *
 *   doubledecker SOCKET_FOLDER SSD_FOLDER
 *
 * Each line on standard input is a command, and is answered with a line of JSON. Sizes are pages of 4 KiB.
 *
 *   set MEMORY SSD hybrid|exclusive UPPER_PPM PROMOTION_GAP BATCH SSD_LATENCY_US
 *   vm NAME MEMORY_WEIGHT SSD_WEIGHT      a new name gets the socket NAME.sock, for its QEMU
 *   counters
 *
 * The store ends with its input. It has one thread, which takes turns among the guests and sleeps when idle.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "control.h"
#include "guest.h"

#define BILLION 1000000000

enum { QEMU, DOORBELL, LISTENER, WATCHES };

/* Returns false at the end of the input. */
static bool read_commands(const struct folders *folders)
{
	static char text[512];
	static size_t length;

	ssize_t more = read(STDIN_FILENO, text + length, sizeof text - length);
	if (more <= 0)
		return false;
	length += more;
	for (char *end; (end = memchr(text, '\n', length));) {
		*end++ = '\0';
		obey(text, folders);
		length -= end - text;
		memmove(text, end, length);
	}
	if (length == sizeof text)
		errx(2, "a command is too long");
	return true;
}

/* Waits for work, for at most `rest` nanoseconds. Returns whether a command has come. */
static bool attend(uint64_t rest)
{
	struct pollfd watched[1 + MAX_VMS * WATCHES] = {{.fd = STDIN_FILENO, .events = POLLIN}};
	for (int v = 0; v < cache.vm_count; v++) {
		struct pollfd *own = watched + 1 + v * WATCHES;
		own[QEMU] = (struct pollfd){.fd = guests[v].qemu, .events = POLLRDHUP};
		own[DOORBELL] = (struct pollfd){.fd = guests[v].doorbell, .events = POLLIN};
		own[LISTENER] = (struct pollfd){.fd = guests[v].listener, .events = POLLIN};
		uint64_t own_rest = guest_rest(&guests[v]);
		rest = own_rest < rest ? own_rest : rest;
	}
	struct timespec timeout = {rest / BILLION, rest % BILLION};
	if (ppoll(watched, 1 + cache.vm_count * WATCHES, rest == UINT64_MAX ? NULL : &timeout, NULL) < 0 && errno != EINTR)
		err(1, "ppoll");

	for (int v = 0; v < cache.vm_count; v++) {
		const struct pollfd *own = watched + 1 + v * WATCHES;
		eventfd_t rings;
		if (own[DOORBELL].revents)
			eventfd_read(guests[v].doorbell, &rings);
		if (own[QEMU].revents)
			guest_disconnect(&guests[v]);
		if (own[LISTENER].revents)
			guest_accept(&guests[v]);
	}
	return watched[0].revents;
}

int main(int count, char **words)
{
	if (count != 3)
		errx(2, "usage: doubledecker SOCKET_FOLDER SSD_FOLDER");
	const struct folders folders = {words[1], words[2]};
	/* A limit on file sizes is one more way for the SSD to be full. */
	signal(SIGXFSZ, SIG_IGN);
	/* Ctrl-C is for the owner, who then closes our input. */
	signal(SIGINT, SIG_IGN);
	/* The default slack of 50 us would add to the SSD's latency. */
	prctl(PR_SET_TIMERSLACK, 1);

	for (;;) {
		guests_serve();
		if (attend(cache_move_some() ? 0 : UINT64_MAX) && !read_commands(&folders))
			return 0;
	}
}
