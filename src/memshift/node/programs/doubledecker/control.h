/* The host's commands. */
#pragma once

struct folders {
	const char *sockets, *ssd;
};

/* Carries out one line, and answers with a line of JSON on standard output. */
void obey(const char *line, const struct folders *folders);
