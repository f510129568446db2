/* One line of a wall file, split into cells. Private to that reader. */
#ifndef PROTOCOL_FILES_WALL_FILE_ROW_H
#define PROTOCOL_FILES_WALL_FILE_ROW_H

#include <stdbool.h>

enum { WALL_ROW_CELLS = 32, WALL_CELL_SIZE = 64 };

struct wall_cell {
	char text[WALL_CELL_SIZE]; /* without quotes or padding; cut short if need be */
	bool is_number, is_integer;
	double value;
};

struct wall_row {
	bool is_comment; /* the whole line; its cells are there, as it may name the columns */
	int count;	 /* up to the last cell that holds anything */
	int numbers;
	struct wall_cell cells[WALL_ROW_CELLS];
};

/* Changes the line. */
void wall_row_split(char *line, char decimal_mark, struct wall_row *row);

#endif
