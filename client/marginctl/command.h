/* What marginctl's commands share. Each is one file, with a line here and one in main.c. */
#ifndef CLIENT_MARGINCTL_COMMAND_H
#define CLIENT_MARGINCTL_COMMAND_H

#include "client/library/margin_client.h"
#include "protocol/files/loader.h"
#include "protocol/files/output_file.h"
#include "protocol/settings/settings.h"

#include <argp.h>

enum { EXIT_STABLE, EXIT_UNSTABLE, EXIT_REFUSED, EXIT_UNKNOWN };

/* The command's own arguments, and the options that every command takes. */
struct invocation {
	int argc;
	char **argv;
	bool json, force;
	struct margin_address address;
	const char *state_dir; /* NULL: the usual one */
};

/* Its input is a struct invocation. */
extern const struct argp command_shared_argp;

/* Parses the command's arguments and the shared options among them. Exits on a usage error. */
void command_parse(struct invocation *invocation, const struct argp *argp, void *input);

/* The default case in the parser of a command that has exactly one operand. */
error_t command_take_operand(int key, char *value, struct argp_state *state, const char **operand);

/* An option's value, for a parser. Each exits with a usage error unless it is in the range. */
int64_t command_integer(const struct argp_state *state, const char *option, const char *text,
			int64_t low, int64_t high);
double command_real(const struct argp_state *state, const char *option, const char *text,
		    double low, double high);

/* The state directory that was given, or that of the daemon named, or the usual one. */
void command_state_dir(const struct invocation *invocation, char *path, size_t size);

/* Prints one line on standard error, without control characters, and returns EXIT_REFUSED. */
int command_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns what it is given, or exits if that is NULL for want of memory. */
void *command_need(void *memory) __attribute__((returns_nonnull));

/* Makes the folder and any that are missing above it. False, after saying why, on failure. */
bool command_make_folder(const char *path);

/* loader_next() for a command that solves equilibria. It refuses measurements, and only mentions on
 * standard error what is passed over. */
enum loader_step command_next_equilibrium(struct loader *loader, struct loaded *loaded,
					  char why[MARGIN_DETAIL_SIZE]);

/* As output_file_open() and its kin, with --force, but they print the cause of a failure, and a
 * signal that ends the program leaves no part of a file behind. For the main thread. */
bool command_output_open(const struct invocation *invocation, struct output_file *file,
			 const char *path, const char *mark);
bool command_output_commit(struct output_file *file);
void command_output_discard(struct output_file *file);

/* The higher of status and the exit status for this verdict. */
int command_exit_for(int status, const struct margin_verdict *verdict);

/* From here on SIGINT and SIGTERM only break off a wait and make command_interrupted() true. */
void command_catch_interrupts(void);
bool command_interrupted(void);

/* With --backend mpi, starts MPI and returns only on rank 0: the other ranks serve it and exit. */
void command_join_ranks(const struct margin_options *options);

/* For measuring this computer, which is one node whatever ranks the settings ask for. */
struct margin_solver *command_create_node_solver(struct settings settings,
						 char why[MARGIN_DETAIL_SIZE]);

/* Each returns the exit status. */
int command_analyze(struct invocation *invocation);
int command_limit(struct invocation *invocation);
int command_plan(struct invocation *invocation);
int command_tune(struct invocation *invocation);
int command_reconstruct(struct invocation *invocation);
int command_simulate(struct invocation *invocation);
int command_submit(struct invocation *invocation);
int command_watch(struct invocation *invocation);
int command_status(struct invocation *invocation);
int command_reload(struct invocation *invocation);
int command_explain(struct invocation *invocation);
int command_history(struct invocation *invocation);
int command_shots(struct invocation *invocation);
int command_show(struct invocation *invocation);
int command_events(struct invocation *invocation);
int command_replay(struct invocation *invocation);
int command_keygen(struct invocation *invocation);
int command_demo(struct invocation *invocation);

#endif
