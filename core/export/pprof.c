/* A listing in pprof's format: a gzipped protocol buffer, described by pprof's profile.proto. */
#include <string.h>

#include "export/paths.h"
#include "export/sink.h"

/* Field numbers, a message to a paragraph. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,

    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,

    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES = 2,
    SAMPLE_LABEL = 3,

    LABEL_KEY = 1,
    LABEL_TEXT = 2,

    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,

    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,

    LINE_FUNCTION = 1,

    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
};

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2
};

#define ONLY_MAPPING 1
#define FASTEST_COMPRESSION 1

typedef struct {
    const TmRows *rows;
    TmPaths paths;
    TmStrings *strings;
    /* A function and its one location both take the number of their name as their id. */
    TmBytes is_defined;
    TmIds id_of_label;
    GString *message; /* a field of the profile */
    GString *inner;   /* a field of `message` */
    GString *cell;
    TmSink sink;
} Writer;

static inline void put_varint(GString *out, guint64 value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_number(GString *out, guint field, guint64 value)
{
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

/* Empties `content` for its next use. */
static void put_bytes(GString *out, guint field, GString *content)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, content->len);
    g_string_append_len(out, content->str, (gssize)content->len);
    g_string_truncate(content, 0);
}

static void put_string(Writer *writer, GString *out, guint field, const char *text)
{
    put_number(out, field, tm_strings_intern(writer->strings, text, -1));
}

static guint32 define_frame(Writer *writer, const char *name, const char *file)
{
    guint32 id = tm_strings_intern(writer->strings, *name ? name : "[none]", -1);

    if (id >= writer->is_defined.len)
        tm_vector_resize(&writer->is_defined, id + 1);
    if (writer->is_defined.data[id])
        return id;
    writer->is_defined.data[id] = TRUE;

    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    put_number(message, FUNCTION_ID, id);
    put_number(message, FUNCTION_NAME, id);
    put_string(writer, message, FUNCTION_FILE, file);
    put_bytes(writer->sink.text, PROFILE_FUNCTION, message);
    put_number(message, LOCATION_ID, id);
    put_number(message, LOCATION_MAPPING, ONLY_MAPPING);
    put_number(line, LINE_FUNCTION, id);
    put_bytes(message, LOCATION_LINE, line);
    put_bytes(writer->sink.text, PROFILE_LOCATION, message);
    return id;
}

static const char *file_of_label(const Writer *writer, guint32 label)
{
    if (writer->paths.column != TM_COLUMN_STACK || label == writer->paths.tree->label.data[0])
        return "";

    TmTrace *trace = tm_cells_trace(writer->rows->cells);
    const TmFrame *frame = &tm_calls_get(trace)->frames.data[label];
    TmLocationNames names = tm_names_get(trace->names, frame->location);
    if (frame->symbol >= names.n_symbols)
        return "";
    return tm_strings_get(trace->names->strings,
                          trace->names->symbols.data[names.first_symbol + frame->symbol].file);
}

static void put_path(Writer *writer, guint32 node)
{
    TmPaths *paths = &writer->paths;

    tm_paths_read(paths, node);
    for (gsize i = paths->labels.len; i-- > 0;) {
        guint32 label = paths->labels.data[i];
        guint32 *id = &writer->id_of_label.data[label];
        if (!*id)
            *id = define_frame(writer, tm_strings_get(paths->tree->labels, label),
                               file_of_label(writer, label));
        put_varint(writer->inner, *id);
    }
}

static const char *key_text(Writer *writer, gsize line, TmColumn key)
{
    gint64 value = tm_listing_value(writer->rows->listing, line, key);

    g_string_truncate(writer->cell, 0);
    if (value != TM_NO_VALUE)
        tm_cells_append(writer->rows->cells, key, value, TM_STYLE_PEOPLE, writer->cell);
    return writer->cell->str;
}

/* Keys beside a stack are the sample's labels. Without a stack, they are its frames too. */
static void put_sample(Writer *writer, gsize line)
{
    const TmListing *listing = writer->rows->listing;
    const TmView *view = writer->rows->view;

    if (writer->paths.column)
        put_path(writer, tm_listing_value(listing, line, writer->paths.column));
    for (guint i = view->keys.len; !writer->paths.column && i-- > 0;)
        put_varint(writer->inner,
                   define_frame(writer, key_text(writer, line, view->keys.items[i]), ""));
    put_bytes(writer->message, SAMPLE_LOCATIONS, writer->inner);

    for (guint i = 0; i < view->columns.len; i++) {
        gint64 value = tm_listing_value(listing, line, view->columns.items[i]);
        put_varint(writer->inner, value == TM_NO_VALUE ? 0 : value);
    }
    put_bytes(writer->message, SAMPLE_VALUES, writer->inner);

    for (guint i = 0; i < view->keys.len; i++) {
        TmColumn key = view->keys.items[i];
        if (key == writer->paths.column)
            continue;
        put_string(writer, writer->inner, LABEL_KEY, tm_column_info(key)->name);
        put_string(writer, writer->inner, LABEL_TEXT, key_text(writer, line, key));
        put_bytes(writer->message, SAMPLE_LABEL, writer->inner);
    }
    put_bytes(writer->sink.text, PROFILE_SAMPLE, writer->message);
}

static void put_header(Writer *writer)
{
    const TmColumns *columns = &writer->rows->view->columns;
    g_autofree char *name = g_filename_display_basename(tm_cells_trace(writer->rows->cells)->path);

    for (guint i = 0; i < columns->len; i++) {
        const TmColumnInfo *info = tm_column_info(columns->items[i]);
        put_string(writer, writer->message, VALUE_TYPE_NAME, info->name);
        put_string(writer, writer->message, VALUE_TYPE_UNIT,
                   info->type == TM_VALUE_BYTES      ? "bytes"
                   : info->type == TM_VALUE_DURATION ? "nanoseconds"
                                                     : "count");
        put_bytes(writer->sink.text, PROFILE_SAMPLE_TYPE, writer->message);
    }
    /* Says that all is named, or pprof would look for binaries. */
    put_number(writer->message, MAPPING_ID, ONLY_MAPPING);
    put_string(writer, writer->message, MAPPING_FILE, name);
    put_number(writer->message, MAPPING_HAS_FUNCTIONS, TRUE);
    put_bytes(writer->sink.text, PROFILE_MAPPING, writer->message);
}

gboolean tm_export_pprof(const TmRows *rows, GOutputStream *out, GError **error)
{
    g_autoptr(GZlibCompressor) gzip =
        g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, FASTEST_COMPRESSION);
    g_autoptr(GOutputStream) zipped = g_converter_output_stream_new(out, G_CONVERTER(gzip));
    g_autoptr(TmStrings) strings = tm_strings_new();
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GString) inner = g_string_new(NULL);
    g_autoptr(GString) cell = g_string_new(NULL);
    Writer writer = {rows,           .strings = strings, .message = message,
                     .inner = inner, .cell = cell,       .sink = tm_sink_new(zipped)};

    g_filter_output_stream_set_close_base_stream(G_FILTER_OUTPUT_STREAM(zipped), FALSE);
    tm_paths_init(&writer.paths, rows);
    if (writer.paths.column)
        tm_vector_resize(&writer.id_of_label, tm_strings_count(writer.paths.tree->labels));

    put_header(&writer);
    for (gsize i = 0; i < tm_listing_length(rows->listing) && tm_sink_drain(&writer.sink); i++)
        put_sample(&writer, i);
    for (guint32 id = 0; id < tm_strings_count(strings) && tm_sink_drain(&writer.sink); id++) {
        tm_append_printable(message, tm_strings_get(strings, id));
        put_bytes(writer.sink.text, PROFILE_STRING, message);
    }

    tm_paths_clear(&writer.paths);
    tm_vector_clear(&writer.is_defined);
    tm_vector_clear(&writer.id_of_label);
    return tm_sink_finish(&writer.sink, error) && g_output_stream_close(zipped, NULL, error);
}
