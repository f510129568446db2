/* Ranks that are forked processes, joined by socket pairs in place of MPI. Every send waits for its
 * receive and must match it in size, which is the least that MPI promises. */
#ifndef TESTS_SOLVER_BACKENDS_MPI_FORKED_RANKS_H
#define TESTS_SOLVER_BACKENDS_MPI_FORKED_RANKS_H

enum { FORKED_RANKS_MAX = 9 };

/* The rank gets the signal just before its message of that number. All zero: nothing. */
struct mishap {
	int rank, message, signal;
};

/* The caller joins as rank 0, and the others serve it. It must have no other threads. */
void forked_ranks_start(int count, struct mishap mishap);

/* Leaves. Returns how many of the other ranks did not end in good order. */
int forked_ranks_stop(void);

/* The messages that a rank has sent and received. */
int forked_ranks_messages(int rank);

#endif
