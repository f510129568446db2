/* Text files built into the program. The Makefile lists them as prerequisites. */
#ifndef PROTOCOL_WEB_EMBEDDED_H
#define PROTOCOL_WEB_EMBEDDED_H

/* Defines `const char name[]` as the text of the files, one after another. */
#define EMBED(name, files) \
	__asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n" files \
		".byte 0\n.popsection\n"); \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses): a declarator */
#define EMBED_FILE(path) ".incbin \"" path "\"\n.byte 10\n"

/* What the status page and the report share: the plotting library and the drawing code. */
extern const char drawing_script[], drawing_style[];

#endif
