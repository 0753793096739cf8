#include "store/names.h"

TmNames *tm_names_new(void)
{
    TmNames *names = g_new0(TmNames, 1);

    names->strings = tm_strings_new();
    return names;
}

TmNames *tm_names_copy(const TmNames *names)
{
    TmNames *copy = tm_names_new();

    for (guint32 id = 1; id < tm_strings_count(names->strings); id++)
        tm_strings_intern(copy->strings, tm_strings_get(names->strings, id), -1);
    for (gsize i = 0; i < names->symbols.len; i++)
        tm_vector_push(&copy->symbols, names->symbols.data[i]);
    for (gsize i = 0; i < names->locations.len; i++)
        tm_vector_push(&copy->locations, names->locations.data[i]);
    for (gsize i = 0; i < names->suppressions.len; i++)
        tm_vector_push(&copy->suppressions, names->suppressions.data[i]);
    return copy;
}

void tm_names_free(TmNames *names)
{
    tm_strings_free(names->strings);
    tm_vector_clear(&names->symbols);
    tm_vector_clear(&names->locations);
    tm_vector_clear(&names->suppressions);
    g_free(names);
}

TmLocationNames tm_names_get(const TmNames *names, guint32 location)
{
    return location < names->locations.len ? names->locations.data[location] : (TmLocationNames){};
}

TmLocationNames *tm_names_edit(TmNames *names, guint32 location)
{
    if (location >= names->locations.len)
        tm_vector_resize(&names->locations, (gsize)location + 1);
    return &names->locations.data[location];
}

void tm_names_set_symbols(TmNames *names, guint32 location, const TmSymbol *symbols, guint n)
{
    TmLocationNames *entry = tm_names_edit(names, location);

    entry->first_symbol = names->symbols.len;
    entry->n_symbols = n;
    for (guint i = 0; i < n; i++)
        tm_vector_push(&names->symbols, symbols[i]);
}
