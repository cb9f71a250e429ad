/* The terminal through ncurses: drawing rows, reading keys, and restoring it on exit. */
#include "cmd/report/tui/screen.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>

#include "base/sigbus.h"
#include "base/str.h"

/* Last, for it defines hundreds of common words. */
#include <term.h>

#define IDLE_INTERVAL_MS 100
#define ESCAPE_DELAY_MS 50
#define SGR_FIRST_COLOUR 30
#define CONTROL(letter) ((letter)&0x1f)

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS,
				     SIGFPE, SIGILL, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU };

static const struct {
	int code, press;
} presses[] = {
	{ KEY_UP, PRESS_UP },		{ KEY_DOWN, PRESS_DOWN },
	{ KEY_LEFT, PRESS_LEFT },	{ KEY_RIGHT, PRESS_RIGHT },
	{ KEY_PPAGE, PRESS_PAGE_UP },	{ CONTROL('b'), PRESS_PAGE_UP },
	{ KEY_NPAGE, PRESS_PAGE_DOWN }, { CONTROL('f'), PRESS_PAGE_DOWN },
	{ KEY_HOME, PRESS_HOME },	{ KEY_END, PRESS_END },
	{ KEY_BTAB, PRESS_BACK_TAB },	{ KEY_ENTER, PRESS_ENTER },
	{ '\r', PRESS_ENTER },		{ KEY_BACKSPACE, PRESS_BACKSPACE },
	{ '\b', PRESS_BACKSPACE },
};

struct screen {
	SCREEN *terminal;
	WINDOW *window; /* all of it */
	struct idle_callback *idle;
	bool colour, closed;
	sigset_t caught;
};

/* A signal handler takes no argument, and may not call ncurses. */
static struct {
	struct termios modes;
	char sequence[256];
	size_t length;
} rescue;

static void restore_terminal(void)
{
	/* In the background the terminal is another's, and Ctrl-Z has restored it already. */
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);

	if ((foreground < 0 || foreground == getpgrp()) &&
	    write(STDOUT_FILENO, rescue.sequence, rescue.length) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &rescue.modes);
}

static void restore_and_die(int number)
{
	restore_terminal();
	raise(number);
}

static int add_to_rescue(int byte)
{
	if (rescue.length < sizeof(rescue.sequence))
		rescue.sequence[rescue.length++] = (char)byte;
	return byte;
}

static void prepare_rescue(void)
{
	/* No attributes, a visible cursor, a plain keypad and the main screen. */
	static const char *const steps[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		const char *sequence = tigetstr(steps[i]);

		if (sequence)
			tputs(sequence, 1, add_to_rescue);
	}
}

/* Before ncurses starts, or it would take SIGINT and SIGTERM, and exit with a plain failure. */
static void catch_fatal_signals(struct screen *screen)
{
	struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND }, old;

	rescue.length = 0;
	tcgetattr(STDOUT_FILENO, &rescue.modes);
	sigbus_set_cleanup(restore_terminal);
	sigemptyset(&screen->caught);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL &&
		    sigaction(fatal_signals[i], &action, NULL) == 0)
			sigaddset(&screen->caught, fatal_signals[i]);
	}
}

bool screen_is_available(struct error *err)
{
	const char *name = getenv("TERM");
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_set(err, 0, "standard %s is not a terminal",
				 isatty(STDOUT_FILENO) ? "input" : "output");
	if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
		return error_set(err, 0, "the terminal is of an unknown kind (TERM=%s)",
				 name ? name : "");

	bool capable = tigetstr("cup") != NULL;

	del_curterm(set_curterm(NULL));
	return capable || error_set(err, 0, "the terminal cannot move its cursor (TERM=%s)", name);
}

static bool start_colours(void)
{
	const char *refusal = getenv("NO_COLOR");

	if ((refusal && *refusal) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return false;
	for (short colour = COLOR_RED; colour <= COLOR_WHITE; colour++)
		init_pair(colour, colour, -1);
	return true;
}

struct screen *screen_open(struct idle_callback *idle, struct error *err)
{
	if (!screen_is_available(err))
		return NULL;

	OWNED(screen) *screen = xcalloc(1, sizeof(*screen));

	/* Like all of pmt's text, the screen is in UTF-8. */
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");
	/* An exported COLUMNS or LINES would hide every change of size. */
	unsetenv("COLUMNS");
	unsetenv("LINES");
	catch_fatal_signals(screen);
	screen->idle = idle;
	screen->terminal = newterm(NULL, stdout, stdin);
	screen->window = screen->terminal ? newwin(0, 0, 0, 0) : NULL;
	if (!screen->window) {
		error_set(err, 0, "cannot take over the terminal");
		error_hint(err, "use --stdio");
		return NULL;
	}
	prepare_rescue();
	screen->colour = start_colours();
	cbreak();
	noecho();
	curs_set(0);
	keypad(screen->window, true);
	set_escdelay(ESCAPE_DELAY_MS);
	wtimeout(screen->window, idle ? IDLE_INTERVAL_MS : -1);
	return take(&screen);
}

void screen_free(struct screen *screen)
{
	if (!screen)
		return;
	if (screen->terminal) {
		endwin();
		delscreen(screen->terminal);
	}
	sigbus_set_cleanup(NULL);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
		if (sigismember(&screen->caught, fatal_signals[i]))
			signal(fatal_signals[i], SIG_DFL);
	}
	setlocale(LC_CTYPE, "C");
	free(screen);
}

size_t screen_width(const struct screen *screen)
{
	return (size_t)MAX(getmaxx(screen->window), 1);
}

size_t screen_height(const struct screen *screen)
{
	return (size_t)MAX(getmaxy(screen->window), 1);
}

void screen_erase(struct screen *screen)
{
	werase(screen->window);
}

/* Reads one of the sequences that text_add_styled() writes. */
static attr_t read_style(const struct screen *screen, const char **styled)
{
	attr_t style = A_NORMAL;
	char *end;

	for (*styled += strspn(*styled, "\x1b["); **styled && **styled != 'm';) {
		long code = strtol(*styled, &end, 10);

		if (code == 1 || code == 2)
			style |= code == 1 ? A_BOLD : A_DIM;
		else if (screen->colour && code > SGR_FIRST_COLOUR &&
			 code <= SGR_FIRST_COLOUR + COLOR_WHITE)
			style |= (attr_t)COLOR_PAIR((int)code - SGR_FIRST_COLOUR);
		*styled = end + (*end && *end != 'm');
	}
	*styled += **styled == 'm';
	return style;
}

void screen_put(struct screen *screen, size_t row, const char *styled, bool highlighted)
{
	size_t room = screen_width(screen);
	attr_t base = highlighted ? A_REVERSE : A_NORMAL;

	if (row >= screen_height(screen))
		return;
	mvwhline(screen->window, (int)row, 0, ' ' | base, (int)room);
	wattrset(screen->window, (int)base);
	while (*styled) {
		if (*styled == '\x1b') {
			attr_t style = read_style(screen, &styled);

			wattrset(screen->window,
				 (int)(highlighted ? base | (style & A_BOLD) : style));
			continue;
		}

		char character[sizeof(uint32_t) + 1] = { 0 };
		uint32_t code_point;
		size_t length = utf8_decode(styled, &code_point);

		memcpy(character, styled, length);
		if (!length || text_width(character) > room)
			break;
		room -= text_width(character);
		waddstr(screen->window, character);
		styled += length;
	}
	wattrset(screen->window, A_NORMAL);
}

void screen_put_bar(struct screen *screen, size_t row, const char *left, const char *right)
{
	size_t width = screen_width(screen);
	SCOPED(screen_line) line = { 0 };
	SCOPED(screen_line) end = { 0 };

	screen_line_add(&end, STYLE_PLAIN, right, width / 2, CUT_END);
	screen_line_add(&line, STYLE_PLAIN, left, width - end.width - (end.width > 0), CUT_END);
	strbuf_repeat(&line.styled, ' ', width - MIN(width, line.width + end.width));
	strbuf_add_text(&line.styled, strbuf_text(&end.styled));
	screen_put(screen, row, line.styled.at, true);
}

void screen_put_text(struct screen *screen, size_t row, enum text_style style, const char *text)
{
	SCOPED(screen_line) line = { 0 };

	screen_line_add(&line, style, text, screen_width(screen), CUT_END);
	screen_put(screen, row, strbuf_text(&line.styled), false);
}

void screen_flush(struct screen *screen)
{
	wrefresh(screen->window);
}

static bool has_hung_up(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

int screen_key(struct screen *screen)
{
	if (screen->closed)
		return PRESS_CLOSED;

	int code = wgetch(screen->window);

	screen->closed = (code == ERR && has_hung_up()) ||
			 (screen->idle && !screen->idle->run(screen->idle));
	if (screen->closed)
		return PRESS_CLOSED;
	if (code == CONTROL('l'))
		clearok(screen->window, true);
	for (size_t i = 0; i < ARRAY_SIZE(presses); i++) {
		if (presses[i].code == code)
			return presses[i].press;
	}
	return code > 0 && code < PRESS_NONE ? code : PRESS_NONE;
}

void screen_line_add(struct screen_line *line, enum text_style style, const char *text,
		     size_t limit, enum text_cut cut)
{
	SCOPED(strbuf) escaped = { 0 };

	if (!*text || line->width >= limit)
		return;
	text_escape(text, &escaped);
	text_shorten(&escaped, limit - line->width, cut);
	line->width += text_width(escaped.at);
	text_add_styled(&line->styled, escaped.at, style, true);
}

void screen_line_release(struct screen_line *line)
{
	strbuf_release(&line->styled);
}
