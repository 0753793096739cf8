/* heaptrack's interpreted files, formats 2 and 3. docs/formats.md has the rules. */
#include "formats/format.h"
#include "formats/heaptrack/events.h"
#include "formats/heaptrack/hex.h"
#include "formats/heaptrack/lines.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MAX_STRING (1 << 20)

typedef struct {
    TmTraceBuilder *builder;
    TmTrace *trace;
    TmTableBuilder *heap;
    guint32 origin;
    guint64 format;
    guint64 page_size;
    TmTime now;

    /* By the file's numbers. Its stack nodes are numbered as the trace's. */
    TmIds strings;
    TmIds addresses;
    TmHeaptrackEvents events;

    TmBytes is_operator_new; /* by location */
    TmIntMap modules;        /* by path, among the strings of the names */

    /* A command line or a string that goes on in the next line. */
    char unfinished;
    GString *text;
    guint64 text_length;

    gboolean has_trailer;
    guint64 n_bad_lines;
} Reader;

static inline gboolean at_line_end(const char *at)
{
    return G_LIKELY(*at == '\n') || at[strspn(at, " \t\r")] == '\n';
}

static gboolean read_event(Reader *reader, char letter, const char **at)
{
    guint64 number;

    return tm_take_hex(at, &number) && at_line_end(*at) &&
           tm_heaptrack_event(&reader->events, reader->now, number, letter == '-');
}

/* A damaged definition still takes its number, here and below, so that later ones keep theirs. */
static inline gboolean read_node(Reader *reader, const char **at)
{
    TmStacks *stacks = &reader->trace->stacks;
    guint64 address;
    guint64 caller;
    gboolean ok = tm_take_hex(at, &address) && tm_take_hex(at, &caller) &&
                  address < reader->addresses.len && caller < stacks->nodes.items.len;

    tm_stacks_append_node(stacks, ok ? caller : TM_NO_STACK,
                          reader->addresses.data[ok ? address : 0]);
    return ok;
}

static gboolean read_kind(Reader *reader, const char **at)
{
    const TmStacks *stacks = &reader->trace->stacks;
    guint64 size;
    guint64 node;
    gboolean ok =
        tm_take_hex(at, &size) && tm_take_hex(at, &node) && node < stacks->nodes.items.len;
    guint32 stack = ok ? node : TM_NO_STACK;

    /* As with malloc, the innermost frame is the one that asked. */
    while (stack && reader->is_operator_new.data[tm_stacks_node_location(stacks, stack)])
        stack = tm_stacks_caller(stacks, stack);
    tm_vector_push(&reader->events.kinds,
                   (TmHeaptrackKind){ok ? size : 0,
                                     tm_table_builder_site(reader->heap, reader->origin, stack),
                                     TM_NONE});
    return ok;
}

static gboolean take_string(const Reader *reader, const char **at, guint32 *string)
{
    guint64 number;
    gboolean ok = tm_take_hex(at, &number) && number < reader->strings.len;

    *string = ok ? reader->strings.data[number] : 0;
    return ok;
}

static guint32 module_at(Reader *reader, guint32 path_id)
{
    const char *path = tm_strings_get(reader->trace->names->strings, path_id);
    guint32 module = *path ? tm_int_map_get(&reader->modules, path_id) : TM_UNKNOWN_MODULE;

    if (module != TM_NONE)
        return module;

    g_autofree char *name = g_path_get_basename(path);
    module = tm_stacks_module(&reader->trace->stacks,
                              &(TmModule){.name = tm_trace_builder_string(reader->builder, name),
                                          .path = tm_trace_builder_string(reader->builder, path)});
    tm_int_map_put(&reader->modules, path_id, module);
    return module;
}

static gboolean read_address(Reader *reader, const char **at)
{
    TmNames *names = reader->trace->names;
    TM_VECTOR(TmSymbol) symbols = {};
    guint64 address = 0;
    guint32 path = 0;
    gboolean ok = tm_take_hex(at, &address) && take_string(reader, at, &path);

    while (ok && !at_line_end(*at)) {
        TmSymbol symbol = {};
        guint64 line = 0;
        ok =
            take_string(reader, at, &symbol.function) &&
            (at_line_end(*at) || (take_string(reader, at, &symbol.file) && tm_take_hex(at, &line)));
        symbol.line = line;
        tm_vector_push(&symbols, symbol);
    }

    guint32 location = tm_stacks_location(&reader->trace->stacks, module_at(reader, path), address);
    const char *outermost =
        symbols.len ? tm_strings_get(names->strings, symbols.data[symbols.len - 1].function) : "";
    tm_names_set_symbols(names, location, symbols.data, symbols.len);
    tm_vector_push(&reader->addresses, location);
    tm_vector_resize(&reader->is_operator_new, reader->trace->stacks.locations.len);
    reader->is_operator_new.data[location] = g_str_has_prefix(outermost, "operator new");
    tm_vector_clear(&symbols);
    return ok;
}

static void finish_string(Reader *reader)
{
    if (reader->text->len < reader->text_length)
        return;
    if (reader->text_length)
        g_string_truncate(reader->text, reader->text_length);
    else
        g_string_truncate(reader->text, strlen(g_strchomp(reader->text->str)));
    tm_vector_push(&reader->strings,
                   tm_strings_intern(reader->trace->names->strings, reader->text->str,
                                     (gssize)reader->text->len));
    reader->unfinished = 0;
}

static gboolean read_string(Reader *reader, const char *at, const char *end)
{
    reader->text_length = 0;

    gboolean ok = reader->format < 3 ||
                  (tm_take_hex(&at, &reader->text_length) && reader->text_length < MAX_STRING);
    if (!ok)
        reader->text_length = 0;
    at += at < end;
    g_string_append_len(g_string_truncate(reader->text, 0), at, end - at);
    reader->unfinished = 's';
    finish_string(reader);
    return ok;
}

static void name_process(Reader *reader)
{
    TmProcess *process = &reader->trace->processes.data[0];
    g_autofree char *program = g_strndup(reader->text->str, strcspn(reader->text->str, " \n"));
    g_autofree char *name = g_path_get_basename(program);

    process->command_line = tm_trace_builder_string(reader->builder, reader->text->str);
    if (*program)
        process->name = tm_trace_builder_string(reader->builder, name);
    reader->unfinished = 0;
}

static gboolean read_machine(Reader *reader, const char *at)
{
    guint64 page_size;
    guint64 n_pages;

    if (!tm_take_hex(&at, &page_size) || !tm_take_hex(&at, &n_pages) || !at_line_end(at) ||
        page_size > G_MAXINT32)
        return FALSE;
    reader->page_size = page_size;
    return TRUE;
}

/* The command line is not escaped: its lines may look like any record, up to the `I` line. */
static gboolean continue_text(Reader *reader, const char *line, const char *end, GError **error)
{
    if (reader->unfinished == 'X' && *line == 'I' && read_machine(reader, line + 1)) {
        name_process(reader);
        return TRUE;
    }
    g_string_append_len(g_string_append_c(reader->text, '\n'), line, end - line);
    if (reader->unfinished == 's')
        finish_string(reader);
    return reader->text->len <= TM_MAX_LINE ||
           tm_fail(error, TM_ERROR_FORMAT,
                   "the heaptrack file is damaged: its command line never ends");
}

static gboolean read_resident_size(Reader *reader, const char *at)
{
    guint64 n_pages;

    if (!tm_take_hex(&at, &n_pages) || n_pages > G_MAXUINT32)
        return FALSE;
    tm_vector_push(&reader->trace->resident_samples,
                   (TmResidentSample){reader->now, (gint64)(n_pages * reader->page_size)});
    return TRUE;
}

static gboolean read_clock(Reader *reader, const char *at)
{
    guint64 milliseconds;

    if (!tm_take_hex(&at, &milliseconds) || milliseconds > TM_MAX_TIME / TM_MILLISECOND)
        return FALSE;
    reader->now = MAX(reader->now, (TmTime)milliseconds * TM_MILLISECOND);
    return TRUE;
}

static gboolean read_version(Reader *reader, const char *at, GError **error)
{
    guint64 program = 0;

    if (!tm_take_hex(&at, &program) || !tm_take_hex(&at, &reader->format) || reader->format < 2 ||
        reader->format > 3)
        return tm_fail(error, TM_ERROR_FORMAT,
                       "this heaptrack file has format %" G_GUINT64_FORMAT
                       "; Tidemark reads formats 2 and 3",
                       reader->format);
    tm_trace_builder_fact(reader->builder, "Written by", "heaptrack %u.%u.%u, in format %u",
                          (guint8)(program >> 16), (guint8)(program >> 8), (guint8)program,
                          (guint)reader->format);
    return TRUE;
}

static void read_suppression(Reader *reader, const char *text, const char *end)
{
    g_autofree char *line = g_strstrip(g_strndup(text, end - text));

    if (g_str_has_prefix(line, "leak:"))
        tm_vector_push(&reader->trace->suppressions,
                       tm_trace_builder_string(reader->builder, line + strlen("leak:")));
}

/* Any line but the frequent ones. `end` is before its line break. */
static gboolean read_rare_line(Reader *reader, const char *line, const char *end, GError **error)
{
    const char *at = line + 1;
    gboolean ok = TRUE;

    if (reader->unfinished)
        return continue_text(reader, line, end, error);
    if (!reader->format)
        return read_version(reader, (const char *)memchr(line, 'v', end - line) + 1, error);
    if ((*line == 'x' || *line == 'm') && !reader->events.kinds.len)
        return tm_fail(error, TM_ERROR_FORMAT,
                       "this is a raw heaptrack recording, which has no names yet; convert it with "
                       "`heaptrack --interpret` first");

    switch (line == end ? '#' : *line) {
    case 'X':
        at += at < end;
        g_string_append_len(g_string_truncate(reader->text, 0), at, end - at);
        reader->unfinished = 'X';
        break;
    case 'I':
        ok = read_machine(reader, at);
        break;
    case 's':
        ok = read_string(reader, at, end);
        break;
    case 'i':
        ok = read_address(reader, &at);
        break;
    case 'c':
        ok = read_clock(reader, at);
        break;
    case 'R':
        ok = read_resident_size(reader, at);
        break;
    case 'S':
        read_suppression(reader, at, end);
        break;
    case 'A':
        tm_trace_builder_notice(reader->builder, "attached-late", 1,
                                "heaptrack attached to a running process. Blocks from before then "
                                "are not in the trace.");
        break;
    case '#':
        reader->has_trailer |= strncmp(line, "# ips:", strlen("# ips:")) == 0;
        break;
    default:
        ok = FALSE;
    }
    reader->n_bad_lines += !ok;
    return TRUE;
}

/* `end` is its newline. */
static inline gboolean read_line(Reader *reader, const char *line, const char *end, GError **error)
{
    const char *at = line + 1;
    char letter = G_UNLIKELY(reader->unfinished) ? 0 : *line;

    if (letter == 't')
        reader->n_bad_lines += !read_node(reader, &at);
    else if (letter == 'a')
        reader->n_bad_lines += !read_kind(reader, &at);
    else if (letter == '+' || letter == '-')
        reader->n_bad_lines += !read_event(reader, letter, &at);
    else
        return read_rare_line(reader, line, end - (end > line && end[-1] == '\r'), error);
    return TRUE;
}

static gboolean read_lines(const TmLineRun *run, gpointer data, GError **error)
{
    Reader *reader = data;

    for (gsize i = 0, n = run->n_lines; i < n; i++) {
        guint32 event = run->events[i];
        if (G_LIKELY(event && !reader->unfinished &&
                     tm_heaptrack_event(&reader->events, reader->now, event >> TM_LINE_NUMBER_SHIFT,
                                        (event & TM_LINE_IS_FREE) != 0)))
            continue;
        if (!read_line(reader, run->text + run->starts[i], run->text + run->starts[i + 1] - 1,
                       error))
            return FALSE;
    }
    return TRUE;
}

/* Only the file's default name, heaptrack.PROGRAM.PID.zst, holds the process id. */
static gint64 pid_in_name(const char *path)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("(?:^|/)heaptrack\\.[^/]+\\.([0-9]{1,9})(?:\\.[a-z]+)?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(pattern, path, 0, &match))
        return -1;

    g_autofree char *digits = g_match_info_fetch(match, 1);
    return g_ascii_strtoll(digits, NULL, 10);
}

static void start(Reader *reader, const char *path)
{
    TmOrigin origin = {
        .process = tm_trace_builder_process(reader->builder, pid_in_name(path), "Unknown"),
        .labels[TM_LABEL_HANDLE] = tm_trace_builder_string(reader->builder, "malloc"),
    };

    reader->heap = tm_trace_builder_table(reader->builder, TM_TABLE_HEAP);
    reader->origin = tm_table_builder_origin(reader->heap, &origin);
    reader->text = g_string_new("");
    tm_heaptrack_events_init(&reader->events, reader->builder);
    tm_vector_push(&reader->strings, 0);
    tm_vector_push(&reader->addresses,
                   tm_stacks_location(&reader->trace->stacks, TM_UNKNOWN_MODULE, 0));
    tm_vector_push(&reader->is_operator_new, FALSE);
}

static void finish(Reader *reader, gboolean cut_off)
{
    tm_heaptrack_events_finish(&reader->events);
    reader->trace->duration = reader->now;
    if (!tm_table_n_rows(reader->heap->table))
        reader->trace->advice = tm_trace_builder_string(
            reader->builder, "This heaptrack file holds no allocations. heaptrack sees none in a "
                             "static program, or in one with an allocator of its own.");
    tm_trace_builder_notice(reader->builder, "damaged-lines", reader->n_bad_lines,
                            "Lines of the file that make no sense, and were left out.");
    tm_trace_builder_notice(reader->builder, "cut-off-file", cut_off,
                            "The file is cut off. What comes before the cut is shown; blocks that "
                            "were freed after it look outstanding.");
    g_string_free(reader->text, TRUE);
    tm_vector_clear(&reader->strings);
    tm_vector_clear(&reader->addresses);
    tm_vector_clear(&reader->is_operator_new);
    tm_int_map_clear(&reader->modules);
}

static gboolean read_heaptrack(TmSource *source, TmTraceBuilder *builder, GError **error)
{
    Reader reader = {builder, builder->trace};
    gboolean cut_off;

    start(&reader, tm_source_path(source));

    gboolean ok = tm_read_lines(source, read_lines, &reader, &cut_off, error);
    /* heaptrack ends its files with a comment. Converters write neither that nor resident sizes. */
    cut_off |= reader.unfinished || (!reader.has_trailer && reader.trace->resident_samples.len);
    finish(&reader, cut_off && !tm_source_damage(source));
    return ok;
}

static gboolean recognise(const guint8 *head, gsize length)
{
    g_autofree char *start = g_strndup((const char *)head, MIN(length, 64));

    return g_regex_match_simple("^(" BYTE_ORDER_MARK ")?v [[:xdigit:]]+( [[:xdigit:]]+)?\\s*\n",
                                start, G_REGEX_RAW, 0);
}

const TmFormat tm_format_heaptrack = {"heaptrack", recognise, read_heaptrack};
