/* One VM's end of the transport: the socket on which its QEMU calls, and the ring that it then shares. */
#pragma once
#include "cache.h"

struct guest {
	struct vm *vm;
	int listener, qemu, doorbell; /* the last two are -1 while no QEMU is connected */
	struct dd_shared *shared;
	uint32_t tail;          /* our own copy, since the guest can write to the shared one */
	uint64_t answer_due_ns; /* if not 0, an answer is held back until then */
	uint64_t bad_requests, stalls;
};

extern struct guest guests[MAX_VMS];

/* Listens on NAME.sock in the folder. Returns NULL, with errno set, if it cannot. */
struct guest *guest_add(const char *folder, const char *name);
void guest_accept(struct guest *guest);
void guest_disconnect(struct guest *guest);

/* Gives each guest one turn, which is short in both requests and time. */
void guests_serve(void);

/* Gives turns until all that the guests have sent so far is served, or waits behind a held answer. */
void guests_catch_up(void);

/* Asks for the doorbell, and returns for how many nanoseconds the guest needs nothing unless it rings. */
uint64_t guest_rest(struct guest *guest);
