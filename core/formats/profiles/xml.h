/* XML without the network or entities. Elements and attributes go by their local names. */
#pragma once

#include <libxml/tree.h>

#include "base/error.h"

typedef xmlDoc TmXml;

/* Errors name the file and the line. */
TmXml *tm_xml_load(const char *path, GError **error);
TmXml *tm_xml_parse(GBytes *bytes, const char *name, GError **error);

gboolean tm_xml_is(const xmlNode *node, const char *name);

/* Owned by the document; "" where the attribute is absent. */
const char *tm_xml_text(const xmlNode *node, const char *attribute);

/* Ignores letter case and spaces around the value. */
gboolean tm_xml_says(const xmlNode *node, const char *attribute, const char *value);

/* An absent attribute leaves `value` as it is. */
gboolean tm_xml_flag(const xmlNode *node, const char *attribute, gboolean *value, GError **error);
gboolean tm_xml_integer(const xmlNode *node, const char *attribute, gint64 *value, GError **error);

/* The next element under `top` after `node` (which starts as `top`), in document order, or NULL. */
const xmlNode *tm_xml_next(const xmlNode *top, const xmlNode *node);

/* Sets a TM_ERROR_FORMAT that starts with the node's file and line, and returns FALSE. */
gboolean tm_xml_fail(const xmlNode *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

void tm_xml_free(TmXml *xml);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TmXml, tm_xml_free)
