/* Small dialogs that several widgets need. */
#pragma once

#include <adwaita.h>

/* Gets a path or a name. It is not called if the user cancels, or `owner` has left its window. */
typedef void (*TmAnswerFunc)(gpointer owner, const char *answer);

/* `owner` is a widget. With a `save_name` the dialog saves; without, it opens. */
void tm_ask_for_file(gpointer owner, const char *title, const char *save_name, TmAnswerFunc func);
void tm_ask_for_folder(gpointer owner, const char *title, TmAnswerFunc func);
void tm_ask_for_name(gpointer owner, const char *title, const char *verb, const char *name,
                     TmAnswerFunc func);

/* Both texts are plain. */
void tm_show_message(gpointer owner, const char *heading, const char *body);

/* A message of the first few lines, unless there are none. */
void tm_show_list(gpointer owner, const char *heading, const GPtrArray *lines);
