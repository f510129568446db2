/* What the Python package calls. The package reads this very file when it is imported, so keep to
 * plain declarations, and lines of the preprocessor, which it passes over.
 *
 * A function that makes something gives NULL when memory runs out, or says why if it takes `why`.
 * One thread uses an object at a time. */
#ifndef CLIENT_PYTHON_BINDING_BINDING_H
#define CLIENT_PYTHON_BINDING_BINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BINDING_WHY_SIZE = 320 };

/* One MessagePack value, to be released. No bytes: memory ran out. */
struct binding_reply {
	char *bytes;
	size_t size;
};

void binding_release(char *bytes);

/* {release, keys, options}: each key of a verdict with its type, and each solver setting. */
struct binding_reply binding_describe(void);

/* Snapshots. One that could not be read is kept too, with the cause. */
struct binding_snapshot;
struct binding_files;

void binding_snapshot_destroy(struct binding_snapshot *snapshot);

void binding_snapshot_refuse(struct binding_snapshot *snapshot, const char *why);

/* NULL unless it was refused. */
const char *binding_snapshot_refusal(const struct binding_snapshot *snapshot);

/* The file that it came from; empty if none. */
const char *binding_snapshot_path(const struct binding_snapshot *snapshot);

/* From and to the wire's map. */
struct binding_snapshot *binding_snapshot_decode(const char *frame, size_t size);
struct binding_reply binding_snapshot_encode(const struct binding_snapshot *snapshot);

/* `find` is that of struct imas_tree. It gives NULL where there are no numbers. */
struct binding_snapshot *binding_snapshot_from_imas(const double *(*find)(const char *path,
									  int *rows, int *columns),
						    int slice);

struct binding_files *binding_files_open(const char *const *paths, int count);
void binding_files_close(struct binding_files *files);
long binding_files_expected(const struct binding_files *files);

/* False at the end. A folder gives only its files of measurements, or only its others. */
bool binding_files_next(struct binding_files *files, bool measurements,
			struct binding_snapshot **snapshot);

/* Solving. */
struct binding_solver;
struct binding_machine;

/* `settings` is a name, its value as it would be typed, the next name, and so on. The machine is
 * borrowed for the checks, and may be NULL. */
struct binding_solver *binding_solver_create(const char *const *settings, int count,
					     const struct binding_machine *machine, char *why);
void binding_solver_destroy(struct binding_solver *solver);

/* `wall` is that setting as it would be typed. `rows`, unless NULL, is the text of the file that it
 * names. After a failure the solver is only good for destroying. */
bool binding_solver_set_wall(struct binding_solver *solver, const char *wall, const char *rows,
			     char *why);

/* The verdict. */
struct binding_reply binding_solve(struct binding_solver *solver,
				   const struct binding_snapshot *snapshot);

/* The shape of one n of the last solve, or with 0 of the least stable; nil if it has none. */
struct binding_reply binding_picture(struct binding_solver *solver, int n);

/* The beta limits. */
struct binding_reply binding_limit(struct binding_solver *solver,
				   const struct binding_snapshot *snapshot);

/* From a file, or with no path from the text. */
struct binding_machine *binding_machine_create(const char *path, const char *text, char *why);
void binding_machine_destroy(struct binding_machine *machine);

/* For the slices of one call, which share their options. */
struct margin_history;
struct margin_history *binding_history_create(void);
void binding_history_destroy(struct margin_history *history);

/* The verdict on a slice of measurements, and then its fit and equilibrium: nil if it has none. */
struct binding_reply binding_reconstruct(struct binding_solver *solver,
					 struct binding_machine *machine,
					 struct margin_history *history,
					 const struct binding_snapshot *slice, bool diamagnetic,
					 bool allow_negative_pressure);
struct binding_reply binding_fit(const struct binding_machine *machine);
struct binding_reply binding_fitted_equilibrium(struct binding_machine *machine);

/* The daemon: libmargin-client's calls, with verdicts as replies. */
struct margin_subscriber;
struct margin_submitter;

/* Each member may be NULL. */
struct binding_address {
	const char *runtime_dir, *endpoint, *server_key_file, *secret_key_file;
};

struct margin_subscriber *binding_subscriber_open(const struct binding_address *address, char *why);
void binding_subscriber_close(struct margin_subscriber *subscriber);
int binding_subscriber_fd(const struct margin_subscriber *subscriber);
struct binding_reply binding_next(struct margin_subscriber *subscriber, int timeout_ms, bool *news);
struct binding_reply binding_latest(struct margin_subscriber *subscriber);

struct margin_submitter *binding_submitter_open(const struct binding_address *address, char *why);
void binding_submitter_close(struct margin_submitter *submitter);
int binding_submitter_fd(const struct margin_submitter *submitter);
int64_t binding_submit(struct margin_submitter *submitter, const struct binding_snapshot *snapshot,
		       int timeout_ms, char *why);
struct binding_reply binding_answer(struct margin_submitter *submitter, int timeout_ms);
struct binding_reply binding_ask(struct margin_submitter *submitter,
				 const struct binding_snapshot *snapshot, int timeout_ms);

/* The status; nil, saying why, when the daemon does not answer. */
struct binding_reply binding_status(const struct binding_address *address, int timeout_ms,
				    char *why);

/* Calls `visit` with each verdict in the log, packed, until it returns false. With no state_dir,
 * the log is found as marginctl finds it. 0 is any shot, and no limit. */
bool binding_read_log(const char *state_dir, int64_t shot, bool replayed, int64_t limit,
		      bool (*visit)(const char *bytes, size_t size), char *why);

/* As output_file.h: whole or not at all, and over no file that lacks the mark, unless forced. With
 * no text it only asks whether it may. */
bool binding_write_file(const char *path, const char *text, const char *mark, bool force,
			char *why);

#endif
