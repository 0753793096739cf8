#include "formats/profiles/xml.h"

#include <libxml/parser.h>

#include "base/units.h"
#include "formats/small-file.h"

#define MAX_FILE_SIZE (16 << 20)

static void keep_first_error(void *data, xmlError *error)
{
    const xmlParserCtxt *parser = data;
    GError **first = parser->_private;
    int line = error->line || !parser->input ? error->line : parser->input->line;
    g_autofree char *message = g_utf8_make_valid(error->message ? error->message : "", -1);

    if (!*first && error->level == XML_ERR_FATAL)
        g_set_error(first, TM_ERROR, TM_ERROR_FORMAT, "%d: not well-formed XML: %s", line,
                    g_strstrip(g_strdelimit(message, "\n", ' ')));
}

/* Entities can only be declared in a DOCTYPE, which WPA never writes. */
static void refuse_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                           const xmlChar *system_id)
{
    GError **first = ((xmlParserCtxt *)parser)->_private;

    if (!*first)
        g_set_error(first, TM_ERROR, TM_ERROR_FORMAT, "%d: a DOCTYPE is not allowed",
                    ((xmlParserCtxt *)parser)->input->line);
    xmlStopParser(parser);
}

TmXml *tm_xml_parse(GBytes *bytes, const char *name, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    GError *first = NULL;

    xmlInitParser();
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &first;
    /* The thread's handler, unlike the parser's, also hears of bytes that fit no encoding. */
    xmlSetStructuredErrorFunc(parser, (xmlStructuredErrorFunc)keep_first_error);
    parser->sax->internalSubset = refuse_doctype;
    g_autoptr(TmXml) xml = xmlCtxtReadMemory(parser, size ? data : " ", (int)MAX(size, 1), NULL,
                                             NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);

    if (first) {
        g_propagate_prefixed_error(error, first, "%s:", name);
        return NULL;
    }
    if (!xml || !xmlDocGetRootElement(xml)) {
        g_set_error(error, TM_ERROR, TM_ERROR_FORMAT, "%s: not XML", name);
        return NULL;
    }
    xml->_private = g_strdup(name);
    return g_steal_pointer(&xml);
}

TmXml *tm_xml_load(const char *path, GError **error)
{
    gsize size;
    g_autofree char *data = tm_read_small_file(path, MAX_FILE_SIZE, &size, error);

    if (!data) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }

    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    return tm_xml_parse(bytes, path, error);
}

void tm_xml_free(TmXml *xml)
{
    g_free(xml->_private);
    xmlFreeDoc(xml);
}

gboolean tm_xml_is(const xmlNode *node, const char *name)
{
    return node && node->type == XML_ELEMENT_NODE &&
           g_ascii_strcasecmp((const char *)node->name, name) == 0;
}

const char *tm_xml_text(const xmlNode *node, const char *attribute)
{
    for (const xmlAttr *each = node->properties; each; each = each->next)
        if (g_ascii_strcasecmp((const char *)each->name, attribute) == 0 && each->children &&
            each->children->content)
            return (const char *)each->children->content;
    return "";
}

gboolean tm_xml_says(const xmlNode *node, const char *attribute, const char *value)
{
    g_autofree char *text = g_strdup(tm_xml_text(node, attribute));

    return g_ascii_strcasecmp(g_strstrip(text), value) == 0;
}

gboolean tm_xml_flag(const xmlNode *node, const char *attribute, gboolean *value, GError **error)
{
    if (tm_xml_says(node, attribute, "true") || tm_xml_says(node, attribute, "1"))
        *value = TRUE;
    else if (tm_xml_says(node, attribute, "false") || tm_xml_says(node, attribute, "0"))
        *value = FALSE;
    else if (!tm_xml_says(node, attribute, ""))
        return tm_xml_fail(node, error, "%s is “%s”, not true or false", attribute,
                           tm_xml_text(node, attribute));
    return TRUE;
}

gboolean tm_xml_integer(const xmlNode *node, const char *attribute, gint64 *value, GError **error)
{
    const char *text = tm_xml_text(node, attribute);

    return !*text || tm_parse_integer(text, value, NULL) ||
           tm_xml_fail(node, error, "%s is “%s”, not a whole number", attribute, text);
}

const xmlNode *tm_xml_next(const xmlNode *top, const xmlNode *node)
{
    const xmlNode *next = xmlFirstElementChild((xmlNode *)node);

    for (; !next && node != top; node = node->parent)
        next = xmlNextElementSibling((xmlNode *)node);
    return next;
}

gboolean tm_xml_fail(const xmlNode *node, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return tm_fail(error, TM_ERROR_FORMAT, "%s:%ld: %s", (const char *)node->doc->_private,
                   xmlGetLineNo(node), message);
}
