/*
 * The store speaks QEMU's ivshmem server protocol, and gives each VM a memory of its own.
 * The guest can change that memory at any time, so a request is copied once and only then checked.
 */
#include "guest.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define IVSHMEM_VERSION 0
#define IVSHMEM_MEMORY -1
#define GUEST_PEER 1
#define REQUESTS_PER_TURN 64
#define TURN_NS 2000000 /* one flush can walk a million pages */
#define SHARED_BYTES (4 << 20) /* a PCI region is a power of two */
_Static_assert(sizeof(struct dd_shared) <= SHARED_BYTES, "the ring must fit");

struct guest guests[MAX_VMS];

struct guest *guest_add(const char *folder, const char *name)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	if (snprintf(address.sun_path, sizeof address.sun_path, "%s/%s.sock", folder, name) >= (int)sizeof address.sun_path) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	if (listener < 0)
		return NULL;
	if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1)) {
		close(listener);
		return NULL;
	}
	struct guest *guest = &guests[cache.vm_count];
	*guest = (struct guest){.vm = cache_add_vm(name), .listener = listener, .qemu = -1, .doorbell = -1};
	return guest;
}

static bool tell(int qemu, int64_t word, int file)
{
	_Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof file)] = {0};
	struct msghdr message = {.msg_iov = &(struct iovec){&word, sizeof word}, .msg_iovlen = 1};
	if (file >= 0) {
		message.msg_control = room;
		message.msg_controllen = sizeof room;
		struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
		*rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
		memcpy(CMSG_DATA(rights), &file, sizeof file);
	}
	return sendmsg(qemu, &message, MSG_NOSIGNAL) == sizeof word;
}

void guest_accept(struct guest *guest)
{
	int qemu = accept4(guest->listener, NULL, NULL, SOCK_NONBLOCK);
	if (qemu < 0)
		return;
	/* A second QEMU under one name would see the first one's pages. */
	if (guest->shared) {
		close(qemu);
		return;
	}
	/* Sealed, since a memory that shrank under us would end the store with SIGBUS. */
	int memory = memfd_create("doubledecker", MFD_ALLOW_SEALING);
	if (memory < 0 || ftruncate(memory, SHARED_BYTES) || fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL))
		err(1, "cannot make a ring");
	guest->shared = mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	guest->doorbell = eventfd(0, EFD_NONBLOCK);
	if (guest->shared == MAP_FAILED || guest->doorbell < 0)
		err(1, "cannot make a ring");
	guest->qemu = qemu;
	guest->tail = 0;
	guest->shared->magic = DD_MAGIC;

	if (!tell(qemu, IVSHMEM_VERSION, -1) || !tell(qemu, GUEST_PEER, -1) || !tell(qemu, IVSHMEM_MEMORY, memory) ||
	    !tell(qemu, DD_STORE_PEER, guest->doorbell))
		guest_disconnect(guest);
	close(memory);
}

void guest_disconnect(struct guest *guest)
{
	guest->answer_due_ns = 0;
	guests_catch_up(); /* so that its last requests are counted */
	cache_forget_guest(guest->vm);
	munmap(guest->shared, SHARED_BYTES);
	close(guest->qemu);
	close(guest->doorbell);
	guest->shared = NULL;
	guest->qemu = guest->doorbell = -1;
	guest->answer_due_ns = 0;
}

static uint64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static bool is_valid_config(const struct dd_config *config)
{
	size_t length = strnlen(config->name, DD_NAME);
	return length && length < DD_NAME && strspn(config->name, DD_NAME_LETTERS) == length &&
	       config->weight[DD_MEMORY] <= DD_MAX_WEIGHT && config->weight[DD_SSD] <= DD_MAX_WEIGHT;
}

static bool is_valid(const struct dd_request *request)
{
	const struct dd_range *range = &request->range;
	if (request->container >= DD_CONTAINERS)
		return false;
	switch (request->op) {
	case DD_BOOT:
	case DD_RESUME:
	case DD_UNMOUNT:
		return true;
	case DD_CONFIGURE:
		return request->container && is_valid_config(&request->config);
	case DD_PUT:
		return range->first == range->last;
	case DD_GET:
		return request->lane < DD_LANES && range->first <= range->last && range->last - range->first < DD_LANE_PAGES;
	case DD_FLUSH:
		return range->first <= range->last;
	}
	return false;
}

/* What made no sense may have been meant as a flush, or as a get whose lane still holds an old answer. */
static void reject(struct guest *guest)
{
	guest->bad_requests++;
	memset(guest->shared->hits, 0, sizeof guest->shared->hits);
	cache_flush_all(guest->vm);
}

static void answer(struct guest *guest, const struct dd_request *request)
{
	uint64_t start = now_ns();
	bool from_ssd = false;
	guest->shared->hits[request->lane] =
		cache_get(guest->vm, request->container, &request->range, guest->shared->lanes[request->lane], &from_ssd);
	if (from_ssd && cache.settings.ssd_latency_us)
		guest->answer_due_ns = start + cache.settings.ssd_latency_us * 1000;
}

static void serve_one(struct guest *guest, int slot)
{
	struct dd_request request = guest->shared->requests[slot];
	/* The compiler must not go back to the shared memory for a field. */
	__asm__ volatile("" : "+m"(request) : : "memory");

	if (!is_valid(&request)) {
		reject(guest);
		return;
	}
	switch (request.op) {
	case DD_BOOT:
	case DD_RESUME:
		guest->stalls += request.op == DD_RESUME;
		cache_forget_guest(guest->vm);
		break;
	case DD_CONFIGURE:
		cache_configure(guest->vm, request.container, &request.config);
		break;
	case DD_PUT:
		cache_put(guest->vm, request.container, &request.range, guest->shared->pages[slot]);
		break;
	case DD_GET:
		answer(guest, &request);
		break;
	case DD_FLUSH:
		cache_flush(guest->vm, &request.range);
		break;
	case DD_UNMOUNT:
		cache_unmount(guest->vm, request.range.fs);
		break;
	}
}

/* Serves at most `limit` requests. If the turn's time ends first, returns how many of them are left. */
static int serve(struct guest *guest, int limit)
{
	struct dd_shared *shared = guest->shared;
	if (!shared)
		return 0;
	uint64_t turn_end = 0;
	__atomic_store_n(&shared->asleep, 0, __ATOMIC_RELAXED);
	uint32_t head = __atomic_load_n(&shared->head, __ATOMIC_ACQUIRE);
	if (head - guest->tail > DD_SLOTS) {
		reject(guest);
		guest->tail = head;
	}
	while (!guest->answer_due_ns || guest->answer_due_ns <= now_ns()) {
		guest->answer_due_ns = 0;
		__atomic_store_n(&shared->tail, guest->tail, __ATOMIC_RELEASE);
		if (guest->tail == head || !limit)
			break;
		uint64_t now = now_ns();
		turn_end = turn_end ?: now + TURN_NS;
		if (now > turn_end)
			return limit;
		serve_one(guest, guest->tail++ % DD_SLOTS);
		limit--;
	}
	return 0;
}

void guests_serve(void)
{
	for (int v = 0; v < cache.vm_count; v++)
		serve(&guests[v], REQUESTS_PER_TURN);
}

void guests_catch_up(void)
{
	int owed[MAX_VMS];
	for (int v = 0; v < cache.vm_count; v++)
		owed[v] = DD_SLOTS;
	for (bool behind = true; behind;) {
		behind = false;
		for (int v = 0; v < cache.vm_count; v++) {
			/* A guest that is owed nothing still gets its turn, or it would take the store for dead. */
			int left = serve(&guests[v], owed[v] ?: REQUESTS_PER_TURN);
			owed[v] = owed[v] ? left : 0;
			behind |= owed[v] > 0;
		}
	}
}

uint64_t guest_rest(struct guest *guest)
{
	if (!guest->shared)
		return UINT64_MAX;
	if (guest->answer_due_ns) {
		uint64_t now = now_ns();
		return guest->answer_due_ns > now ? guest->answer_due_ns - now : 0;
	}
	/* The guest moves head and then reads asleep, so one of us sees the other. */
	__atomic_store_n(&guest->shared->asleep, 1, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&guest->shared->head, __ATOMIC_SEQ_CST) == guest->tail ? UINT64_MAX : 0;
}
