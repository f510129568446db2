/* What the back end needs of MPI. The module that provides it is all that links to the library. */
#ifndef SOLVER_BACKENDS_MPI_TRANSPORT_H
#define SOLVER_BACKENDS_MPI_TRANSPORT_H

#include <stdbool.h>

struct transport_place {
	int rank, count;
	int sharers; /* the ranks that may run on this one's cores, itself included */
};

enum transport_state { TRANSPORT_BROKEN, TRANSPORT_BUSY, TRANSPORT_DONE };

/* One message is under way at a time. Those between two ranks arrive in order. */
struct transport {
	/* NULL, or the cause of a failure. */
	const char *(*open)(struct transport_place *place);
	/* Starts to send or receive; `poll` then tells how that stands. */
	bool (*start)(bool sending, int peer, void *data, int bytes);
	enum transport_state (*poll)(void);
	void (*close)(void);
	/* Ends every rank, this one included. */
	void (*abort)(int exit_status);
};

extern const struct transport margind_transport_1;
#define TRANSPORT_SYMBOL "margind_transport_1"

#endif
