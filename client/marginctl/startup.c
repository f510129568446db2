/* Keeps marginctl's start short. Scripts run `analyze` once a file, and loading libraries can take
 * longer than solving. The Makefile does its part by linking OpenBLAS in. */
#include "client/marginctl/command.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <zmq.h>

/* Runs before OpenBLAS's own constructor starts a pool of threads that would only spin. */
__attribute__((constructor(101))) static void forgo_blas_threads(void)
{
	setenv("OPENBLAS_NUM_THREADS", "1", 1);
}

/* libzmq brings fifteen more libraries with it, which would be a fifth or more of the time of
 * `analyze --n 1`. So it is loaded by the first call that needs it. Only the main thread makes such
 * calls. */
static void *find_in_zeromq(const char *name)
{
	void *library = dlopen("libzmq.so.5", RTLD_LAZY);
	void *function = library ? dlsym(library, name) : NULL;
	if (!function) {
		exit(command_fail("%s", dlerror()));
	}
	return function;
}

#define FORWARD(type, name, parameters, ...) \
	type name parameters \
	{ \
		static __typeof__(name) *real; \
		if (!real) { \
			real = find_in_zeromq(#name); \
		} \
		return real(__VA_ARGS__); \
	}

// clang-format off
FORWARD(void *, zmq_ctx_new, (void), )
FORWARD(int, zmq_ctx_term, (void *context), context)
FORWARD(void *, zmq_socket, (void *context, int type), context, type)
FORWARD(int, zmq_close, (void *s), s)
FORWARD(int, zmq_connect, (void *s, const char *addr), s, addr)
FORWARD(int, zmq_disconnect, (void *s, const char *addr), s, addr)
FORWARD(int, zmq_setsockopt, (void *s, int option, const void *optval, size_t optvallen),
	s, option, optval, optvallen)
FORWARD(int, zmq_getsockopt, (void *s, int option, void *optval, size_t *optvallen),
	s, option, optval, optvallen)
FORWARD(int, zmq_send, (void *s, const void *buf, size_t len, int flags), s, buf, len, flags)
FORWARD(int, zmq_recv, (void *s, void *buf, size_t len, int flags), s, buf, len, flags)
FORWARD(int, zmq_poll, (zmq_pollitem_t *items, int nitems, long timeout), items, nitems, timeout)
FORWARD(const char *, zmq_strerror, (int errnum), errnum)
FORWARD(int, zmq_curve_keypair, (char *z85_public_key, char *z85_secret_key),
	z85_public_key, z85_secret_key)
FORWARD(int, zmq_curve_public, (char *z85_public_key, const char *z85_secret_key),
	z85_public_key, z85_secret_key)
FORWARD(uint8_t *, zmq_z85_decode, (uint8_t *dest, const char *string), dest, string)
