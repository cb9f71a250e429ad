/*
 * perf's --control: commands that arrive on one descriptor, each acknowledged on another. It owns
 * the FIFOs that it opens, and may serve one run after another. For the main thread.
 */
#pragma once

#include "base/cleanup.h"
#include "base/notes.h"

struct control;

enum control_command { CONTROL_ENABLE, CONTROL_DISABLE, CONTROL_PING };

/* `spec` is fifo:CTL[,ACK] or fd:CTL[,ACK]. */
struct control *control_new(const char *spec, struct error *err);
void control_free(struct control *control);
DEFINE_OWNED(control);

/* What to poll, or -1 once no more commands can come. */
int control_fd(const struct control *control);
/* Call when the descriptor is ready. */
bool control_receive(struct control *control, struct error *err);
/* Takes the next command received. An unknown command gets a note, and counts as a ping. */
bool control_next(struct control *control, enum control_command *command, struct notes *notes);
/* Call once the command has taken effect. It never blocks. */
void control_acknowledge(const struct control *control, struct notes *notes);
