/* SPDX-License-Identifier: GPL-2.0 OR Apache-2.0 */
/*
 * The memory that one guest shares with the store. The guest's kernel and the
 * store each hold a copy of this file, and a change to it needs a new DD_MAGIC.
 *
 * The guest appends requests to a ring, and the store serves them in order.
 * Only DD_GET has an answer.
 */
#ifndef _DOUBLEDECKER_PROTOCOL_H
#define _DOUBLEDECKER_PROTOCOL_H

#include <linux/types.h>

#define DD_MAGIC	0x44444b31
#define DD_PAGE		4096
#define DD_SLOTS	512
#define DD_LANES	8
#define DD_LANE_PAGES	32
#define DD_CONTAINERS	256	/* number 0 stands for no container */
#define DD_NAME		32
#define DD_NAME_LETTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define DD_MAX_WEIGHT	10000
#define DD_STORE_PEER	0	/* whose ivshmem doorbell to ring */

enum dd_level { DD_MEMORY, DD_SSD, DD_LEVELS };

enum dd_op {
	DD_BOOT = 1,	/* forget this guest's pages and weights */
	DD_RESUME,	/* the same, from a guest that had given up waiting */
	DD_CONFIGURE,	/* name and weigh a container */
	DD_PUT,		/* keep page .first, which is in the slot's own page */
	DD_GET,		/* move pages .first to .last into .lane */
	DD_FLUSH,	/* forget pages .first to .last */
	DD_UNMOUNT,	/* forget all pages of .fs */
};

struct dd_range {
	__u64 fs, inode, first, last;
};

struct dd_config {
	__u32 weight[DD_LEVELS];
	char name[DD_NAME];
};

struct dd_request {
	__u16 op;
	__u16 container;
	__u32 lane;
	union {
		struct dd_range range;
		struct dd_config config;
		__u8 padding[56];
	};
};

struct dd_shared {
	union {
		struct {
			__u32 magic;
			__u32 asleep;		/* the store needs its doorbell */
			__u32 hits[DD_LANES];	/* a bit for each page found */
			__u32 head;		/* requests made */
			__u32 tail;		/* requests served */
		};
		__u8 padding[DD_PAGE];
	};
	struct dd_request requests[DD_SLOTS];
	__u8 pages[DD_SLOTS][DD_PAGE];
	__u8 lanes[DD_LANES][DD_LANE_PAGES][DD_PAGE];
};

#endif /* _DOUBLEDECKER_PROTOCOL_H */
