"""Plays a QEMU and its guest's kernel, so that a test can send the store any request at all."""

import mmap
import os
import socket
import struct
import time

PAGE, SLOTS, LANES, LANE_PAGES = 4096, 512, 8, 32
BOOT, RESUME, CONFIGURE, PUT, GET, FLUSH, UNMOUNT = range(1, 8)
# Offsets in struct dd_shared.
ASLEEP, HITS, HEAD, TAIL, REQUESTS = 4, 8, 40, 44, PAGE
PAGES = REQUESTS + SLOTS * 64
ANSWERS = PAGES + SLOTS * PAGE
LAST = 2**64 - 1


def content(serial):
    return struct.pack("<Q", serial) * (PAGE // 8)


class StandIn:
    def __init__(self, cache, name):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(str(cache.socket(name)))
        greeting = [socket.recv_fds(self.socket, 8, 1) for _ in range(4)]
        if not greeting[0][0]:
            self.socket.close()
            raise ConnectionRefusedError(name)
        (self.memory_file,), (self.doorbell,) = greeting[2][1], greeting[3][1]
        self.memory = mmap.mmap(self.memory_file, 0)
        self.words = memoryview(self.memory).cast("I")  # which writes each word in one go
        self.head = 0

    def close(self):
        self.socket.close()
        self.words.release()
        self.memory.close()
        os.close(self.memory_file)
        os.close(self.doorbell)

    def send_raw(self, request, page=None):
        if self.head % SLOTS == 0:
            self.wait()
        slot = self.head % SLOTS
        struct.pack_into("64s", self.memory, REQUESTS + slot * 64, request)
        if page:
            struct.pack_into(f"{PAGE}s", self.memory, PAGES + slot * PAGE, page)
        self.move_head(self.head + 1)

    def move_head(self, head):
        self.head = self.words[HEAD // 4] = head % 2**32

    def send(self, op, container=0, file=(0, 0), first=0, last=0, lane=0, page=None):
        self.send_raw(struct.pack("<HHI4Q", op, container, lane, *file, first, last), page)

    def wait(self):
        os.eventfd_write(self.doorbell, 1)
        deadline = time.monotonic() + 60
        while self.words[TAIL // 4] != self.head:
            assert time.monotonic() < deadline, "the store does not answer"
            time.sleep(0.00002)

    def configure(self, container, name, memory_weight, ssd_weight):
        self.send_raw(
            struct.pack("<HH4xII32s", CONFIGURE, container, memory_weight, ssd_weight, name.encode())
        )

    def put(self, container, file, index, page):
        self.send(PUT, container, file, index, index, page=page)

    def get(self, container, file, first, count=1, lane=0):
        """The pages, with None for a miss."""
        self.send(GET, container, file, first, first + count - 1, lane)
        self.wait()
        hits, start = self.words[HITS // 4 + lane], ANSWERS + lane * LANE_PAGES * PAGE
        return [
            self.memory[start + i * PAGE : start + (i + 1) * PAGE] if hits >> i & 1 else None
            for i in range(count)
        ]
